// What a task or a run has changed so far, as a unified diff.

import { everyTask } from '../machines/steering/standing.js';
import { savedRefsOf } from '../machines/step.js';
import type { RunView, TaskView } from '../views/run-view.js';
import { readOwnWork } from '../workspace/branch-line.js';
import { upstreamOf } from '../workspace/own-work.js';
import { peek, peekHeld } from '../workspace/peek.js';
import type { Repository } from '../workspace/workspace.js';
import type { Session } from './session.js';

/** The files of its worker or of the person who holds it, if those are on this machine. Otherwise those that it last saved, or landed. */
export async function taskChange(
  session: Session,
  repository: Repository,
  task: Pick<TaskView, 'plan' | 'id' | 'commit' | 'saved'> & Partial<Pick<TaskView, 'state' | 'holder'>>,
  maxBytes: number,
): Promise<string> {
  const live =
    (task.holder && (await peekHeld(repository, task.holder.folder))) ||
    (task.state === 'running' && (await peek(repository, session.home.stateDir, savedRefsOf(task.plan, task.id))));
  if (live) return repository.patch(live.base, live.tree, maxBytes);
  if (task.saved) return savedChange(repository, task.saved, maxBytes);
  return task.commit ? repository.patch(`${task.commit}^`, task.commit, maxBytes) : '';
}

/** As `taskChange`. A mission has no files of its own until its leaves have ended, so theirs stand in, one after another. */
export async function changeWithLeaves(
  session: Session,
  repository: Repository,
  view: RunView,
  task: TaskView,
  maxBytes: number,
): Promise<string> {
  const own = await taskChange(session, repository, task, maxBytes);
  if (task.holder || task.state === 'accepted' || (own && task.waitsFor !== 'leaves')) return own;
  let all = '';
  for (const leaf of everyTask(view).filter(({ mission }) => mission === task.id)) {
    const room = maxBytes - Buffer.byteLength(all);
    if (room > 0) all += await taskChange(session, repository, leaf, room);
  }
  return all || own;
}

export async function savedChange(repository: Repository, ref: string, maxBytes: number): Promise<string> {
  // An attempt that changed nothing has a name for its files, but no ref.
  const commit = await repository.readRef(ref);
  return commit ? repository.patch(`${commit}^`, commit, maxBytes) : '';
}

/** All that has landed, without the user's own commits that were merged in. */
export async function runChange(
  repository: Repository,
  { run, base, head }: RunView,
  maxBytes: number,
): Promise<string> {
  if (!base || !head) return '';
  return repository.patch(upstreamOf(await readOwnWork(repository, run, base, head)), head, maxBytes);
}
