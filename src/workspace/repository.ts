import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { TroupeError } from '../common/errors.js';
import { printable } from '../common/printable.js';
import { Recent } from '../common/recent.js';
import { matchesAny } from '../contract/paths/boundary.js';
import { hasCommit, readBundle, writeBundle } from './bundles.js';
import { INSTALLED } from './checkout.js';
import { combine } from './combine.js';
import { Committer, readLog } from './commits.js';
import { compare, diffObjects, joinSpans, pathsOf, readObject } from './compare.js';
import { fastForward, mendCheckout } from './fast-forward.js';
import { Git, operand } from './git.js';
import { locateRepository, requireRecentGit } from './locate.js';
import { moveRef, readRef, writeRef } from './refs.js';
import { hashBlob, isObjectId, listChanges, listEntries, readBlob, replacePaths, unifiedDiff } from './trees.js';
import type { Repository } from './workspace.js';

export async function openRepository(dir: string): Promise<Repository> {
  const [location] = await Promise.all([locateRepository(dir), requireRecentGit()]);
  if (!location) {
    const message = `${dir} is not in a git repository. Go to your project, or run \`git init\` and make a first commit.`;
    throw new TroupeError('no-repository', printable(message));
  }
  const git = new Git(location.root);
  // Every piece of evidence names its tree, and asking git costs a process.
  const trees = new Recent<string>(1000);
  const committer = new Committer(git);
  const repository: Repository = {
    ...location,
    resolve: (revision) => resolve(git, revision),
    currentBranch: async () => (await git.text(['branch', '--show-current'])) || null,
    underWay: () => underWay(git),
    uncommitted: () => uncommitted(git),
    treeOf: (commit) => (isObjectId(commit) ? trees.get(commit, () => treeOf(git, commit)) : treeOf(git, commit)),
    isAncestor: (ancestor, commit) => isAncestor(git, ancestor, commit),
    mergeBase: (a, b) => mergeBase(git, a, b),
    history: async (from, to, path) =>
      (
        await git.text([
          'rev-list',
          '--first-parent',
          '--reverse',
          operand(to),
          `^${from}`,
          '--',
          ...(path ? [path] : []),
        ])
      )
        .split('\n')
        .filter(Boolean),
    log: (from, to, mentioning) => readLog(git, from, to, mentioning),
    listFiles: async (treeish) => (await listEntries(git, treeish)).map((entry) => entry.path),
    readFile: (treeish, path) => readBlob(git, treeish, path),
    hashFile: (treeish, path) => hashBlob(git, treeish, path),
    changes: (from, to) => listChanges(git, from, to),
    patch: (from, to, maxBytes) => unifiedDiff(git, from, to, maxBytes),
    pathsOf: (commits) => pathsOf(git, commits),
    compare: (span) => compare(git, span),
    join: (spans) => joinSpans(repository, spans),
    readObject: (id, maxBytes) => readObject(git, id, maxBytes),
    diffObjects: (blobs, maxBytes) => diffObjects(git, blobs, maxBytes),
    combine: (ours, theirs) => combine(git, ours, theirs),
    replacePaths: (treeish, source, paths) => replacePaths(git, treeish, source, paths),
    async commit(tree, parents, message) {
      const commit = await committer.commit(tree, parents, message, false);
      if (isObjectId(tree)) trees.set(commit, Promise.resolve(tree));
      return commit;
    },
    signsCommits: () => committer.signs(),
    commitForUser: (tree, parent, message, sign) => committer.commit(tree, [parent], message, sign),
    readRef: async (ref) => (await readRef(git, ref)).commit,
    writeRef: (ref, commit) => writeRef(git, ref, commit),
    moveRef: (ref, from, to) => moveRef(git, ref, from, to),
    fastForward: (commit, options = {}) => fastForward(location.root, commit, options),
    mendCheckout: () => mendCheckout(location.root),
    has: (commit) => hasCommit(git, commit),
    bundle: (commit, knownBases, file) => writeBundle(git, commit, knownBases, file),
    unbundle: (file) => readBundle(git, file),
  };
  return repository;
}

async function resolve(git: Git, revision: string): Promise<string> {
  const result = await git.attempt(['rev-parse', '--verify', '--quiet', `${operand(revision)}^{commit}`]);
  const commit = result.stdout.toString().trim();
  if (result.ok && /^[0-9a-f]+$/.test(commit)) return commit;
  if (revision === 'HEAD') {
    throw new TroupeError(
      'no-commit',
      'This branch has no commit yet, and workers start from one. Make a first commit.',
    );
  }
  throw new TroupeError('bad-revision', printable(`"${revision}" names no commit here. Give a branch, tag or SHA.`));
}

async function treeOf(git: Git, commit: string): Promise<string> {
  return git.text(['rev-parse', '--verify', `${operand(commit)}^{tree}`]);
}

async function underWay(git: Git): ReturnType<Repository['underWay']> {
  const gitDir = await git.text(['rev-parse', '--absolute-git-dir']);
  const has = (name: string): boolean => existsSync(join(gitDir, name));
  if (has('rebase-apply/applying')) return 'am';
  if (has('rebase-merge') || has('rebase-apply')) return 'rebase';
  return has('BISECT_LOG') ? 'bisect' : undefined;
}

async function uncommitted(git: Git): Promise<string[]> {
  const records = await git.records(['status', '--porcelain', '-z', '--no-renames', '--untracked-files=all']);
  const installed = INSTALLED.map((name) => `**/${name}/**`);
  const venvs = records.flatMap((record) => /^(\?\? .+\/)pyvenv\.cfg$/.exec(record)?.[1] ?? []);
  const isInstalled = (record: string): boolean =>
    record.startsWith('??') &&
    (venvs.some((venv) => record.startsWith(venv)) || matchesAny(installed, record.slice(3)));
  const paths = records.filter((record) => !isInstalled(record)).map((record) => record.slice(3));
  return [...new Set(paths)].filter((path) => !path.startsWith('.task-manifest/'));
}

async function isAncestor(git: Git, ancestor: string, commit: string): Promise<boolean> {
  const result = await git.attempt(['merge-base', '--is-ancestor', operand(ancestor), operand(commit)]);
  if (!result.ok && result.exitCode !== 1) throw git.failure('merge-base', result);
  return result.ok;
}

async function mergeBase(git: Git, a: string, b: string): Promise<string> {
  const result = await git.attempt(['merge-base', operand(a), operand(b)]);
  if (result.ok) return result.stdout.toString().trim();
  if (result.exitCode !== 1) throw git.failure('merge-base', result);
  throw new TroupeError(
    'unrelated',
    `${a} and ${b} share no history. In a shallow clone, run \`git fetch --unshallow\`.`,
  );
}
