import { statSync } from 'node:fs';
import { basename, isAbsolute, relative, resolve, sep } from 'node:path';
import { glob, isDynamicPattern } from 'tinyglobby';
import { TroupeError } from '../../common/errors.js';
import { limits } from '../../common/limits.js';
import { digest } from '../../common/slug.js';
import type { Item } from '../../machines/map/decompose.js';

export interface Whereabouts {
  /** The team's root, and the folder in which typed paths start. */
  root: string;
  cwd: string;
  /** No item is a file, whatever it looks like. */
  text?: boolean;
}

const IMAGE = /\.(png|jpe?g|gif|webp)$/i;
const PATH_LIKE = /\/|\.[a-z][a-z\d]{0,7}$/i;
const LONGEST_ID = 300;

/** What was typed as items, in order and each once. A file that is missing is still an item, and fails as one. */
export async function readItems(instruction: string, typed: readonly string[], where: Whereabouts): Promise<Item[]> {
  const words: string[] = [];
  for (const word of typed) for (const each of await expand(word, where)) words.push(each);
  if (words.length >= limits.tasks)
    throw new TroupeError(
      'too-many-items',
      `There are ${words.length} items, and a map takes fewer than ${limits.tasks}.`,
    );
  const hasFiles = !where.text && words.some((word) => sizeOf(word, where) !== undefined);
  const items = new Map<string, Item>();
  for (const word of words) {
    const item = isFile(word, hasFiles, where) ? fileItem(instruction, word, where) : textItem(instruction, word);
    const key = item.file?.path ?? item.id;
    if (!items.has(key)) items.set(key, item);
  }
  return [...items.values()];
}

async function expand(word: string, where: Whereabouts): Promise<string[]> {
  const isPattern =
    !where.text && !/\s|:\/\//.test(word) && isDynamicPattern(word) && sizeOf(word, where) === undefined;
  if (!isPattern) return [word];
  const ignore = word.includes('node_modules') ? [] : ['**/node_modules'];
  const found = await glob(word, { cwd: where.cwd, absolute: isAbsolute(word), expandDirectories: false, ignore });
  return found.length > 0 ? found.sort(new Intl.Collator('en', { numeric: true }).compare) : [word];
}

function isFile(word: string, amongFiles: boolean, where: Whereabouts): boolean {
  if (where.text || word.includes('://')) return false;
  return sizeOf(word, where) !== undefined || (PATH_LIKE.test(word) && (amongFiles || !/\s/.test(word)));
}

function fileItem(instruction: string, word: string, where: Whereabouts): Item {
  const source = resolve(where.cwd, word);
  const path = relative(where.root, source);
  const isElsewhere = path === '' || /^\.(\.|git)$/i.test(path.split(sep)[0] ?? '');
  const name = isElsewhere ? basename(source) : path;
  return {
    id: word,
    description: fill(instruction, name),
    bytes: sizeOf(word, where) ?? 0,
    file: { path, name },
    isImage: IMAGE.test(word),
  };
}

function textItem(instruction: string, text: string): Item {
  const id = text.length > LONGEST_ID ? `${text.slice(0, 60)}… ${digest(text, 8)}` : text;
  return { id, description: fill(instruction, text) };
}

function fill(instruction: string, item: string): string {
  return instruction.includes('{}') ? instruction.split('{}').join(item) : `${instruction}\n\nThe item: ${item}`;
}

function sizeOf(word: string, { cwd }: Whereabouts): number | undefined {
  try {
    return statSync(resolve(cwd, word)).size;
  } catch {
    // Text of any length and with any character is tried as a path.
    return undefined;
  }
}
