import { just } from './just.js';
import { make } from './make.js';
import { nox } from './nox.js';
import { packageScripts } from './package-scripts.js';
import { pyprojectTasks } from './pyproject-tasks.js';
import type { Runner } from './runner.js';
import { shellFile } from './shell-file.js';
import { taskfile } from './taskfile.js';
import { tox } from './tox.js';

/** Where two offer a task for the same purpose, the first is preferred. */
export const runners: readonly Runner[] = [make, just, taskfile, packageScripts, pyprojectTasks, shellFile, tox, nox];
