import { isUtf8 } from 'node:buffer';
import { mkdir, readFile, rm, stat, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { codeOf, TroupeError } from '../../../common/errors.js';

const MB = 1024 * 1024;
const LARGEST_FILE_BYTES = MB;
/** Of an image, or of a folder's files together. */
const LARGEST_BYTES = 8 * MB;

/** Gives a leaf its own copy of the user's file or folder. Resolves with the text of a text file. */
export async function copyItem(
  source: string,
  dir: string,
  name: string,
  isImage: boolean,
): Promise<string | undefined> {
  const entry = await stat(source).catch((error: unknown) => {
    if (codeOf(error) !== 'ENOENT' && codeOf(error) !== 'ENOTDIR') throw error;
    const advice = /^".*\\.*"$/.test(name)
      ? 'If git quoted this name, give git -z.'
      : 'If it is meant as text and not as a file, pass --text.';
    throw new TroupeError('bad-item', `${name} is missing. ${advice}`);
  });
  if (entry.isDirectory()) return copyFolder(source, dir, name).then(() => undefined);
  if (!entry.isFile()) throw new TroupeError('bad-item', `${name} is neither a file nor a folder.`);
  requireSmall(name, entry.size, isImage ? LARGEST_BYTES : LARGEST_FILE_BYTES);
  const bytes = await readFile(source);
  if (!isImage && (bytes.includes(0) || !isUtf8(bytes)))
    throw new TroupeError('bad-item', `${name} is binary, or text that is not saved as UTF-8.`);
  await place(join(dir, name), bytes);
  return isImage ? undefined : new TextDecoder().decode(bytes).replaceAll('\r\n', '\n');
}

async function copyFolder(source: string, dir: string, name: string): Promise<void> {
  const { glob } = await import('tinyglobby');
  const files = await glob('**', { cwd: source, ignore: ['**/node_modules'], followSymbolicLinks: false });
  let total = 0;
  await mkdir(join(dir, name), { recursive: true });
  for (const file of files) {
    total += (await stat(join(source, file))).size;
    requireSmall(name, total, LARGEST_BYTES);
    await place(join(dir, name, file), await readFile(join(source, file)));
  }
}

async function place(file: string, bytes: Buffer): Promise<void> {
  await mkdir(dirname(file), { recursive: true });
  // In a worktree a link may stand there, which a write would follow.
  await rm(file, { force: true });
  await writeFile(file, bytes);
}

function requireSmall(name: string, bytes: number, limit: number): void {
  if (bytes > limit) throw new TroupeError('bad-item', `${name} is too large: the limit is ${limit / MB} MB.`);
}
