import { z } from 'zod';
import { shellWord } from '../../../common/shell-word.js';
import { type ProjectFiles, pathFrom } from '../../project-files.js';
import type { Runner } from './runner.js';

const NAMES = ['Taskfile', 'taskfile', 'Taskfile.dist'].flatMap((name) => [`${name}.yml`, `${name}.yaml`]);

const command = { cmd: z.string().optional(), ignore_error: z.unknown().optional() };
const variables = z.record(z.string(), z.unknown()).catch({});
const entry = z.union([z.string(), z.object({ ...command, task: z.string().optional() })]).catch('');
const entries = z.array(entry).catch([]);
const task = z.preprocess(
  (value) => (typeof value === 'string' || Array.isArray(value) ? { cmds: [value].flat() } : value),
  z
    .object({ ...command, cmds: entries, deps: entries, env: variables, dir: z.string().optional() })
    .catch({ cmds: [], deps: [], env: {} }),
);
const taskfileSchema = z.object({
  vars: variables,
  env: variables,
  tasks: z.record(z.string(), task).default({}),
});

export const taskfile: Runner = {
  called({ program, args, dir }, { files }) {
    const file = program === 'task' && files.first(dir, NAMES);
    if (!file) return undefined;
    const { vars, env, tasks } = read(files, file);
    const filled = (text: string): string =>
      text.replace(/\{\{ *\.?(.*?) *\}\}/g, (_, name: string) =>
        name === 'CLI_ARGS' ? '' : typeof vars[name] === 'string' ? vars[name] : '$_',
      );
    const names = args.filter((arg) => !/^-|=/.test(arg));
    return Object.entries(tasks).flatMap(([name, { cmd = '', cmds, deps, dir: own = '.', ...more }]) => {
      if (!(names.length > 0 ? names : ['default']).includes(name)) return [];
      const all = [...deps.map((dep) => (typeof dep === 'string' ? { task: dep } : dep)), cmd, ...cmds];
      const inFolder = (script = '', isExcused = more.ignore_error): string =>
        `set -e\ncd ${shellWord(own)}\n${script.trim()}${isExcused ? ' || true' : ''}`;
      const scripts = all.map((each) =>
        typeof each === 'string'
          ? inFolder(each)
          : each.task
            ? `task ${shellWord(each.task)}`
            : 'cmd' in each
              ? inFolder(each.cmd, each.ignore_error)
              : '',
      );
      const mayRun = Object.entries({ ...env, ...more.env }).map(
        ([key, value]) => `export ${shellWord(`${key}=${typeof value === 'object' ? '' : value}`)}`,
      );
      return { name, file, dir: pathFrom(dir), scripts: scripts.map(filled), mayRun };
    });
  },

  offered(dir, { files }) {
    const file = files.first(dir, NAMES);
    return file
      ? Object.keys(read(files, file).tasks).map((name) => ({ name, file, command: `task ${shellWord(name)}` }))
      : [];
  },
};

function read(files: ProjectFiles, file: string): z.infer<typeof taskfileSchema> {
  return files.data(file, 'yaml', taskfileSchema) ?? { vars: {}, env: {}, tasks: {} };
}
