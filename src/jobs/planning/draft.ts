import type { Job } from '../../actors/job.js';
import { faultOf, type PlannerReport, plannerReportSchema } from '../../agents/report.js';
import { clip, LONGEST, nameSome } from '../../common/caps.js';
import { messageOf } from '../../common/errors.js';
import { printableLine } from '../../common/printable.js';
import type { Task } from '../../contract/model.js';
import { aimAfter, goalOf } from '../../machines/goal/context.js';
import { type DraftOrder, type DraftReport, MOST_TRIES } from '../../machines/goal/protocol.js';
import type { Plan } from '../../machines/plan.js';
import type { Work } from '../../machines/step.js';
import { readRun } from '../../store/journal.js';
import type { Worktree } from '../../workspace/lease.js';
import { type Call, type Called, callAgent, sentences } from '../shared/agent-call.js';
import { JobWorkspace, PROJECT_TIMEOUT_MS } from '../shared/job-workspace.js';
import { JobProgress, Meter, spendingSchema } from '../shared/meter.js';
import type { Runtime } from '../shared/runtime.js';
import { takingOver } from '../shared/take-over.js';
import { amendmentOf } from './amendment.js';
import { briefPlanner } from './brief.js';
import { checkEarly } from './check-early.js';
import { writeDraftFiles } from './contract-file.js';
import { Declined, PutOff, proposeMap } from './cut-map.js';
import { judge } from './judge.js';
import { type Edits, judgeEdits, saveEdits, taskDoneBy } from './own-edits.js';
import { patched } from './patch.js';
import { propose } from './proposal.js';
import { withoutOwnTasks } from './undo.js';

type Outcome = Omit<DraftReport, 'usage'>;

const TO_SHOW = 'To show it, commit it or use --attach.';

/** One call of the planner, in a worktree of its own. Whether there is another is its goal's decision. */
export async function draft(runtime: Runtime, job: Job<DraftOrder>): Promise<DraftReport> {
  const { input: order, signal } = job;
  const plan = await runtime.plans.get(order.plan);
  const meter = new Meter(new JobProgress(job, spendingSchema), 'draft.spending');
  const drafted = await JobWorkspace.lendFor(runtime, plan, job, async (workspace): Promise<Outcome> => {
    const { text: request, map: wishes } = goalOf(plan);
    const agent = order.standIn ?? plan.settings.defaultAgent ?? '';
    if (wishes) {
      const proposal = await proposeMap(
        runtime,
        plan,
        { request, wishes, call: order.call, agent },
        { workspace, meter, signal },
      );
      return { outcome: 'proposed', proposal };
    }
    // Nothing is approved yet, so Troupe runs no install and no `setup`.
    const worktree = await workspace.open({ base: plan.stored.git?.start ?? '', files: order.edits, filesOnly: true });
    checkEarly(runtime, plan);
    const cwd = worktree.dir;
    const { pack, text } = await briefPlanner(runtime, plan, order, cwd);
    const id = `${plan.id}/${order.call}`;
    const call: Call = {
      agent,
      settings: plan.settings,
      plan,
      worker: {
        id,
        role: 'planner',
        run: plan.run,
        owner: 'leader',
        attempt: order.call,
        pack,
        cwd,
        ...workspace.forWorker,
      },
      prompt: text,
      mayEdit: true,
      answers: order.answers,
      meter,
      timeoutMs: PROJECT_TIMEOUT_MS,
      signal,
    };
    return outcomeOf(
      runtime,
      plan,
      order,
      worktree,
      await callAgent(runtime, takingOver(order.takesOver, call), plannerReportSchema),
    );
  }).catch(
    (error: unknown): Outcome =>
      error instanceof PutOff
        ? { ...error.verdict, outcome: 'paused' }
        : { outcome: 'hopeless', reason: clip(messageOf(error), LONGEST.reason), declined: error instanceof Declined },
  );
  const wasStopped = signal.aborted && (drafted.outcome === 'stopped' || drafted.outcome === 'hopeless');
  return { ...(wasStopped ? { outcome: 'stopped' } : drafted), usage: await meter.close(wasStopped) };
}

