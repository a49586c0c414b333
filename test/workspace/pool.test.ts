import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, existsSync, readdirSync, renameSync, rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { buildSync } from 'esbuild';
import { expect, onTestFinished, test, vi } from 'vitest';
import { commitAll, git, makeRepository } from '../support/repository.js';
import { scratch, writeFiles } from '../support/scratch.js';
import { isolate, openPool, read } from './support.js';

const FILES = { 'a.txt': 'a\n', 'src/b.txt': 'b\n', '.gitignore': 'dist/\n.env\n' };

/** Another process, which holds `count` leases until it is killed. */
async function holder(root: string, count: number) {
  const outfile = join(scratch(), 'holder.cjs');
  const contents = `
    import { createSupervisor } from './src/system/supervisor.js';
    import { createWorktrees } from './src/workspace/pool.js';
    import { openRepository } from './src/workspace/repository.js';
    openRepository(process.argv[2]).then(async (repository) => {
      const stateDir = repository.commonDir + '/troupe';
      const pool = createWorktrees({ repository, supervisor: createSupervisor(stateDir + '/processes'), stateDir, env: {} });
      const request = { base: await repository.resolve('HEAD'), saveAs: 'refs/troupe/saved', settings: { copy: [] }, signal: new AbortController().signal };
      const leases = await Promise.all(Array.from({ length: ${count} }, () => pool.lease(request)));
      console.log(JSON.stringify(leases.map((lease) => lease.dir)));
      process.stdin.resume();
    });`;
  buildSync({ stdin: { contents, resolveDir: resolve() }, outfile, bundle: true, platform: 'node', logLevel: 'error' });
  const child = spawn(process.execPath, [outfile, root], { stdio: ['pipe', 'pipe', 'inherit'] });
  const closed = once(child, 'close');
  const kill = async () => {
    child.kill('SIGKILL');
    await closed;
  };
  onTestFinished(kill);
  const [line] = await Promise.race([once(child.stdout, 'data'), closed]);
  return { dirs: JSON.parse(line), kill };
}

test('a worktree is reused, and nothing of one lease reaches the next', async () => {
  const root = makeRepository(FILES);
  const outside = scratch({ 'keep.txt': 'keep' });
  const { lease, run, changed } = await openPool(root);
  const first = await lease();
  run(first, `echo x > a.txt; mkdir -p dist/ro; touch dist/ro/f; chmod 555 dist/ro; ln -s '${outside}' link`);
  run(first, 'git init -q src; git config alias.x y; git branch left; touch .git/index.lock "$(printf "\\377")"');
  await first.release();

  const second = await lease();
  expect(second.dir).toBe(first.dir);
  expect(readdirSync(second.dir).sort()).toEqual(['.git', '.gitignore', 'a.txt', 'src']);
  expect(readdirSync(join(second.dir, 'src'))).toEqual(['b.txt']);
  expect(run(second, 'git status --porcelain; git branch --list left; git config alias.x; git add -A')).toBe('');
  expect(await changed(second)).toEqual([]);
  expect(read(outside, 'keep.txt')).toBe('keep');
  await expect(first.record()).rejects.toThrow('after its release');
});

test('twelve leases at once, from three processes, get twelve worktrees', async () => {
  const root = makeRepository(FILES);
  const { lease } = await openPool(root);
  const [one, two, ...own] = await Promise.all([holder(root, 4), holder(root, 4), lease(), lease(), lease(), lease()]);
  const dirs = [...one.dirs, ...two.dirs, ...own.map(({ dir }) => dir)];
  expect(new Set(dirs).size).toBe(12);
  for (const dir of dirs) expect(read(dir, 'a.txt')).toBe('a\n');
});

