import { shellWord } from '../../../common/shell-word.js';
import { isRecord } from '../../../contract/source/source.js';
import { type ProjectFiles, pathFrom } from '../../project-files.js';
import { tableAt } from '../kinds/python-packages.js';
import { optionValues, partAt } from '../model.js';
import type { Runner } from './runner.js';

/** The environment that has the tests: whichever has no section of its own. */
const TESTS = 'py';

export const tox: Runner = {
  makesEnvironments: true,

  called({ program, args, dir }, { files }) {
    if (program !== 'tox') return undefined;
    const { file, commands } = read(files, dir);
    const named = optionValues(args, '-e').flatMap((list) => list.split(','));
    const names = named.length === 0 || named.some((name) => name.includes('$')) ? [...commands.keys()] : named;
    // An empty one at the end says that other Pythons may be wanted too.
    const all = names.every((name) => named.includes(name) && (name === TESTS || commands.has(name)))
      ? names
      : [...names, ''];
    return all.map((name) => ({
      name: '',
      file,
      dir,
      scripts: name ? (commands.get(name) ?? commands.get(TESTS) ?? []) : [],
    }));
  },

  offered(dir, survey) {
    const { file, commands } = read(survey.files, dir);
    const launch = partAt(survey, 'python', dir)?.launch?.('tox') ?? 'tox';
    return [...commands.keys()].map((name) => ({
      name: name === TESTS ? 'test' : name,
      file,
      command: `${launch} -e ${shellWord(name)}`,
    }));
  },
};

function read(files: ProjectFiles, dir: string): { file: string; commands: Map<string, string[]> } {
  const ini = files.first(dir, ['tox.ini']);
  if (ini) return { file: ini, commands: fromIni(files.text(ini)) };
  const isApart = files.has(dir, 'tox.toml');
  const file = pathFrom(dir, isApart ? 'tox.toml' : 'pyproject.toml');
  const {
    env_run_base: base,
    env,
    legacy_tox_ini: legacy,
  } = isApart ? tableAt(files, dir, '', 'tox.toml') : tableAt(files, dir, 'tool.tox');
  if (typeof legacy === 'string') return { file, commands: fromIni(legacy) };
  const all = Object.entries({ [TESTS]: base, ...(isRecord(env) && env) }).flatMap(
    ([name, table]): [string, string[]][] => {
      const commands: unknown[] = isRecord(table) && Array.isArray(table.commands) ? table.commands : [];
      return commands.length > 0 ? [[name, commands.map((words) => filled(wordsOf(words).join(' ')))]] : [];
    },
  );
  return { file, commands: new Map(all) };
}

function wordsOf(value: unknown): string[] {
  if (Array.isArray(value)) return value.flatMap(wordsOf);
  if (typeof value === 'string') return [value.includes('{') ? value : shellWord(value)];
  return isRecord(value) && value.replace === 'posargs' ? wordsOf(value.default ?? []) : ['$_'];
}

function fromIni(text: string): Map<string, string[]> {
  const commands = new Map<string, string[]>();
  for (const section of text.replace(/\\\n\s*/g, ' ').split(/^(?=\[)/m)) {
    const [header, name = TESTS] = /^\[testenv(?::(.+))?\]/.exec(section) ?? [];
    const value = (key: string): string | undefined =>
      new RegExp(`^${key} *[=:](.*(?:\\n(?:[ \\t].*)?(?=\\n|$))*)`, 'm').exec(section)?.[1];
    const lines = value('commands')?.split('\n') ?? [];
    const folder = value('change_?dir')?.trim();
    // A line with a factor, such as `py38: …`, is for some environments only.
    const scripts = lines.map((line) => line.trim().replace(/^(?:- *|[\w!{},.-]+: +)(.*)/, '$1 || true'));
    if (header && lines.length > 0)
      commands.set(
        name,
        scripts.map((script) => filled(folder ? `cd ${folder} && ${script}` : script)),
      );
  }
  return commands;
}

function filled(command: string): string {
  return command
    .replace(/\{(toxinidir|tox_root)\}/g, '.')
    .replace(/\{env_?python\}/g, 'python')
    .replace(/\{env_?bin_?dir\}\/|\[\]/g, '')
    .replace(/\{posargs(?::([^{}]*))?\}/g, '$1')
    .replace(/\{[^{}]*\}/g, '$_');
}
