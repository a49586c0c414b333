// Which of a project's files each file imports. Patterns are enough here: a miss only makes a proposal coarser.
import { posix } from 'node:path';
import { type ProjectFiles, pathFrom } from '../project-files.js';

const { basename, dirname, extname } = posix;

/** Gives what a file imports as paths with no extension. One that begins with `/` is only the end of a path. */
type Reader = (text: string, dir: string) => string[];

const READERS: [extension: RegExp, read: Reader][] = [
  [/\.([cm]?[jt]sx?|vue|svelte)$/, script],
  [/\.py$/, python],
  [/\.go$/, (text) => found(text, /^(?:import)?[ \t]+(?:[\w.]+ )?"[\w-]+\.[\w.]+\/[^/"]+\/[^/"]+(\/[^"]+)"/gm)],
  [/\.rs$/, rust],
  [/\.(java|kt)$/, jvm],
  [/\.(c|cc|cpp|h|hpp)$/, (text) => found(text, /^# *include +"(?:\.+\/)*([^"]+)"/gm).map((path) => `/${stem(path)}`)],
];
/** A file that stands for its folder. */
const INDEX = /^(.*\/)?(index|__init__|mod)$/;

/** For each of `paths`, those of `sources` that it imports. */
export function importGraph(
  files: ProjectFiles,
  paths: readonly string[],
  sources: readonly string[],
): Map<string, string[]> {
  const named = new Map<string, string[]>();
  for (const path of sources) {
    const name = path.endsWith('.go') || INDEX.test(stem(path)) ? dirname(path) : stem(path);
    const ends = name.split('/').map((_, index, steps) => `/${steps.slice(index).join('/')}`);
    for (const key of new Set([name, stem(path), ...ends])) named.set(key, named.get(key)?.concat(path) ?? [path]);
  }
  const resolve = (name: string): string[] => {
    const matches = named.get(name) ?? named.get(stem(name)) ?? [];
    // A short name that fits files in several folders tells nothing.
    return new Set(matches.map(dirname)).size === 1 ? matches : [];
  };
  return new Map(
    paths.map((path) => {
      const read = READERS.find(([extension]) => extension.test(path))?.[1];
      return [path, [...new Set(read?.(files.text(path), dirname(path)))].flatMap(resolve)];
    }),
  );
}

/** Without its extension. */
export function stem(path: string): string {
  return path.slice(0, path.length - extname(basename(path)).length);
}

/** What a JavaScript or TypeScript file imports, as it is written. */
export function specifiersIn(text: string): string[] {
  return found(text, /\b(?:from|import|require)[ (]+['"]([^'"\n]+)/g);
}

function script(text: string, dir: string): string[] {
  // By custom, `@/` and `~/` stand for the folder of the sources.
  return specifiersIn(text).flatMap((name) =>
    name.startsWith('.') ? pathFrom(dir, name) : /^[@~]\//.test(name) ? name.slice(1) : [],
  );
}

function python(text: string, dir: string): string[] {
  const froms = [...text.matchAll(/^[ \t]*from (\.*)([\w.]*) import (\([^()]*|.*)/gm)].flatMap(
    ([, dots = '', module = '', names = '']) => {
      const from = pathFrom(dots ? dir : '/', '../'.repeat(Math.max(0, dots.length - 1)), module.replaceAll('.', '/'));
      return [from, ...found(names, /(\w+)/g).map((name) => pathFrom(from, name))];
    },
  );
  return [...froms, ...found(text, /^[ \t]*import ([\w.]+)/gm).map((name) => `/${name.replaceAll('.', '/')}`)];
}

function rust(text: string, dir: string): string[] {
  const root = dir.replace(/(^|\/)(src|tests)(\/.*)?$/, '$1src');
  const uses = found(text, /\buse (?!std|core|alloc)\w+::([^;]{1,500});/g).flatMap((list) =>
    found(list, /\b([a-z]\w*)/g),
  );
  return [...uses, ...found(text, /\bcrate::(\w+)/g)].map((name) => pathFrom(root, name));
}

/** A class of the same package is used with no import. */
function jvm(text: string, dir: string): string[] {
  const code = text.replace(/^\s*(\/\/|\/?\*).*/gm, '');
  return [
    ...found(code, /^import (?:static )?([a-z\d_.]+[A-Z]\w*)/gm).map((name) => `/${name.replaceAll('.', '/')}`),
    ...found(code, /\b([A-Z]\w+)/g).map((name) => pathFrom(dir.replace(/(^|\/)src\/test\//, '$1src/main/'), name)),
  ];
}

function found(text: string, pattern: RegExp): string[] {
  return [...text.matchAll(pattern)].map(([, group = '']) => group);
}
