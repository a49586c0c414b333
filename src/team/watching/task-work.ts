// What a task's workers changed and printed.

import { existsSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { TroupeError } from '../../common/errors.js';
import { fullName } from '../../machines/steering/standing.js';
import type { Part } from '../../session/changes.js';
import { repositoryOf } from '../../session/repository.js';
import type { Session } from '../../session/session.js';
import { endOfLog, logFolder } from '../../store/home.js';
import { readRun } from '../../store/journal.js';
import { runWith } from '../../store/runs.js';
import { taskOrLeaf } from '../../store/steer.js';
import { isTrail } from '../../store/trail.js';
import type { RunView, TaskView } from '../../views/run-view.js';
import type { FileChange } from '../../workspace/workspace.js';
import type { Hosting } from '../hosting.js';
import { checkOptions } from '../options.js';

export interface TaskOptions {
  /** The default is the run that has the task, or else the latest. */
  run?: string;
  /** For a mission's leaf, the mission's id. */
  mission?: string;
}

export interface ChangeOptions extends TaskOptions {
  /** The number of a failed attempt. */
  attempt?: number;
}

export interface TaskLog {
  name: string;
  /** Its end, if `cut`. */
  text: string;
  cut: boolean;
}

/** Twice this is the longest string that Node has. */
const LARGEST_DIFF_BYTES = 256 * 2 ** 20;
/** The list may go into a model's context. */
const MOST_FILES = 1000;
const LOG_BYTES = 64 * 1024;

export interface ReadDiff {
  run: string;
  task?: string;
  diff: string;
  /** Where `diff` is cut: the files of the change, with their added and deleted lines. */
  files?: { path: string; lines: FileChange['lines'] }[];
  filesLeftOut?: number;
}

/** A change as a unified diff. With `file`, that file's part of it. */
export async function readDiff(
  session: Session,
  id: string | undefined,
  options: ChangeOptions,
  { maxBytes = LARGEST_DIFF_BYTES, file }: { maxBytes?: number; file?: string } = {},
): Promise<ReadDiff> {
  checkOptions(options);
  const view = await readRun(session.bus, options.run ?? (await runWith(session, id)));
  const [found, parts] = [{ run: view.run, task: id }, await partsOf(session, view, id, options)];
  if (parts.length === 0) return { ...found, diff: '' };
  const [repository, { narrowed, patchOf }] = await Promise.all([
    repositoryOf(session),
    import('../../session/changes.js'),
  ]);
  const spans = file === undefined ? parts : await narrowed(repository, parts, file);
  const diff = await patchOf(repository, spans, maxBytes);
  if (Buffer.byteLength(diff) <= maxBytes) return { ...found, diff };
  const files = [];
  for (const span of spans) files.push(await repository.compare(span));
  const all = files.flat().map(({ path, lines }) => ({ path, lines }));
  return { ...found, diff, files: all.slice(0, MOST_FILES), filesLeftOut: all.slice(MOST_FILES).length || undefined };
}

/** With no task, all that the run has landed. While a plan waits, what its planner has changed. */
export async function partsOf(
  session: Session,
  view: RunView,
  id: string | undefined,
  { mission, attempt }: ChangeOptions,
): Promise<Part[]> {
  const { changeWithLeaves, runSpan, savedChange } = await import('../../session/changes.js');
  const edits = view.goal?.state === 'waiting' ? view.goal.proposal?.edits : undefined;
  if (edits && attempt === undefined && (id === undefined ? !view.head : id === edits.task))
    return savedChange(await repositoryOf(session), edits.ref);
  const task = id === undefined ? undefined : taskIn(view, id, mission);
  const failed = task?.failures.findLast((failure) => failure.attempt === attempt);
  if (attempt !== undefined && !failed)
    throw new TroupeError('unknown-attempt', `${task ? `The task ${id}` : 'A run'} has no failed attempt ${attempt}.`);
  if (!view.base) return [];
  const repository = await repositoryOf(session);
  if (!task) return runSpan(repository, view);
  return failed ? savedChange(repository, failed.saved) : changeWithLeaves(session, repository, view, task);
}

/** A mission and its leaves share their logs. */
export async function taskOutput(hosting: Hosting, id: string, options: TaskOptions): Promise<TaskLog[]> {
  checkOptions(options);
  const view = await hosting.watcher.view(options.run ?? (await runWith(hosting.session, id)));
  const task = taskIn(view, id, options.mission);
  const folder = logFolder(hosting.session.home, view.run, task.mission ?? task.id);
  const names = existsSync(folder)
    ? (await readdir(folder)).filter((name) => name.endsWith('.log') && !isTrail(name))
    : [];
  return Promise.all(
    names
      .sort()
      .map(async (name) => ({ name: basename(name, '.log'), ...(await endOfLog(join(folder, name), LOG_BYTES)) })),
  );
}

export function taskIn(view: RunView, id: string, mission?: string): TaskView {
  return taskOrLeaf(view, fullName({ id, mission }));
}
