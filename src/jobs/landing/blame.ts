import { boundaryOf, isInside, pathsOf } from '../../contract/paths/boundary.js';
import type { Plan } from '../../machines/plan.js';
import type { Repair } from '../../machines/protocol.js';
import type { QueueOrder } from '../../machines/queue/context.js';
import { type Failure, rewriteIn, type Work } from '../../machines/step.js';
import { everLanded, type Landing, landings } from '../shared/landings.js';
import type { Runtime } from '../shared/runtime.js';
import type { Clause } from '../shared/whole-run.js';
import { likeliest } from './blame-group.js';

export function failsOn(clause: Clause, commit: string): Promise<boolean> {
  return clause.check(commit).then(
    (evidence) => evidence.some(({ passed }) => !passed),
    // A commit that does not build does not pass.
    (error: unknown) => (error instanceof Error && error.name === 'TroupeError' ? true : Promise.reject(error)),
  );
}

/** The task whose commit made a clause fail on the head. Undefined where it failed before any task's work. */
export async function blame(
  runtime: Runtime,
  plan: Plan,
  { head, upstream }: QueueOrder<'integrate'>,
  { clause, failure }: { clause: Clause; failure: Failure },
): Promise<number | undefined> {
  const repository = await runtime.repository();
  const fails = (commit: string): Promise<boolean> => failsOn(clause, commit);
  const all = await landings(runtime, plan, head);
  const rewrote = failure.evidence.flatMap((item) => (item.kind === 'command' && item.rewritten && item.rewrote) || []);
  const author = all.findLast(
    ({ index }) => index !== undefined && rewrote.some((path) => isInside(boundaryOf(plan.task(index)), path)),
  );
  if (author) return author.index;
  // Of the commits that land a group, only the last has ever passed.
  const isWhole = ({ index = -1 }: Landing, at: number, line: Landing[]): boolean =>
    !plan.partnersOf(index).includes(line[at + 1]?.index ?? -1);
  const culpritOf = (index: number | undefined): number | undefined => {
    if (index === undefined || plan.partnersOf(index).length === 0) return index;
    const suspects = [index, ...plan.partnersOf(index)].map((each) => ({
      index: each,
      paths: pathsOf(plan.task(each)),
    }));
    const checked = suspects.find((each) => each.index === clause.index)?.index;
    return likeliest(plan, suspects, failure, checked)[0];
  };
  if (clause.index !== null) {
    // It passed when its own task last landed, though perhaps not in a clean room.
    const later = all.slice(
      Math.max(
        all.findLastIndex(({ index }) => index === clause.index),
        0,
      ),
    );
    return culpritOf((await firstFailing(later.filter(isWhole), fails))?.index) ?? clause.index;
  }

  const start = upstream ?? plan.stored.git?.base ?? head;
  if (await fails(start)) return undefined;
  // The user's commits are no task's, so each task's commit is tried together with them.
  const withUpstream = async (commit: string): Promise<string> => {
    if (await repository.isAncestor(start, commit)) return commit;
    const { tree, conflicts } = await repository.combine(commit, start);
    return repository.commit(await repository.replacePaths(tree, start, conflicts), [commit, start], 'Trial merge');
  };
  const ofTasks = (await everLanded(runtime, plan, head)).filter(isWhole).filter(({ index }) => index !== undefined);
  return culpritOf((await firstFailing(ofTasks, async (commit) => fails(await withUpstream(commit))))?.index);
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

/** The files of the task at fault as a check rewrote them, where that is all that it has to take in. */
export async function rewriteOf(
  runtime: Runtime,
  plan: Plan,
  head: string,
  { index, failure }: Repair,
): Promise<Work | undefined> {
  const rewrite = rewriteIn(failure.evidence);
  if (!rewrite || plan.task(index).sideEffect) return undefined;
  const repository = await runtime.repository();
  const boundary = boundaryOf(plan.task(index));
  const paths = (await repository.changes(head, rewrite.commit)).flatMap(({ path }) =>
    isInside(boundary, path) ? path : [],
  );
  if (paths.length === 0) return undefined;
  const tree = await repository.replacePaths(head, rewrite.commit, paths);
  const commit = await repository.commit(tree, [head], 'Take in what a check rewrote');
  return { ...rewrite, base: head, commit, ref: commit, changed: true };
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
