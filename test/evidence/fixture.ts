import { rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { createSupervisor } from '../../src/system/supervisor.js';
import { openRepository } from '../../src/workspace/repository.js';
import { commitAll, git, makeRepository } from '../support/repository.js';
import { scratch, writeFiles } from '../support/scratch.js';

/** A repository with two commits. In `edits`, null deletes a file and `{ link }` makes a symbolic link. */
export async function makeChange(files, edits = {}) {
  const dir = makeRepository();
  const base = commitEdits(dir, files);
  const commit = commitEdits(dir, edits);
  return { dir, repository: await openRepository(dir), base, commit };
}

export function commitEdits(dir, edits) {
  for (const [path, edit] of Object.entries(edits)) {
    const isLink = typeof edit?.link === 'string';
    if (isLink) writeFiles(dir, { [path]: '' });
    rmSync(join(dir, path), { force: true });
    if (isLink) symlinkSync(edit.link, join(dir, path));
    else if (edit !== null) writeFiles(dir, { [path]: edit });
  }
  return commitAll(dir);
}

/** The change as something to check. The scratch repository's own folder serves as the worktree. */
export async function makeSubject(files, edits = {}, overrides = {}) {
  const { dir, repository, base, commit } = await makeChange(files, edits);
  const state = scratch();
  const supervisor = createSupervisor(join(state, 'ledger'));
  onTestFinished(() => supervisor.close());
  return {
    repository,
    base,
    commit,
    tree: await repository.treeOf(commit),
    outputs: [],
    async checkout(wanted) {
      git(dir, 'checkout', '--quiet', '--force', '--detach', wanted);
      const tree = await repository.treeOf(wanted);
      const env = { PATH: process.env.PATH, HOME: state, STATE: state };
      return { dir, env, tree, given: {}, recordTracked: async () => tree };
    },
    supervisor,
    inTurn: async (_command, _exclusive, run) => ({ result: await run(), wasCrowded: false }),
    log: join(state, 'log'),
    timeoutMs: 60_000,
    signal: new AbortController().signal,
    ...overrides,
  };
}
