// The scripts of package.json, and the programs that run several at once.
import { shellWord } from '../../../common/shell-word.js';
import { matchesGlob } from '../../../contract/paths/glob.js';
import { pathFrom } from '../../project-files.js';
import { manifestAt, scriptCommand } from '../kinds/node.js';
import { type Call, firstOperand, optionValues, partAt, type Survey } from '../model.js';
import type { Runner, Task } from './runner.js';

const VALUED = /^(--prefix|--cwd|--dir|-C|--filter|-F|--workspace|--scope|--concurrency|--loglevel)$/;
const EVERY_PACKAGE = /^(-r|--recursive|-ws|--workspaces|--filter(=.*)?|-F|--workspace(=.*)?)$/;
const MANAGERS_OWN =
  /^(install|i|ci|add|remove|audit|outdated|publish|pack|config|version|link|ls|list|why|dedupe|update|cache|store|set|-.*|)$/;

export const packageScripts: Runner = {
  called(call, survey) {
    const { program, args, dir } = call;
    const names = args.filter((arg) => !arg.startsWith('-'));
    if (/^(npm|pnpm|yarn|bun)$/.test(program)) return byManager(call, survey);
    if (program === 'nr' || (program === 'node' && args[0] === '--run')) {
      const [name = '', ...rest] = args.slice(program === 'nr' ? 0 : 1).filter((arg) => arg !== '--');
      return rest.length > 0 ? tasksIn(dir, name, rest, survey) : [several(call, [name], survey)];
    }
    if (/^(run-[sp]|npm-run-all2?)$/.test(program))
      return [
        several(
          call,
          names.flatMap((name) => matching(dir, name, survey)),
          survey,
        ),
      ];
    if (program === 'concurrently') {
      const short = (name: string): string | undefined => /^(?:npm|pnpm|yarn|bun):(\S+)/.exec(name)?.[1];
      const task = several(
        call,
        names.flatMap((name) => matching(dir, short(name) ?? '', survey)),
        survey,
      );
      return [{ ...task, scripts: [...task.scripts, ...names.filter((name) => name.includes(' ') && !short(name))] }];
    }
    if (!/^(turbo|lerna|nx)$/.test(program)) return undefined;
    const targets = [...names, ...optionValues(args, '--target', '--targets')].flatMap((name) => name.split(','));
    const rest = args.includes('--') ? args.slice(args.indexOf('--') + 1) : [];
    return targets.flatMap((name) => inPackages(dir, name, rest, survey));
  },

  offered(dir, survey) {
    const file = pathFrom(dir, 'package.json');
    const manager = partAt(survey, 'node', dir)?.program;
    const names = manager ? Object.keys(manifestAt(survey.files, dir)?.scripts ?? {}) : [];
    return names.map((name) => ({ name, file, command: scriptCommand(manager ?? 'npm', name) }));
  },
};

function byManager(call: Call, survey: Survey): Task[] | undefined {
  const { program, args } = call;
  const own = args.includes('--') ? args.slice(0, args.indexOf('--')) : args;
  const dir = pathFrom(call.dir, optionValues(own, '--prefix', '--cwd', '--dir', '-C')[0] ?? '.');
  let at = firstOperand(args, VALUED);
  const isOverPackages = /^workspaces?$/.test(args[at] ?? '');
  if (isOverPackages) at = firstOperand(args, VALUED, at + (args[at + 1] === 'run' ? 1 : 2));
  const saysRun = /^run(-script)?$/.test(args[at] ?? '');
  if (saysRun) at = firstOperand(args, VALUED, at + 1);
  const name = args[at] === 't' ? 'test' : (args[at] ?? '');
  if (!saysRun && (MANAGERS_OWN.test(name) || (program === 'bun' && name === 'test'))) return undefined;
  const rest = program === 'npm' ? args.slice(own.length + 1) : args.slice(at + 1).filter((arg) => arg !== '--');
  if (isOverPackages || own.some((arg) => EVERY_PACKAGE.test(arg) || (program === 'npm' && arg === '-w')))
    return inPackages(dir, name, rest, survey);
  if (/^\/.+\/$/.test(name)) {
    // pnpm takes a regular expression. Only its anchors and wildcards are understood here.
    const glob = `*${name.slice(1, -1)}*`.replace(/^\*\^|\$\*$/g, '').replace(/(\.[*+])+\*?/g, '*');
    return [several({ ...call, dir }, matching(dir, glob, survey), survey)];
  }

  const tasks = tasksIn(dir, name, rest, survey, own.includes('--ignore-scripts'));
  if (tasks.length > 0 || (program === 'npm' && !own.includes('--if-present')) || name.includes('$')) return tasks;
  // The others run a package's program if no script has the name.
  const scripts = own.includes('--if-present') ? [] : [[name, ...rest].map(shellWord).join(' ')];
  return [{ name: '', file: pathFrom(dir, 'package.json'), dir, scripts, seesPackages: true }];
}

function tasksIn(dir: string, name: string, args: string[], { files }: Survey, skipsHooks = false): Task[] {
  const scripts = new Map(Object.entries(manifestAt(files, dir)?.scripts ?? {}));
  const own = scripts.get(name);
  if (own === undefined) return [];
  const hook = (when: string): string[] => (skipsHooks ? [] : [scripts.get(when + name) ?? '']);
  const all = [...hook('pre'), [own, ...args.map(shellWord)].join(' '), ...hook('post')];
  return [{ name, file: pathFrom(dir, 'package.json'), dir, scripts: all, seesPackages: true }];
}

function inPackages(dir: string, name: string, args: string[], survey: Survey): Task[] {
  const part = partAt(survey, 'node', dir);
  return (part?.packages ?? []).flatMap((each) => (each === part?.dir ? [] : tasksIn(each, name, args, survey)));
}

function matching(dir: string, glob: string, { files }: Survey): string[] {
  const pattern = glob.split(' ')[0] ?? '';
  return Object.keys(manifestAt(files, dir)?.scripts ?? {}).filter((name) => pattern && matchesGlob(pattern, name));
}

function several({ dir }: Call, names: string[], survey: Survey): Task {
  const manager = partAt(survey, 'node', dir)?.program ?? 'npm';
  const scripts = names.map((name) => scriptCommand(manager, name));
  return { name: '', file: pathFrom(dir, 'package.json'), dir, scripts, seesPackages: true };
}
