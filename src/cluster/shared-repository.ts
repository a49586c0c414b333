import { z } from 'zod';
import type { Store } from '../bus/store.js';
import { digest } from '../common/slug.js';
import type { Worktrees } from '../workspace/lease.js';
import type { Repository } from '../workspace/workspace.js';
import type { Commits } from './commits.js';

const refSchema = z.object({ commit: z.string() });

/**
 * A clone that behaves as if every host of the team worked in it. A commit that is made or named here is sent, one
 * that is used here is fetched first, and Troupe's own refs are the team's. So no job needs to know of other hosts.
 */
export function sharedRepository(local: Repository, commits: Commits, store: Store): Repository {
  const keyOf = (ref: string): string => `ref.${digest(ref, 32)}`;
  const using = async <T>(revisions: readonly string[], use: () => Promise<T>): Promise<T> => {
    await Promise.all(revisions.map((revision) => commits.receive(revision)));
    return use();
  };
  const writeRef: Repository['writeRef'] = (ref, commit) =>
    using([commit], async () => {
      await local.writeRef(ref, commit);
      await store.put(keyOf(ref), { commit });
    });

  return {
    ...local,
    treeOf: (commit) => using([commit], () => local.treeOf(commit)),
    isAncestor: (a, b) => using([a, b], () => local.isAncestor(a, b)),
    mergeBase: (a, b) => using([a, b], () => local.mergeBase(a, b)),
    history: (from, to, path) => using([from, to], () => local.history(from, to, path)),
    log: (from, to, mentioning) => using([from, to], () => local.log(from, to, mentioning)),
    listFiles: (treeish) => using([treeish], () => local.listFiles(treeish)),
    readFile: (treeish, path) => using([treeish], () => local.readFile(treeish, path)),
    hashFile: (treeish, path) => using([treeish], () => local.hashFile(treeish, path)),
    changes: (from, to) => using([from, to], () => local.changes(from, to)),
    patch: (from, to, maxBytes) => using([from, to], () => local.patch(from, to, maxBytes)),
    pathsOf: (ids) => using(ids, () => local.pathsOf(ids)),
    compare: (span) => using([span.from, span.to], () => local.compare(span)),
    join: (spans) =>
      using(
        spans.flatMap(({ from, to }) => [from, to]),
        () => local.join(spans),
      ),
    combine: (ours, theirs) => using([ours, theirs], () => local.combine(ours, theirs)),
    replacePaths: (into, from, paths) => using([into, from], () => local.replacePaths(into, from, paths)),
    fastForward: (commit, options) => using([commit], () => local.fastForward(commit, options)),
    writeRef,
    async resolve(revision) {
      const commit = await local.resolve(revision);
      await commits.sendHistory(commit);
      return commit;
    },
    async commit(tree, parents, message) {
      const commit = await using(parents, () => local.commit(tree, parents, message));
      await commits.sendNew(commit, parents);
      return commit;
    },
    async readRef(ref) {
      const commit = isBranch(ref) ? undefined : (await store.confirm(keyOf(ref), refSchema)).value?.commit;
      return commit ? using([commit], async () => commit) : local.readRef(ref);
    },
    // The queue's record is what counts. A run's branch follows that in the one clone that shows it.
    async moveRef(ref, _from, to) {
      if (!isBranch(ref)) await writeRef(ref, to);
      return { moved: true };
    },
  };
}

export function sharedWorktrees(local: Worktrees, commits: Commits): Worktrees {
  return {
    salvage: (only) => local.salvage(only),
    clean: () => local.clean(),
    async lease(request) {
      const { base, files = '', cleanSince = '' } = request;
      await Promise.all([base, files, cleanSince].map((revision) => commits.receive(revision)));
      return local.lease(request);
    },
  };
}

function isBranch(ref: string): boolean {
  return ref.startsWith('refs/heads/');
}
