import { z } from 'zod';
import { type Job, wasCancelled } from '../../actors/job.js';
import { type PlannerReport, plannerReportSchema } from '../../agents/report.js';
import { messageOf } from '../../common/errors.js';
import { noUsage, usageSchema } from '../../common/usage.js';
import { goalOf } from '../../machines/goal/context.js';
import { type DraftOrder, type DraftReport, MOST_TRIES } from '../../machines/goal/protocol.js';
import type { Plan } from '../../machines/plan.js';
import { readRun } from '../../store/journal.js';
import { logFile } from '../../store/logs.js';
import { type Called, callAgent, type Meter, newMeter } from '../shared/agent-call.js';
import { JobWorktree, PROJECT_TIMEOUT_MS } from '../shared/job-worktree.js';
import type { Runtime } from '../shared/runtime.js';
import { withWorkerSetup } from '../shared/worker-setup.js';
import { amendmentOf } from './amendment.js';
import { briefPlanner } from './brief.js';
import { writeDraftFiles } from './contract-file.js';
import { judge } from './judge.js';
import { propose } from './proposal.js';

const LONGEST_TEXT = 30_000;

type Outcome = Omit<DraftReport, 'usage'>;

/** One call of the planner, in a worktree whose edits are discarded. Whether there is another is its goal's decision. */
export async function draft(runtime: Runtime, job: Job<DraftOrder>): Promise<DraftReport> {
  const { input: order, signal } = job;
  const plan = await runtime.plans.get(order.plan);
  let reporting = Promise.resolve();
  const meter = newMeter(
    (usage) => {
      reporting = reporting
        .then(() => job.remember({ usage }))
        .then(() => job.tell({ type: 'draft.spending', usage }))
        // If the job is no longer this host's, its signal says so.
        .catch(() => {});
    },
    z.object({ usage: usageSchema.default(noUsage) }).parse(job.progress ?? {}).usage,
  );
  const log = logFile(runtime.session.home, plan.run, `${plan.id}-${job.name}`);
  const outcome = await JobWorktree.lend(runtime, plan.settings, log, signal, async (jobTree) => {
    // Nothing is approved yet, so no command of the project's may run.
    const { dir } = await jobTree.open({ base: plan.stored.git?.start ?? '', filesOnly: true });
    return outcomeOf(runtime, plan, order, dir, await callPlanner(runtime, plan, job, { jobTree, dir, meter }));
  }).catch((error: unknown): Outcome => ({ outcome: 'hopeless', reason: messageOf(error).slice(0, 4000) }));
  await reporting;

  const usage = meter.total;
  const wasStopped = signal.aborted && (outcome.outcome === 'stopped' || outcome.outcome === 'hopeless');
  if (!wasStopped) return { ...outcome, usage };
  if (wasCancelled(signal)) return { outcome: 'stopped', usage };
  await job.remember({ usage });
  throw signal.reason;
}

async function callPlanner(
  runtime: Runtime,
  plan: Plan,
  { input: order, signal }: Job<DraftOrder>,
  { jobTree, dir, meter }: { jobTree: JobWorktree; dir: string; meter: Meter },
): Promise<Called<PlannerReport>> {
  const name = plan.settings.defaultAgent ?? '';
  const agent = await runtime.keys.resolve(name, plan.settings, plan.stored);
  const { pack, text } = await briefPlanner(runtime, plan, order, dir);
  const posting = { id: `${plan.id}/${order.call}`, run: plan.run, owner: 'leader', attempt: order.call, pack };
  return withWorkerSetup({ ...posting, role: 'planner', cwd: dir, env: jobTree.env, log: jobTree.log }, (setup) =>
    callAgent(
      runtime,
      {
        name,
        agent,
        setup,
        meter,
        signal,
        prompt: text(setup.reportFile),
        answers: order.answers,
        mayEdit: false,
        tools: () => [],
        timeoutMs: PROJECT_TIMEOUT_MS,
      },
      plannerReportSchema,
    ),
  );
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
    reason: `The planner gave no usable plan in ${order.try} tries. ${trouble ?? problem}`.slice(0, 4000),
    fault: { problem: problem.slice(0, LONGEST_TEXT), last: last.slice(0, LONGEST_TEXT) },
  });
  if ('problem' in reading) return faulty(reading.problem, text);

  const { usage: _, ...report } = reading.report;
  const { amends } = goalOf(plan);
  const old = amends === undefined ? undefined : await runtime.plans.get(amends);
  const terms = { ...plan.stored.contract, root, formerTasks: old?.tasks ?? [], isLastTry: order.try >= MOST_TRIES };
  const judged = judge(report, order.answers.length, terms);
  if ('problem' in judged) return faulty(judged.problem, JSON.stringify(report));
  if ('question' in judged) return { outcome: 'asks', reason: judged.question.slice(0, 4000) };
  if ('answer' in judged) return { outcome: 'answered', reason: judged.answer.slice(0, LONGEST_TEXT) };

  const { session } = runtime;
  const amendment = old && (await amendmentOf(runtime, old, await readRun(session.bus, plan.run), judged.contract));
  if (amendment && !amendment.differs)
    return faulty('Your contract is the same as the one in force. Make the change, or ask.', JSON.stringify(report));
  const { level, reason, intent } = report;
  const proposal = await propose(runtime, plan, order.call, { ...judged, level, reason, intent, amendment });
  if (!amendment) writeDraftFiles(session.home.root, judged.contract);
  return { outcome: 'proposed', proposal };
}