test.for(['salvage', 'lease', 'clean'])(
  "%s saves a dead process's work, also after the repository moved",
  async (way) => {
    const env = isolate();
    const before = makeRepository(FILES);
    const { dirs, kill } = await holder(before, 1);
    writeFiles(dirs[0], { 'a.txt': 'edited\n', 'new.txt': 'new\n' });
    const unmoved = await openPool(before, env);
    expect(await unmoved.worktrees.clean()).toMatchObject({ removed: 0, saved: [] });
    await kill();
    const root = join(scratch(), 'moved');
    await unmoved.allow(() => renameSync(before, root));

    const { worktrees, lease } = await openPool(root, env);
    if (way === 'salvage') expect(await worktrees.salvage()).toEqual(['refs/troupe/saved']);
    if (way === 'clean') expect(await worktrees.clean()).toMatchObject({ removed: 1, saved: ['refs/troupe/saved'] });
    if (way === 'lease') expect((await lease()).dir).toBe(dirs[0]);
    expect(git(root, 'diff', '--name-only', 'HEAD', 'refs/troupe/saved')).toBe('a.txt\nnew.txt');
    expect(git(root, 'rev-parse', 'refs/troupe/saved^')).toBe(git(root, 'rev-parse', 'HEAD'));
    expect(await worktrees.salvage()).toEqual([]);
  },
);

test('a copy of a repository gets its own pool, which clean removes once the copy is gone', async () => {
  const env = isolate();
  const root = makeRepository(FILES);
  const outside = scratch({ 'keep.txt': 'keep' });
  const original = await openPool(root, env);
  const first = await original.lease();
  original.run(first, `ln -s '${outside}' link; chmod 0 src`);
  await first.release();
  const copy = scratch();
  cpSync(root, copy, { recursive: true });
  const copied = await openPool(copy, env);
  const second = await copied.lease();
  await second.release();
  expect(second.dir).not.toBe(first.dir);

  const cleaned = await original.worktrees.clean();
  expect(cleaned.removed).toBe(1);
  expect(cleaned.freedBytes).toBeGreaterThan(0);
  expect([first.dir, second.dir, join(outside, 'keep.txt')].map(existsSync)).toEqual([false, true, true]);
  await copied.allow(() => rmSync(copy, { recursive: true }));
  expect((await original.worktrees.clean()).removed).toBe(1);
  expect(existsSync(second.dir)).toBe(false);
});

test('a worktree that cannot be made fails with the cause', async () => {
  const root = makeRepository(FILES);
  const { lease } = await openPool(root);
  vi.stubEnv('TROUPE_CACHE_DIR', join(scratch({ file: '' }), 'file'));
  await expect(lease()).rejects.toMatchObject({ code: 'no-worktree', message: expect.stringContaining('ENOTDIR') });
  vi.stubEnv('TROUPE_CACHE_DIR', join(root, 'cache'));
  await expect(lease()).rejects.toThrow('inside your checkout');
});

test('a failed lease frees its worktree', async () => {
  const root = makeRepository(FILES);
  const { lease, worktrees, allow } = await openPool(root);
  await expect(lease({ settings: { setup: 'echo no luck; exit 3' } })).rejects.toThrow(/exit code 3.*\nno luck/);
  await expect(lease({ base: 'f'.repeat(40) })).rejects.toMatchObject({ name: 'TroupeError' });
  await (await lease({ base: await allow(() => commitAll(root)) })).release();
  expect((await worktrees.clean()).removed).toBe(1);
});

test('a lease of the files alone copies and runs nothing, and spares what was set up before', async () => {
  const root = makeRepository(FILES);
  const outside = scratch();
  writeFiles(root, { '.env': 'secret' });
  const { lease, changed } = await openPool(root);
  const settings = { copy: ['.env'], setup: `mkdir dist; touch dist/made; printf x >> '${outside}/set-up'` };
  for (const filesOnly of [true, false, true, false]) {
    const worktree = await lease({ settings, filesOnly });
    expect([existsSync(join(worktree.dir, '.env')), await changed(worktree)]).toEqual([!filesOnly, []]);
    await worktree.release();
  }
  expect(read(outside, 'set-up')).toBe('x');
});
