// What people have pushed to a run's branch is theirs: no task is sent to undo it.
import { nameSome, shortHash } from '../../common/caps.js';
import { boundaryOf, isInside } from '../../contract/paths/boundary.js';
import type { Plan } from '../../machines/plan.js';
import { queueState } from '../../store/machine-state.js';
import { type OwnWork, readOwnWork } from '../../workspace/branch-line.js';
import { pushedPaths, uncheckedIn } from '../../workspace/shared-merge.js';
import type { Runtime } from '../shared/runtime.js';

/** Why a failure on the head is for a person, if it came with a push that has not passed yet. */
export async function blamePush(
  runtime: Runtime,
  plan: Plan,
  head: string,
  fails: (commit: string) => Promise<boolean>,
): Promise<string | undefined> {
  const { published } = await queueState(runtime, plan);
  if (head === published) return undefined;
  const work = await workOf(runtime, plan, head);
  const forced = (await (await runtime.repository()).isAncestor(published, head)) ? undefined : work.rewrites.at(-1);
  const later = uncheckedIn(work, forced?.commit ?? published);
  const push = later.findLast(({ pushed }) => pushed) ?? (forced && { id: forced.commit, pushed: forced.commit });
  if (!push?.pushed || (push.id !== head && !(await fails(push.id)))) return undefined;
  return `That came with ${shortHash(push.pushed)}, which a person pushed, so Troupe has changed nothing. Push a fix, or amend the run if the check is no longer wanted.`;
}

/** Why a task cannot be sent to repair the head, if it is a command that would write over a person's change. */
export async function wouldOverwrite(
  runtime: Runtime,
  plan: Plan,
  head: string,
  index: number,
): Promise<string | undefined> {
  const task = plan.task(index);
  if (task.worker.type === 'agent' || task.sideEffect) return undefined;
  const pushed = await pushedPaths(await runtime.repository(), await workOf(runtime, plan, head));
  const paths = [...pushed].filter((path) => isInside(boundaryOf(task), path));
  return paths.length > 0
    ? `The command of ${task.id} is not run again, as it would write over a person's change to ${nameSome(paths)}. Push a fix.`
    : undefined;
}

async function workOf(runtime: Runtime, { run, stored }: Plan, head: string): Promise<OwnWork> {
  return readOwnWork(await runtime.repository(), run, stored.git?.base ?? head, head);
}
