// The tasks that Poe the Poet, taskipy, PDM and Hatch keep in pyproject.toml.
import { z } from 'zod';
import { shellWord } from '../../../common/shell-word.js';
import { isRecord } from '../../../contract/source/source.js';
import { pathFrom } from '../../project-files.js';
import { tableAt } from '../kinds/python-packages.js';
import { partAt, type Survey } from '../model.js';
import type { Runner } from './runner.js';

const TABLES = {
  poe: 'tool.poe.tasks',
  task: 'tool.taskipy.tasks',
  pdm: 'tool.pdm.scripts',
  'hatch run': 'tool.hatch.envs.default.scripts',
};
const words = z.array(z.string());

export const pyprojectTasks: Runner = {
  called({ program, args, dir, launchers }, survey) {
    const line = [...(launchers.at(-1)?.[0] === 'pdm' ? ['pdm'] : []), program, ...args].join(' ');
    const [start, table] = Object.entries(TABLES).find(([each]) => line.startsWith(`${each} `)) ?? [];
    if (!start || !table) return undefined;
    const name = line.slice(start.length + 1).split(' ')[0] ?? '';
    const tasks = tasksIn(dir, table, survey);
    if (!tasks.has(name)) return start === 'pdm' ? undefined : [];
    const scripts = scriptsOf(tasks.get(name)).map((script) => {
      const filled = script.replace(/\{args(?::([^}]*))?\}/g, '$1');
      return filled !== name && tasks.has(filled) ? `${start} ${filled}` : filled;
    });
    return [{ name, file: pathFrom(dir, 'pyproject.toml'), dir, scripts }];
  },

  offered(dir, survey) {
    return Object.entries(TABLES).flatMap(([start, table]) => {
      const launch = /^(poe|task)$/.test(start) ? partAt(survey, 'python', dir)?.launch?.(start) : undefined;
      const command = (name: string): string => `${launch ?? start.replace('pdm', 'pdm run')} ${shellWord(name)}`;
      return [...tasksIn(dir, table, survey).keys()].map((name) => ({
        name,
        file: pathFrom(dir, 'pyproject.toml'),
        command: command(name),
      }));
    });
  },
};

function tasksIn(dir: string, table: string, { files }: Survey): Map<string, unknown> {
  return new Map(Object.entries(tableAt(files, dir, table)));
}

function scriptsOf(task: unknown): string[] {
  if (typeof task === 'string') return [task];
  if (Array.isArray(task)) return task.flatMap(scriptsOf);
  if (!isRecord(task)) return [];
  const listed = words.safeParse(task.cmd).data?.map(shellWord).join(' ');
  // A task may also be a Python function, which cannot be followed.
  const own = listed ?? task.cmd ?? task.shell ?? task.ref ?? task.sequence ?? task.composite ?? '$_';
  return [...scriptsOf(task.deps), ...scriptsOf(own)];
}
