import type { Evidence } from '../../evidence/evidence.js';
import type { Plan } from '../../machines/plan.js';
import type { QueueOrder } from '../../machines/queue/context.js';
import type { Runtime } from '../runtime.js';
import { type Landing, landings } from './landings.js';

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
