// What a task's workers changed and printed.

import { existsSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { TroupeError } from '../../common/errors.js';
import { fullName } from '../../machines/steering/standing.js';
import { repositoryOf } from '../../session/repository.js';
import type { Session } from '../../session/session.js';
import { endOfLog, logFolder } from '../../store/home.js';
import { readRun } from '../../store/journal.js';
import { runWith } from '../../store/runs.js';
import { taskOrLeaf } from '../../store/steer.js';
import type { RunView, TaskView } from '../../views/run-view.js';
import type { Hosting } from '../hosting.js';
import { checkOptions } from '../options.js';

export interface TaskOptions {
  /** The default is the run that has the task, or else the latest. */
  run?: string;
  /** For a mission's leaf, the mission's id. */
  mission?: string;
}

export interface TaskLog {
  name: string;
  /** Its end, if `cut`. */
  text: string;
  cut: boolean;
}

const DIFF_BYTES = 512 * 1024;
const LOG_BYTES = 64 * 1024;

/** With no task, all that the run has landed. While a plan waits, what its planner has changed. */
export async function readDiff(
  session: Session,
  id: string | undefined,
  options: TaskOptions & { attempt?: number },
): Promise<{ run: string; task?: string; diff: string }> {
  checkOptions(options);
  const view = await readRun(session.bus, options.run ?? (await runWith(session, id)));
  const edits = view.goal?.state === 'waiting' ? view.goal.proposal?.edits : undefined;
  if (edits && options.attempt === undefined && (id === undefined ? !view.head : id === edits.task)) {
    const diff = await (await import('../../session/changes.js')).savedChange(
      await repositoryOf(session),
      edits.ref,
      DIFF_BYTES,
    );
    return { run: view.run, task: id, diff };
  }
  const task = id === undefined ? undefined : taskIn(view, id, options.mission);
  const failed = task?.failures.findLast(({ attempt }) => attempt === options.attempt);
  if (options.attempt !== undefined && !failed)
    throw new TroupeError(
      'unknown-attempt',
      `${task ? `The task ${id}` : 'A run'} has no failed attempt ${options.attempt}.`,
    );
  const found = { run: view.run, task: id };
  if (!view.base) return { ...found, diff: '' };
  const [repository, { changeWithLeaves, runChange, taskChange }] = await Promise.all([
    repositoryOf(session),
    import('../../session/changes.js'),
  ]);
  if (!task) return { ...found, diff: await runChange(repository, view, DIFF_BYTES) };
  if (!failed) return { ...found, diff: await changeWithLeaves(session, repository, view, task, DIFF_BYTES) };
  const state = { plan: task.plan, id: task.id, saved: failed.saved, commit: null };
  return { ...found, diff: await taskChange(session, repository, state, DIFF_BYTES) };
}

/** A mission and its leaves share their logs. */
export async function taskOutput(hosting: Hosting, id: string, options: TaskOptions): Promise<TaskLog[]> {
  checkOptions(options);
  const view = await hosting.watcher.view(options.run ?? (await runWith(hosting.session, id)));
  const task = taskIn(view, id, options.mission);
  const folder = logFolder(hosting.session.home, view.run, task.mission ?? task.id);
  const names = existsSync(folder) ? (await readdir(folder)).filter((name) => name.endsWith('.log')) : [];
  return Promise.all(
    names
      .sort()
      .map(async (name) => ({ name: basename(name, '.log'), ...(await endOfLog(join(folder, name), LOG_BYTES)) })),
  );
}

export function taskIn(view: RunView, id: string, mission?: string): TaskView {
  return taskOrLeaf(view, fullName({ id, mission }));
}
