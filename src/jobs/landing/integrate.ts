import type { Job } from '../../actors/job.js';
import type { Evidence } from '../../evidence/evidence.js';
import type { Plan } from '../../machines/plan.js';
import type { Integration } from '../../machines/protocol.js';
import type { QueueOrder } from '../../machines/queue/context.js';
import type { Failure } from '../../machines/step.js';
import { JobWorkspace } from '../shared/job-workspace.js';
import type { Runtime } from '../shared/runtime.js';
import { brief, failureIn } from '../shared/task-checks.js';
import { type Clause, wholeRun } from '../shared/whole-run.js';
import { blame, failsOn, repairOf, rewriteOf } from './blame.js';
import { blamePush, wouldOverwrite } from './pushed-work.js';

const SHOWN_IN_EVENT = 50;
const UNDECLARED =
  "It fails in a clean room without this run's work too. If it needs more than a fresh install gives, say so with `workspace.setup`, and amend the run.";

/** Runs every repeatable check on the head, in a clean room. If one fails, it finds the commit that broke it. */
export async function integrate(runtime: Runtime, job: Job<QueueOrder<'integrate'>>): Promise<Integration> {
  const { input: order, name } = job;
  const plan = await runtime.plans.get(order.plan);
  return JobWorkspace.lendFor(runtime, plan, job, async (workspace) => {
    const checked = await checkWhole(runtime, plan, workspace, { ...order, name });
    if (!('clause' in checked)) return checked;
    const { clause, failure } = checked;
    const installed = (await workspace.install(order.head)).filter(({ passed }) => passed);
    const evidence = [...installed, ...failure.evidence];
    const withAdvice = (advice: string): Integration => ({
      evidence,
      failure: { ...failure, reason: `${failure.reason} ${advice}` },
    });
    const pushed = await blamePush(runtime, plan, order.head, (commit) => failsOn(clause, commit));
    if (pushed) return withAdvice(pushed);
    const index = await blame(runtime, plan, order, checked);
    if (index === undefined) {
      const isUnforeseen = installed.length > 0 && order.standards.deferred.length === 0;
      return isUnforeseen ? withAdvice(UNDECLARED) : { evidence, failure };
    }
    const repair = repairOf(plan, index, clause, failure);
    const loss = await wouldOverwrite(runtime, plan, order.head, repair.index);
    if (loss) return withAdvice(loss);
    return { evidence, failure, repair: { ...repair, work: await rewriteOf(runtime, plan, order.head, repair) } };
  });
}

/** The evidence of a head that passes, or the first clause that it fails. `name` is the job's. */
export async function checkWhole(
  runtime: Runtime,
  plan: Plan,
  workspace: JobWorkspace,
  { head, name, ...order }: Omit<QueueOrder<'integrate'>, 'plan'> & { name: string },
): Promise<Integration | { clause: Clause; failure: Failure }> {
  const { install, tasks, project } = await wholeRun(workspace, plan, order);
  const all = new Set<Evidence>();
  for (const clause of [install, ...tasks, project]) {
    const evidence = await clause.check(head);
    const where = [...all].some(({ kind }) => kind === 'install') ? ' on a fresh install' : '';
    const failure = failureIn(evidence, `With all work merged, ${clause.name} fails${where}`);
    if (failure) return { clause, failure };
    for (const item of evidence) all.add(item);
  }
  const evidence = brief([...all]);
  if (evidence.length <= SHOWN_IN_EVENT) return { evidence };
  const blob = `integration-${plan.id}-${name}`;
  await runtime.session.bus.blobs.put(blob, { evidence });
  return { evidence: evidence.slice(0, SHOWN_IN_EVENT), blob };
}
