import { mkdir, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { digest } from '../../common/slug.js';
import { scratchDir } from '../../system/cache.js';

/** Lends an empty folder. It is named for `id`, so that what a crash left goes when the work is taken up again. */
export async function withEmptyFolder<T>(id: string, use: (dir: string) => Promise<T>): Promise<T> {
  const dir = join(scratchDir(), digest(`folder ${id}`, 16));
  const remove = (): Promise<void> => rm(dir, { recursive: true, force: true });
  await remove();
  try {
    // The least that git takes for a repository. Agents search with git, which must not find one further up.
    for (const name of ['objects', 'refs']) await mkdir(join(dir, '.git', name), { recursive: true, mode: 0o700 });
    await writeFile(join(dir, '.git', 'HEAD'), 'ref: refs/heads/main\n');
    return await use(dir);
  } finally {
    await remove();
  }
}