async function outcomeOf(
  runtime: Runtime,
  plan: Plan,
  order: DraftOrder,
  worktree: Worktree,
  { verdict, trouble, reading, text }: Called<PlannerReport>,
): Promise<Outcome> {
  if (verdict) {
    const outcome = (['asks', 'paused', 'stopped'] as const).find((each) => each === verdict.outcome) ?? 'hopeless';
    const begun = outcome === 'paused' ? await saveEdits(runtime, plan, order.call, worktree) : undefined;
    return { ...verdict, outcome, edits: begun?.commit };
  }
  // A report that cannot be read may have said `done`.
  const isDone = 'problem' in reading || reading.report.done;
  const work = isDone ? await saveEdits(runtime, plan, order.call, worktree) : undefined;
  const judged = 'problem' in reading ? reading : await weigh(runtime, plan, order, reading.report, worktree.dir, work);
  if (!('problem' in judged)) return judged;
  const { problem } = judged;
  const last = 'problem' in reading ? text : JSON.stringify({ ...reading.report, usage: undefined });
  return {
    outcome: 'faulty',
    reason: clip(
      `The planner gave no usable plan in ${order.try} tries. ${trouble ?? faultOf(judged)}`,
      LONGEST.reason,
    ),
    fault: { problem: clip(problem, LONGEST.answer), last: clip(last, LONGEST.answer) },
    edits: work?.commit,
  };
}

/** `work` is what the planner changed in `root`, where it reports that it is done. */
async function weigh(
  runtime: Runtime,
  plan: Plan,
  order: DraftOrder,
  report: PlannerReport,
  root: string,
  work: Work | undefined,
): Promise<Outcome | { problem: string }> {
  const { session, plans } = runtime;
  const { amends, uncommitted = [] } = goalOf(plan);
  const old = amends === undefined ? undefined : await plans.get(amends);
  const whole = await wholeContract(runtime, order, report, old);
  if ('problem' in whole) return whole;
  const isLastTry = order.try >= MOST_TRIES;
  const terms = { ...plan.stored.contract, root, formerTasks: old?.tasks ?? [], isLastTry };
  const judged = judge({ ...report, ...whole }, order.answers.length, terms);
  if ('problem' in judged) return judged;
  if ('question' in judged) return { outcome: 'asks', reason: clip(judged.question, LONGEST.reason) };
  if ('answer' in judged) {
    await keepLearned(runtime, plan, order, report);
    return { outcome: 'answered', reason: clip(judged.answer, LONGEST.answer) };
  }

  const { contract } = judged;
  const amendment = old && (await amendmentOf(runtime, old, await readRun(session.bus, plan.run), contract));
  if (amendment && !amendment.differs)
    return { problem: 'Your contract is the same as the one in force. Make the change, or ask.' };
  const task = report.done ? taskDoneBy(report, contract, amendment) : undefined;
  const own = task && (await judgeEdits(runtime, plan, task, work, order.standIn));
  if (own && 'problem' in own && !isLastTry) return own;
  const edits = own && 'held' in own ? own : undefined;
  const warnings = [
    ...judged.warnings,
    ...sentences(report.warnings).map((warning) => `The planner says: ${warning}`),
    ...(work && !edits ? ["The planner's own edits could not be kept, so the work starts afresh."] : []),
    ...(uncommitted.length > 0 ? [`No agent sees what is uncommitted in ${nameSome(uncommitted)}. ${TO_SHOW}`] : []),
  ];
  const { level, reason, intent } = report;
  const offer = { contract, warnings, level, reason, intent, amendment, edits, aim: aimAfter(plan, order) };
  const proposal = await propose(runtime, plan, order.call, offer);
  if (!amendment) writeDraftFiles(session.home.root, contract);
  await keepLearned(runtime, plan, order, report, task, edits);
  return { outcome: 'proposed', proposal, edits: edits?.held.work.commit };
}

async function wholeContract(
  { plans }: Runtime,
  { draft }: DraftOrder,
  { contract, patch, question }: PlannerReport,
  old: Plan | undefined,
): Promise<{ contract: unknown } | { problem: string }> {
  if (patch === undefined || question !== undefined) return { contract };
  if (contract !== undefined) return { problem: 'You gave both a `patch` and a `contract`. Give one of them.' };
  if (!old) return { problem: 'There is no contract in force to patch. Give the whole `contract`, with its `level`.' };
  const seen = draft === undefined ? old : await plans.get(draft);
  return patched(patch, withoutOwnTasks(seen.stored.contract), withoutOwnTasks(old.stored.contract));
}

/** What it learned in doing a task is that task's owner's, as a worker's would be. What a person's correction taught is a lesson. */
async function keepLearned(
  { memory }: Runtime,
  { run, stored }: Plan,
  { requests }: DraftOrder,
  { learned }: PlannerReport,
  task?: Task,
  edits?: Edits,
): Promise<void> {
  await memory.keep(task?.owner ?? 'leader', sentences(learned), {
    source: `the planner of run ${run}`,
    lesson: requests.length > 0 || undefined,
    commit: edits?.held.work.commit ?? stored.git?.start,
    change: edits && { task: `${run} ${printableLine(edits.held.task)}`, paths: edits.shown.files },
  });
}
