import { join } from 'node:path';
import { slug } from '../common/slug.js';
import { makeFolder } from '../system/folders.js';
import type { Home } from './home.js';

/** The folder for the output of a run's workers and checks; with `task`, of that task's. */
export function logFolder({ stateDir }: Home, run: string, task?: string): string {
  return join(stateDir, 'logs', slug(run), ...(task === undefined ? [] : ['tasks', slug(task)]));
}

export function logFile(home: Home, run: string, name: string, task?: string): string {
  const folder = logFolder(home, run, task);
  makeFolder(folder);
  return join(folder, `${slug(name)}.log`);
}
