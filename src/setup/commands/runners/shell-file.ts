// A shell script among the project's files, and `sh -c`.
import { shellWord } from '../../../common/shell-word.js';
import { pathFrom } from '../../project-files.js';
import { saysDeploy } from '../harms.js';
import { withVariables } from '../shell.js';
import type { Runner } from './runner.js';

const USUAL = [
  'script/test',
  'script/lint',
  'scripts/test',
  'scripts/lint',
  'test',
  'run_tests',
  'run-tests',
  'runtests',
].flatMap((path) => [path, `${path}.sh`]);

export const shellFile: Runner = {
  called({ program, args, dir }, { files }) {
    const isShell = /^(sh|bash|source|\.)$/.test(program);
    const named = isShell ? args.find((arg) => !arg.startsWith('-')) : program;
    if (isShell && args.some((arg) => /^-[a-z]*c$/.test(arg)))
      return [{ name: '', file: '', dir, scripts: [named ?? ''] }];
    if (!named || !(isShell || named.includes('/')) || /(mvn|gradle)w$|(^|\/)configure$/.test(named)) return undefined;
    const file = pathFrom(dir, named);
    if (!files.has(file)) return isShell && !named.endsWith('/activate') ? [] : undefined;
    const text = files.text(file);
    if (!isShell && !/^#!.*\b(ba|z|da)?sh\b/.test(text) && !file.endsWith('.sh')) return undefined;
    const name = /(^|\/)(run[_-]?)?tests?(\.sh)?$/.test(file) ? 'test' : saysDeploy(file) ? 'deploy' : '';
    return [{ name, file, dir, scripts: [withVariables(text)] }];
  },

  offered(dir, { files }) {
    return USUAL.filter((path) => files.has(dir, path) && files.isExecutable(pathFrom(dir, path))).map((path) => ({
      name: path.includes('test') ? 'test' : 'lint',
      file: pathFrom(dir, path),
      command: `./${shellWord(path)}`,
    }));
  },
};
