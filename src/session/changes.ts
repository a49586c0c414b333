// What a task or a run has changed so far, as spans between fixed trees.

import { TroupeError } from '../common/errors.js';
import { printableLine } from '../common/printable.js';
import { BREAK } from '../forge/text/inert.js';
import { everyTask } from '../machines/steering/standing.js';
import { savedRefsOf } from '../machines/step.js';
import type { RunView, TaskView } from '../views/run-view.js';
import { isOfRun, type LineCommit, readOwnWork } from '../workspace/branch-line.js';
import { upstreamOf } from '../workspace/own-work.js';
import { peek, peekHeld } from '../workspace/peek.js';
import { taskInMessage } from '../workspace/task-trailer.js';
import type { LoggedCommit, Repository, Span } from '../workspace/workspace.js';
import type { Session } from './session.js';

/** `leaf` names whose it is, in a mission's change. */
export type Part = Span & { leaf?: string };

/**
 * All that it has put on the branch, and on top of that the files of its worker or of the person who holds it, if those
 * are on this machine, or else those that it last saved.
 */
export async function taskChange(
  session: Session,
  repository: Repository,
  view: RunView,
  task: TaskView,
): Promise<Span[]> {
  const live =
    (task.holder && (await peekHeld(repository, task.holder.folder))) ||
    (task.state === 'running' && (await peek(repository, session.home.stateDir, savedRefsOf(task.plan, task.id))));
  const open = live ? [{ from: live.base, to: live.tree }] : await savedChange(repository, task.saved);
  const landed = await landedBy(repository, view, task, task.commit ?? open[0]?.from);
  return repository.join(task.state === 'accepted' && landed.length > 0 ? landed : [...landed, ...open]);
}

/** As `taskChange`. A mission has no files of its own until its leaves have ended, so theirs stand in, one after another. */
export async function changeWithLeaves(
  session: Session,
  repository: Repository,
  view: RunView,
  task: TaskView,
): Promise<Part[]> {
  const own = await taskChange(session, repository, view, task);
  const leaves = everyTask(view).filter(({ mission }) => mission === task.id);
  if (task.mission !== undefined || leaves.length === 0 || task.holder || task.state === 'accepted') return own;
  if (task.waitsFor !== 'leaves' && (await hasAny(repository, own))) return own;
  const parts: Part[] = [];
  for (const leaf of leaves)
    for (const span of await taskChange(session, repository, view, leaf)) parts.push({ ...span, leaf: leaf.id });
  return (await hasAny(repository, parts)) ? parts : own;
}

export async function savedChange(repository: Repository, ref: string | undefined): Promise<Span[]> {
  // An attempt that changed nothing has a name for its files, but no ref.
  const commit = ref && (await repository.readRef(ref));
  return commit ? [{ from: `${commit}^`, to: commit }] : [];
}

/** All that has landed, without the user's own commits that were merged in. */
export async function runSpan(
  repository: Repository,
  { run, base, head }: Pick<RunView, 'run' | 'base' | 'head'>,
): Promise<Span[]> {
  return base && head ? [{ from: upstreamOf(await readOwnWork(repository, run, base, head)), to: head }] : [];
}

/** The same, as a unified diff. */
export async function runChange(repository: Repository, view: RunView, maxBytes: number): Promise<string> {
  return patchOf(repository, await runSpan(repository, view), maxBytes);
}

/** A unified diff, cut at `maxBytes` with a line that says so. */
export async function patchOf(repository: Repository, spans: readonly Span[], maxBytes: number): Promise<string> {
  let all = '';
  for (const { from, to } of spans) {
    const room = maxBytes - Buffer.byteLength(all);
    if (room >= 0) all += await repository.patch(from, to, room);
  }
  return all;
}

/** The part of a change that is in one file, under either of its names. */
export async function narrowed(repository: Repository, spans: readonly Span[], file: string): Promise<Span[]> {
  const found: Span[] = [];
  for (const { from, to } of spans) {
    const own = (await repository.compare({ from, to })).filter(({ path, oldPath }) => [path, oldPath].includes(file));
    const paths = own.flatMap(({ path, oldPath = path }) => [path, oldPath]);
    if (paths.length > 0) found.push({ from, to: await repository.replacePaths(from, to, paths) });
  }
  if (found.length > 0) return found;
  throw new TroupeError('bad-argument', `That change has no file ${JSON.stringify(file)}. Give its whole path.`);
}

/** The id of the task that a commit of the run landed, as `markOf` writes it. */
function taskOfCommit(commit: LoggedCommit, run: string): string | undefined {
  return commit.parents.length === 1 && isOfRun(commit, run) ? taskInMessage(commit.message)?.trim() : undefined;
}

function markOf({ id }: Pick<TaskView, 'id'>): string {
  return printableLine(id).replaceAll(BREAK, '').trim();
}

async function lineOf(
  repository: Repository,
  { run, base, head }: Pick<RunView, 'run' | 'base' | 'head'>,
): Promise<LineCommit[]> {
  return base && head ? (await readOwnWork(repository, run, base, head)).line : [];
}

async function landedBy(repository: Repository, view: RunView, task: TaskView, tip?: string): Promise<Span[]> {
  const isOwn = (commit: LoggedCommit): boolean => taskOfCommit(commit, view.run) === markOf(task);
  const line = await lineOf(repository, view);
  let commits: LoggedCommit[] = task.mission === undefined ? line.filter(isOwn) : [];
  // A leaf lands on its mission's ref, and a force-push may have left the branch no commit of a task's.
  if (commits.length === 0 && view.base && tip && (task.commit || task.mission !== undefined)) {
    const onLine = new Set(line.map(({ id }) => id));
    commits = (await repository.log(view.base, tip)).filter((commit) => isOwn(commit) && !onLine.has(commit.id));
  }
  return commits.map(({ id, parents: [from = id] }) => ({ from, to: id }));
}

async function hasAny(repository: Repository, spans: readonly Span[]): Promise<boolean> {
  for (const { from, to } of spans) if ((await repository.changes(from, to)).length > 0) return true;
  return false;
}
