// What a task's workers changed and printed.

import { existsSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { TroupeError } from '../../common/errors.js';
import { taskNamed } from '../../common/task-named.js';
import { endOfLog, logFolder } from '../../store/home.js';
import type { RunView, TaskView } from '../../views/run-view.js';
import type { Hosting } from '../hosting.js';
import { checkOptions } from '../options.js';

export interface TaskOptions {
  /** The default is the latest run. */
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

export async function taskDiff(
  hosting: Hosting,
  id: string,
  options: TaskOptions & { attempt?: number },
): Promise<string> {
  checkOptions(options);
  const task = taskIn(await hosting.watcher.view(options.run), id, options.mission);
  const failed = task.failures.findLast(({ attempt }) => attempt === options.attempt);
  if (options.attempt !== undefined && !failed)
    throw new TroupeError('unknown-attempt', `The task ${id} has no failed attempt ${options.attempt}.`);
  const { saved } = failed ?? task;
  const landed = failed ? null : task.commit;
  if (!saved && !landed) return '';
  const repository = await hosting.runtime.repository();
  // An attempt that changed nothing has a name for its files, but no ref.
  const commit = saved ? await repository.readRef(saved) : landed;
  return commit ? repository.patch(`${commit}^`, commit, DIFF_BYTES) : '';
}

/** A mission and its leaves share their logs. */
export async function taskOutput(hosting: Hosting, id: string, options: TaskOptions): Promise<TaskLog[]> {
  checkOptions(options);
  const view = await hosting.watcher.view(options.run);
  const task = taskIn(view, id, options.mission);
  const folder = logFolder(hosting.session.home, view.run, task.mission ?? task.id);
  const names = existsSync(folder) ? (await readdir(folder)).filter((name) => name.endsWith('.log')) : [];
  return Promise.all(
    names
      .sort()
      .map(async (name) => ({ name: basename(name, '.log'), ...(await endOfLog(join(folder, name), LOG_BYTES)) })),
  );
}

/** Where several plans of a mission have a leaf of this id, the latest. */
export function taskIn(view: RunView, id: string, mission?: string): TaskView {
  const leaves = (): TaskView[] =>
    Object.values(view.leaves)
      .flat()
      .filter((leaf) => leaf.mission === mission)
      .reverse();
  return taskNamed(mission === undefined ? view.tasks : leaves(), id);
}
