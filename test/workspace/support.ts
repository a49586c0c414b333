import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { delimiter, join, resolve } from 'node:path';
import { onTestFinished, vi } from 'vitest';
import { createSupervisor } from '../../src/system/supervisor.js';
import { createWorktrees } from '../../src/workspace/pool.js';
import { openRepository } from '../../src/workspace/repository.js';
import { checkoutGuard } from '../support/repository.js';
import { scratch } from '../support/scratch.js';

/** Keeps the machine's git settings and caches out of a test. Returns an environment in which nothing is fetched. */
export function isolate() {
  const home = scratch();
  vi.stubEnv('TROUPE_CACHE_DIR', join(home, 'the cache'));
  vi.stubEnv('GIT_CONFIG_GLOBAL', '/dev/null');
  vi.stubEnv('GIT_CONFIG_NOSYSTEM', '1');
  for (const who of ['AUTHOR', 'COMMITTER']) {
    for (const what of ['NAME', 'EMAIL']) vi.stubEnv(`GIT_${who}_${what}`, undefined);
  }
  onTestFinished(() => void vi.unstubAllEnvs());
  return {
    PATH: [resolve('node_modules/.bin'), process.env.PATH].join(delimiter),
    HOME: home,
    npm_config_offline: 'true',
    npm_config_update_notifier: 'false',
    PIP_NO_INDEX: '1',
  };
}

/** The checkout must stay as it is until the test ends, but for what it passes to `allow`. */
export async function openPool(dir: string, env: Record<string, string | undefined> = isolate()) {
  const repository = await openRepository(dir);
  const { assert, allow } = checkoutGuard(repository.root);
  onTestFinished(assert);
  const stateDir = join(repository.commonDir, 'troupe');
  const supervisor = createSupervisor(join(stateDir, 'processes'));
  onTestFinished(() => supervisor.close());
  const worktrees = createWorktrees({ repository, supervisor, stateDir, env });
  const log = join(scratch(), 'log');
  const lease = async ({ settings = {}, ...request } = {}) =>
    worktrees.lease({
      base: await repository.resolve('HEAD'),
      settings: { copy: [], ...settings },
      log,
      signal: new AbortController().signal,
      ...request,
    });
  /** The paths in which a worktree's record differs from HEAD. */
  const changed = async (worktree) =>
    (await repository.changes('HEAD', await worktree.record())).map(({ path }) => path);
  const commit = async (worktree) => repository.commit(await worktree.record(), ['HEAD'], 'Work');
  const run = (worktree, command: string) => shell(worktree.dir, command, { ...env, ...worktree.env });
  return { repository, worktrees, lease, changed, commit, run, log, allow };
}

/** The output of a command that must succeed. */
export function shell(cwd: string, command: string, env) {
  const result = spawnSync(command, { cwd, env, shell: true, encoding: 'utf8' });
  if (result.status !== 0) throw new Error(`${command} failed:\n${result.stdout}${result.stderr}`);
  return result.stdout.trim();
}

export function read(...path: string[]) {
  return readFileSync(join(...path), 'utf8');
}
