import type { Job } from '../../actors/job.js';
import { type PlannerReport, plannerReportSchema } from '../../agents/report.js';
import { clip, LONGEST } from '../../common/caps.js';
import { messageOf } from '../../common/errors.js';
import { aimAfter, goalOf } from '../../machines/goal/context.js';
import { type DraftOrder, type DraftReport, MOST_TRIES } from '../../machines/goal/protocol.js';
import type { Plan } from '../../machines/plan.js';
import { readRun } from '../../store/journal.js';
import { type Call, type Called, callAgent } from '../shared/agent-call.js';
import { JobWorkspace, PROJECT_TIMEOUT_MS } from '../shared/job-workspace.js';
import { JobProgress, Meter, spendingSchema } from '../shared/meter.js';
import type { Runtime } from '../shared/runtime.js';
import { amendmentOf } from './amendment.js';
import { briefPlanner } from './brief.js';
import { writeDraftFiles } from './contract-file.js';
import { proposeMap } from './cut-map.js';
import { judge } from './judge.js';
import { propose } from './proposal.js';

type Outcome = Omit<DraftReport, 'usage'>;

/** One call of the planner, in a worktree whose edits are discarded. Whether there is another is its goal's decision. */
export async function draft(runtime: Runtime, job: Job<DraftOrder>): Promise<DraftReport> {
  const { input: order, signal } = job;
  const plan = await runtime.plans.get(order.plan);
  const meter = new Meter(new JobProgress(job, spendingSchema), 'draft.spending');
  const drafted = await JobWorkspace.lendFor(runtime, plan, job, async (workspace): Promise<Outcome> => {
    const { text: request, map: wishes } = goalOf(plan);
    if (wishes) {
      const proposal = await proposeMap(
        runtime,
        plan,
        { request, wishes, call: order.call },
        { workspace, meter, signal },
      );
      return { outcome: 'proposed', proposal };
    }
    // Nothing is approved yet, so no command of the project's may run.
    const { dir: cwd } = await workspace.open({ base: plan.stored.git?.start ?? '', filesOnly: true });
    const { pack, text } = await briefPlanner(runtime, plan, order, cwd);
    const { env, log } = workspace;
    const id = `${plan.id}/${order.call}`;
    const call: Call = {
      agent: plan.settings.defaultAgent ?? '',
      settings: plan.settings,
      plan,
      worker: { id, role: 'planner', run: plan.run, owner: 'leader', attempt: order.call, pack, cwd, env, log },
      prompt: ({ reportFile }) => text(reportFile),
      answers: order.answers,
      meter,
      timeoutMs: PROJECT_TIMEOUT_MS,
      signal,
    };
    return outcomeOf(runtime, plan, order, cwd, await callAgent(runtime, call, plannerReportSchema));
  }).catch((error: unknown): Outcome => ({ outcome: 'hopeless', reason: clip(messageOf(error), LONGEST.reason) }));
  const wasStopped = signal.aborted && (drafted.outcome === 'stopped' || drafted.outcome === 'hopeless');
  return { ...(wasStopped ? { outcome: 'stopped' } : drafted), usage: await meter.close(wasStopped) };
}

async function outcomeOf(
  runtime: Runtime,
  plan: Plan,
  order: DraftOrder,
  root: string,
  { verdict, trouble, reading, text }: Called<PlannerReport>,
): Promise<Outcome> {
  if (verdict) {
    const outcome = (['asks', 'paused', 'stopped'] as const).find((each) => each === verdict.outcome) ?? 'hopeless';
    return { ...verdict, outcome };
  }
  const faulty = (problem: string, last: string): Outcome => ({
    outcome: 'faulty',
    reason: clip(`The planner gave no usable plan in ${order.try} tries. ${trouble ?? problem}`, LONGEST.reason),
    fault: { problem: clip(problem, LONGEST.answer), last: clip(last, LONGEST.answer) },
  });
  if ('problem' in reading) return faulty(reading.problem, text);

  const { usage: _, ...report } = reading.report;
  const { amends } = goalOf(plan);
  const old = amends === undefined ? undefined : await runtime.plans.get(amends);
  const terms = { ...plan.stored.contract, root, formerTasks: old?.tasks ?? [], isLastTry: order.try >= MOST_TRIES };
  const judged = judge(report, order.answers.length, terms);
  if ('problem' in judged) return faulty(judged.problem, JSON.stringify(report));
  if ('question' in judged) return { outcome: 'asks', reason: clip(judged.question, LONGEST.reason) };
  if ('answer' in judged) return { outcome: 'answered', reason: clip(judged.answer, LONGEST.answer) };

  const { session } = runtime;
  const amendment = old && (await amendmentOf(runtime, old, await readRun(session.bus, plan.run), judged.contract));
  if (amendment && !amendment.differs)
    return faulty('Your contract is the same as the one in force. Make the change, or ask.', JSON.stringify(report));
  const { level, reason, intent } = report;
  const aim = aimAfter(plan, order);
  const proposal = await propose(runtime, plan, order.call, { ...judged, level, reason, intent, amendment, aim });
  if (!amendment) writeDraftFiles(session.home.root, judged.contract);
  return { outcome: 'proposed', proposal };
}
