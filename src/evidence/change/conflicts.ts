import type { Repository } from '../../workspace/workspace.js';
import { listBlobs, scanBlobs } from './blobs.js';

// `=======` alone is left out: it also underlines headings.
const MARKER = /^(<{7}|>{7}|\|{7})( |$)/m;

export async function unresolvedConflicts(
  repository: Repository,
  commit: string,
  conflicted: readonly string[],
): Promise<string[]> {
  if (conflicted.length === 0) return [];
  const paths = new Set(conflicted);
  const marked = new Set<string>();
  await scanBlobs(repository, await listBlobs(repository, commit, ({ path }) => paths.has(path)), ({ path, text }) => {
    if (MARKER.test(text)) marked.add(path);
  });
  return [...marked];
}
