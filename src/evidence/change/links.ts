import type { PathChange, Repository } from '../../workspace/workspace.js';
import { listBlobs, scanBlobs } from './blobs.js';

const LINK = '120000';
/** Where the system gives up too. A loop leads nowhere. */
const MAX_HOPS = 40;

/** Targets by path. */
type Links = Map<string, string>;

/** Links that the change adds or alters and that escape, and old ones that escape only because of it. */
export async function escapingLinks(
  repository: Repository,
  base: string,
  commit: string,
  changes: readonly PathChange[],
): Promise<string[]> {
  if (!changes.some(({ oldMode, newMode }) => oldMode === LINK || newMode === LINK)) return [];
  const [before, after] = await Promise.all([linksOf(repository, base), linksOf(repository, commit)]);
  const old = escaping(before);
  return [...escaping(after)].filter((path) => !old.has(path) || before.get(path) !== after.get(path));
}

async function linksOf(repository: Repository, commit: string): Promise<Links> {
  const links: Links = new Map();
  await scanBlobs(repository, await listBlobs(repository, commit, ({ mode }) => mode === LINK), ({ path, text }) => {
    if (!links.has(path)) links.set(path, Buffer.from(text.slice(0, 4096), 'latin1').toString());
  });
  return links;
}

/** A link must stay inside both where letter case counts and where, as on macOS, it does not. */
function escaping(links: Links): Set<string> {
  const fold = (path: string): string => path.normalize().toLowerCase();
  const folded: Links = new Map([...links].map(([path, target]) => [fold(path), fold(target)]));
  return new Set([...links.keys()].filter((path) => escapes(path, links) || escapes(fold(path), folded)));
}

/** Walks the path as the system would: `..` after a link is the parent of that link's target. */
function escapes(path: string, links: Links): boolean {
  const ahead = path.split('/');
  const here: string[] = [];
  let hops = 0;
  for (let name = ahead.shift(); name !== undefined && hops <= MAX_HOPS; name = ahead.shift()) {
    if (name === '' || name === '.') continue;
    if (name === '.git' || (name === '..' && here.length === 0)) return true;
    const target = links.get([...here, name].join('/'));
    if (name === '..') here.pop();
    else if (target === undefined) here.push(name);
    else if (target.startsWith('/')) return true;
    else {
      hops++;
      ahead.unshift(...target.split('/'));
    }
  }
  return false;
}
