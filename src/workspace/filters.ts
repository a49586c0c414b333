import { mkdtemp } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { removeTree } from './files.js';
import { type Git, OWN_INDEX, operand } from './git.js';

/**
 * Throws if a filter, such as LFS, cannot make one of the files in which `commit` differs from HEAD. Git itself would
 * stop at that file, and leave those before it changed.
 */
export async function tryFilters(git: Git, commit: string): Promise<void> {
  const dir = await mkdtemp(join(tmpdir(), 'troupe-filters-'));
  const options = { env: { GIT_INDEX_FILE: join(dir, 'index') }, config: OWN_INDEX };
  try {
    await git.bytes(['read-tree', operand(commit)], options);
    const input = await git.bytes(['diff-tree', '-r', '-z', '--name-only', '--diff-filter=d', 'HEAD', commit]);
    // A byte in each character, since a file's name need not be UTF-8.
    const found = await git.bytes(['check-attr', '--cached', '-z', '--stdin', 'filter'], { ...options, input });
    const filtered = [...found.toString('latin1').matchAll(/([^\0]+\0)filter\0([^\0]*)\0/g)].flatMap(
      ([, name, filter]) => (filter === 'unspecified' ? [] : name),
    );
    const write = ['checkout-index', `--prefix=${dir}/files/`, '-z', '--stdin'];
    if (filtered.length > 0) await git.bytes(write, { ...options, input: Buffer.from(filtered.join(''), 'latin1') });
  } finally {
    await removeTree(dir);
  }
}
