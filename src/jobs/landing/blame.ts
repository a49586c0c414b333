import type { Evidence } from '../../evidence/evidence.js';
import type { Plan } from '../../machines/plan.js';
import type { Repair } from '../../machines/protocol.js';
import type { QueueOrder } from '../../machines/queue/context.js';
import type { Failure } from '../../machines/step.js';
import { type Landing, landings } from '../shared/landings.js';
import type { Runtime } from '../shared/runtime.js';

/** The checks of one task, or with a null index those of the project. */
export interface Clause {
  index: number | null;
  check(commit: string): Promise<Evidence[]>;
}

/** The task whose commit made a clause fail on the head. Undefined where it failed before any task's work. */
export async function blame(
  runtime: Runtime,
  plan: Plan,
  { head, upstream }: QueueOrder<'integrate'>,
  clause: Clause,
): Promise<number | undefined> {
  const repository = await runtime.repository();
  const fails = (commit: string): Promise<boolean> =>
    clause.check(commit).then(
      (evidence) => evidence.some(({ passed }) => !passed),
      // A commit that does not build does not pass.
      (error: unknown) => (error instanceof Error && error.name === 'TroupeError' ? true : Promise.reject(error)),
    );
  const all = await landings(runtime, plan, head);
  if (clause.index !== null) {
    // It passed when its own task last landed.
    const later = all.slice(all.findLastIndex(({ index }) => index === clause.index) + 1);
    return (await firstFailing(later, fails))?.index ?? clause.index;
  }

  const start = upstream ?? plan.stored.git?.base ?? head;
  if (await fails(start)) return undefined;
  // The user's commits are no task's, so each task's commit is tried together with them.
  const withUpstream = async (commit: string): Promise<string> => {
    if (await repository.isAncestor(start, commit)) return commit;
    const { tree, conflicts } = await repository.combine(commit, start);
    return repository.commit(await repository.replacePaths(tree, start, conflicts), [commit, start], 'Trial merge');
  };
  const ofTasks = all.filter(({ index }) => index !== undefined);
  return (await firstFailing(ofTasks, async (commit) => fails(await withUpstream(commit))))?.index;
}

/**
 * The repair goes to the task at fault, unless an amendment told that one to change its signatures. Then it goes to a
 * task that still uses the old ones: the one whose check fails, or whose file the failure names.
 */
export function repairOf(plan: Plan, culprit: number, clause: Clause, failure: Failure): Repair {
  if (!plan.stored.amended?.breaking.includes(culprit)) return { index: culprit, failure, mends: clause.index };
  if (clause.index !== null) return { index: clause.index, failure };
  const output = failure.evidence.map((item) => (item.kind === 'command' ? item.output : '')).join('\n');
  const isNamed = (index: number): boolean => plan.task(index).outputs.some(({ file }) => output.includes(file));
  const users = plan.dependantsOf(culprit).filter((index) => !plan.task(index).sideEffect);
  // Several may be broken, so none is asked to make the project's checks pass alone.
  return { index: [...users, culprit, ...plan.tasks.keys()].find(isNamed) ?? users[0] ?? culprit, failure };
}

/** Bisects. The last is known to fail. */
async function firstFailing(
  candidates: Landing[],
  fails: (commit: string) => Promise<boolean>,
): Promise<Landing | undefined> {
  let [low, high] = [0, candidates.length - 1];
  while (low < high) {
    const middle = Math.floor((low + high) / 2);
    if (await fails(candidates[middle]?.commit ?? '')) high = middle;
    else low = middle + 1;
  }
  return candidates[low];
}
