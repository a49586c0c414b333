import type { Job } from '../../actors/job.js';
import type { Evidence } from '../../evidence/evidence.js';
import type { Integration } from '../../machines/protocol.js';
import type { QueueOrder } from '../../machines/queue/context.js';
import { JobWorkspace } from '../shared/job-workspace.js';
import type { Runtime } from '../shared/runtime.js';
import { brief, checkAgain, failureIn } from '../shared/task-checks.js';
import { blame, type Clause, repairOf } from './blame.js';

const SHOWN_IN_EVENT = 50;

/** Runs every repeatable check on the head. If one fails, it finds the commit that broke it. */
export async function integrate(runtime: Runtime, job: Job<QueueOrder<'integrate'>>): Promise<Integration> {
  const { input: order, name } = job;
  const plan = await runtime.plans.get(order.plan);
  const { bus } = runtime;
  const { standards, passed, head } = order;
  return JobWorkspace.lendFor(runtime, plan, job, async (workspace) => {
    const project = [...standards.checks, ...standards.deferred].filter(
      (check) => !('command' in check && passed.includes(check.command)),
    );
    const clauses: Clause[] = [
      ...plan.tasks.map((task, index) => ({ index, check: (commit: string) => checkAgain(workspace, commit, task) })),
      { index: null, check: (commit) => workspace.checkProject(commit, project, standards) },
    ];
    const all = new Set<Evidence>();
    for (const clause of clauses) {
      const evidence = await clause.check(head);
      const whose = clause.index === null ? "the project's check" : `a check of ${plan.task(clause.index).id}`;
      const failure = failureIn(evidence, `With all work merged, ${whose} fails`);
      if (failure) {
        const index = await blame(runtime, plan, order, clause);
        return {
          evidence: failure.evidence,
          failure,
          repair: index === undefined ? undefined : repairOf(plan, index, clause, failure),
        };
      }
      for (const item of evidence) all.add(item);
    }
    const evidence = brief([...all]);
    if (evidence.length <= SHOWN_IN_EVENT) return { evidence };
    const blob = `integration-${plan.id}-${name}`;
    await bus.blobs.put(blob, { evidence });
    return { evidence: evidence.slice(0, SHOWN_IN_EVENT), blob };
  });
}
