import { closeSync, createReadStream, openSync, writeFileSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { TroupeError } from '../common/errors.js';
import { type Git, operand } from './git.js';

/**
 * A bundle is the commit's SHA, padded to this length, then a thin pack. Git's own format would need a ref on
 * the sending side, and refs to the bases on the receiving side.
 */
const HEADER_BYTES = 64;

export async function hasCommit(git: Git, commit: string): Promise<boolean> {
  return (
    await git.attempt(['rev-list', '--quiet', '--objects', `${operand(commit)}^{commit}`, '--not', '--all', '--'])
  ).ok;
}

export async function writeBundle(
  git: Git,
  commit: string,
  knownBases: readonly string[],
  file: string,
): Promise<void> {
  const found = await git.text(['cat-file', '--batch-check=%(objectname)'], { input: lines(knownBases.map(operand)) });
  const bases = found.split('\n').filter((line) => /^[0-9a-f]+$/.test(line));
  const descriptor = openSync(file, 'w');
  try {
    writeFileSync(descriptor, commit.padEnd(HEADER_BYTES));
    await git.bytes(['pack-objects', '--quiet', '--revs', '--thin', '--delta-base-offset', '--stdout'], {
      input: lines([operand(commit), ...bases.map((base) => `^${base}`)]),
      onData(chunk) {
        writeFileSync(descriptor, chunk);
        return true;
      },
    });
  } finally {
    closeSync(descriptor);
  }
}

export async function readBundle(git: Git, file: string): Promise<void> {
  const commit = (await text(createReadStream(file, { end: HEADER_BYTES - 1 }))).trim();
  const input = createReadStream(file, { start: HEADER_BYTES });
  const result = await git.attempt(['index-pack', '--stdin', '--fix-thin'], { input }).finally(() => input.destroy());
  if (result.ok && (await hasCommit(git, commit))) return;
  throw new TroupeError(
    'bad-bundle',
    `The bundle ${file} is damaged, or builds on commits that this repository lacks. Fetch the run's base commit here.`,
  );
}

function lines(items: readonly string[]): string {
  return items.map((item) => `${item}\n`).join('');
}
