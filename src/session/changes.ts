// What a task or a run has changed so far, as a unified diff.

import { savedRefsOf } from '../machines/step.js';
import type { RunView, TaskView } from '../views/run-view.js';
import { footingFor, readOwnWork } from '../workspace/own-work.js';
import { peek } from '../workspace/peek.js';
import type { Repository } from '../workspace/workspace.js';
import type { Session } from './session.js';

/** The files of its worker, if that is at work on this machine. Otherwise those that it last saved, or landed. */
export async function taskChange(
  session: Session,
  repository: Repository,
  task: Pick<TaskView, 'plan' | 'id' | 'commit' | 'saved'> & Partial<Pick<TaskView, 'state'>>,
  maxBytes: number,
): Promise<string> {
  const live =
    task.state === 'running' && (await peek(repository, session.home.stateDir, savedRefsOf(task.plan, task.id)));
  if (live) return repository.patch(live.base, live.tree, maxBytes);
  if (task.saved) return savedChange(repository, task.saved, maxBytes);
  return task.commit ? repository.patch(`${task.commit}^`, task.commit, maxBytes) : '';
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
  const footing = await footingFor(repository, await readOwnWork(repository, run, base, head), base);
  return repository.patch(footing, head, maxBytes);
}
