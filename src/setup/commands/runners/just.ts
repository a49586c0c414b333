import { shellWord } from '../../../common/shell-word.js';
import type { ProjectFiles } from '../../project-files.js';
import { exportsIn, type Runner } from './runner.js';

const NAMES = ['justfile', 'Justfile', '.justfile'];
const RECIPE =
  /^@?([\w-]+)((?: +[$*+]*[\w-]+(?:=(?:"[^"\n]*"|'[^'\n]*'|[\w-]+))?)*) *:(?!=)(.*)((?:\n(?:[ \t].*)?(?=\n|$))*)/gm;
/** An expression that is empty unless a variable is set. */
const ELSE_NOTHING = /^ *if \w+ != (''|"") .*else +\{ *(''|"") *\} *$/;
const VALUE = /([\w-]+)(?: *:?= *(?:"([^"\n]*)"|'([^'\n]*)'))?/g;

export const just: Runner = {
  called({ program, args, dir }, { files }) {
    if (program !== 'just') return undefined;
    const file = files.first(dir, NAMES);
    const recipes = file ? read(files, file) : new Map<string, string[]>();
    const name = args.find((arg) => !/^-|=/.test(arg)) ?? [...recipes.keys()][0] ?? '';
    const others = args.filter((arg) => arg !== name && recipes.has(arg));
    return file && recipes.has(name)
      ? [name, ...others].map((each) => ({
          name: each,
          file,
          dir,
          scripts: recipes.get(each) ?? [],
          mayRun: exportsIn(files.text(file), each),
        }))
      : [];
  },

  offered(dir, { files }) {
    const file = files.first(dir, NAMES);
    return file
      ? [...read(files, file).keys()].map((name) => ({ name, file, command: `just ${shellWord(name)}` }))
      : [];
  },
};

function read(files: ProjectFiles, file: string): Map<string, string[]> {
  const text = files.text(file);
  const variables = valuesIn(text.match(/^[\w-]+ *:= *("[^"\n]*"|'[^'\n]*') *$/gm)?.join('\n') ?? '');
  const recipes = [...text.matchAll(RECIPE)].map(
    ([, name = '', parameters = '', needs = '', body = '']): [string, string[]] => {
      const values = new Map([...variables, ...valuesIn(parameters)]);
      const script = body
        .replace(
          /\{\{(.*?)\}\}(?!\})/g,
          (_, inside: string) => values.get(inside.trim()) ?? (ELSE_NOTHING.test(inside) ? '' : '$_'),
        )
        .trim();
      const lines = script.startsWith('#!')
        ? [script]
        : script.split(/(?<!\\)\n/).map((line) => line.replace(/^[\s@]+/, '').replace(/^-(.*)/, '$1 || true'));
      const before = needs.replace(/#.*|"[^"]*"|'[^']*'/g, '').match(/[\w-]+/g) ?? [];
      return [name, [...before.map((need) => `just ${need}`), ...lines]];
    },
  );
  return new Map(recipes);
}

function valuesIn(text: string): [string, string][] {
  return [...text.matchAll(VALUE)].map(([, name = '', double, single]) => [name, double ?? single ?? '']);
}
