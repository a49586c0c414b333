// The force-pushes that a run has gone on from. Its head may be a person's own commit, so no trailer can tell of them.
import type { Repository } from './workspace.js';

export interface Rewrite {
  /** What was pushed, and the commit of the base that this stands on. */
  commit: string;
  footing: string;
  /** What it replaced on the published branch, and the commit of the base that this stood on. */
  replaced: string;
  oldFooting: string;
  /** The run's head until then. */
  before: string;
}

const MARK = 'Troupe-Rewrite: ';

/** Oldest first. `base` is the run's. */
export async function readRewrites(repository: Repository, run: string, base: string): Promise<Rewrite[]> {
  const last = await repository.readRef(refOf(run));
  return (last ? await repository.log(base, last, MARK) : []).flatMap(({ message }) => {
    if (!message.startsWith(MARK)) return [];
    const [, commit = '', footing = '', replaced = '', oldFooting = '', before = ''] = message.trim().split(' ');
    return { commit, footing, replaced, oldFooting, before };
  });
}

/** The record keeps the old commits, which say who wrote what. It is on no branch, so it is never pushed. */
export async function noteRewrite(repository: Repository, run: string, rewrite: Rewrite): Promise<void> {
  const { commit, footing, replaced, oldFooting, before } = rewrite;
  const last = await repository.readRef(refOf(run));
  const parents = [...new Set([...(last ? [last] : []), before, commit])];
  const message = MARK + [commit, footing, replaced, oldFooting, before].join(' ');
  await repository.writeRef(refOf(run), await repository.commit(await repository.treeOf(commit), parents, message));
}

function refOf(run: string): string {
  return `refs/troupe/${run}/@rewrites`;
}
