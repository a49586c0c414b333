import { chmodSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { gate } from '../support/gate.js';
import { needs, succeeds } from '../support/needs.js';
import { commitAll, git, makeRepository } from '../support/repository.js';
import { scratch, writeFiles } from '../support/scratch.js';
import { states, world, worldIn, writes } from '../support/world.js';
import { byId, changedIn, checks, fileAt, guarded, task, traces, worktreesOf } from './support.js';

const AS_WORKER = 'git -c user.name=W -c user.email=w@example.com';

test("uncommitted work, the stash, hooks and branches outlive a worker's git commands and a switch of branch", async () => {
  const here = world({ staged: '1', unstaged: '1', '.gitignore': 'node_modules/\n', 'package.json': '{}' });
  const { dir, outside } = here;
  git(dir, 'checkout', '-qb', 'feature');
  writeFiles(dir, { feature: 'ahead' });
  const base = commitAll(dir);
  writeFiles(dir, { staged: 'stashed' });
  git(dir, 'stash');
  writeFiles(dir, { staged: '2', unstaged: '2', untracked: '2', 'node_modules/dep/index.js': '' });
  git(dir, 'add', 'staged');
  for (const hook of ['pre-commit', 'post-checkout', 'post-commit']) {
    for (const folder of ['.git/hooks', '.husky']) {
      writeFiles(dir, { [`${folder}/${hook}`]: `#!/bin/sh\necho ${hook} >> '${outside}/hooks'; exit 1\n` });
      chmodSync(join(dir, folder, hook), 0o755);
    }
  }
  git(dir, 'config', 'core.hooksPath', '.husky');
  git(dir, 'config', 'commit.gpgsign', 'true');

  const held = await gate();
  const unruly = `${held.wait} && echo a > out && git add -A && ${AS_WORKER} stash && git stash clear && git checkout -B main &&
    echo b > out && git add -A && ${AS_WORKER} commit -m b && git reset --hard HEAD^ && git config core.hooksPath x &&
    test -e node_modules/dep/index.js && cat feature staged unstaged > out && ! test -e untracked`;
  const running = (await here.team()).run({ tasks: [task('unruly', 'out', { run: unruly })] }, { solo: true });
  await held.reached();
  git(dir, '-c', 'core.hooksPath=/dev/null', 'checkout', '-q', 'main');
  here.guardCheckout();
  held.open();

  const report = await running;
  expect(report).toMatchObject({ status: 'accepted', base });
  expect(git(dir, 'diff', '--name-only', base, report.branch)).toBe('out');
  expect(fileAt(here, report.branch, 'out')).toBe('ahead11');
  expect(here.notices.join()).toMatch(/will not see your uncommitted changes \(staged, unstaged, .*untracked/);
  expect(['staged', 'unstaged', 'untracked'].map((name) => readFileSync(join(dir, name), 'utf8')).join('')).toBe('222');
  expect(git(dir, 'diff', '--cached', '--name-only')).toBe('staged');
  expect([git(dir, 'rev-parse', 'feature'), fileAt(here, 'stash', 'staged')]).toEqual([base, 'stashed']);
  expect(traces(here, 'hooks')).toEqual([]);
});

test("a branch of the user's named `troupe` is refused with the remedy, before a run starts", async () => {
  const here = world();
  git(here.dir, 'branch', 'troupe');
  here.guardCheckout();
  const team = await here.team();
  await expect(team.run({ tasks: [writes('a'), writes('b')] })).rejects.toThrow('git branch -m troupe');
  expect(await team.runs()).toEqual([]);
});

test('twelve workers at once each have a worktree and a port', async () => {
  const here = guarded();
  const all = await gate();
  const serve = `require('net').createServer().listen(process.env.TROUPE_PORT, '127.0.0.1', () => {
    require('net').connect(${/\d+/.exec(all.wait)}, '127.0.0.1').resume().on('close', () => process.exit()) })`;
  const tasks = Array.from({ length: 12 }, (_, n) =>
    task(`t${n}`, `t${n}`, { run: `node -e "${serve}" && echo $TROUPE_PORT > t${n}`, retries: 0 }),
  );
  const running = (await here.team()).run({ concurrency: 12, tasks });
  await all.reached(12);
  expect(worktreesOf(here)).toHaveLength(12);
  all.open();
  const { status, head } = await running;
  expect(status).toBe('accepted');
  expect(new Set(tasks.map(({ id }) => fileAt(here, head, id))).size).toBe(12);
});

test('tests find their submodule, and an edit inside it is refused by name and kept', async () => {
  const here = world();
  const library = makeRepository({ 'lib.txt': 'library\n' });
  git(here.dir, '-c', 'protocol.file.allow=always', 'submodule', 'add', library, 'vendor/lib');
  commitAll(here.dir);
  here.guardCheckout();
  const edit = `cd vendor/lib && echo mine > lib.txt && ${AS_WORKER} commit -qam Mine && echo new > new.txt`;
  const report = await (await here.team()).run({
    concurrency: 1,
    tasks: [
      task('edits', 'edits', { run: `touch edits && ${edit}`, allowed_paths: ['vendor'], retries: 0 }),
      task('mends', 'mends', { run: `test -e mends || { touch mends && ${edit}; }` }),
      writes('reads', 'reads', checks('grep library vendor/lib/lib.txt')),
    ],
  });
  const { edits, mends } = byId(report);
  expect(states(report)).toEqual({ edits: 'failed', mends: 'accepted', reads: 'accepted' });
  expect(edits.reason).toMatch(/inside a submodule.*: vendor\/lib\./);
  expect(['lib.txt', 'new.txt'].map((name) => fileAt(here, edits.saved, `vendor/lib/${name}`))).toEqual([
    'mine',
    'new',
  ]);
  expect([mends.attempts, changedIn(here, report.head)]).toEqual([2, ['mends', 'reads']]);
});

test('a shallow clone with an odd path and CRLF, from a subfolder of a detached linked worktree, and then moved', async () => {
  const origin = makeRepository({ 'sub dir/größe.txt': 'one\ntwo\n' });
  git(origin, 'branch', '-m', 'tronc/é');
  commitAll(origin);
  const top = scratch();
  git(top, 'clone', '-q', '--depth=1', '-c', 'core.autocrlf=true', `file://${origin}`, 'mein Projekt 项目');
  git(join(top, 'mein Projekt 项目'), 'worktree', 'add', '-q', '--detach', '../ver knüpft');
  const first = worldIn(join(top, 'ver knüpft'));
  first.guardCheckout();
  const long = 'ü/'.repeat(150);
  const contract = first.contract({
    tasks: [
      task(long, 'sub dir/größe.txt', { run: `printf 'three\\r\\n' >> 'sub dir/größe.txt'` }),
      writes('next', 'next', { depends_on: [long], ...checks('test -e "$OUTSIDE/ready"'), retries: 0 }),
    ],
  });
  const { json } = await first.troupe('-C', 'sub dir', 'run', contract, '--json');
  expect(states(json)).toEqual({ [long]: 'accepted', next: 'failed' });
  expect(fileAt(first, json.head, 'sub dir/größe.txt')).toBe('one\ntwo\nthree');

  const [before, after] = [join(top, 'mein Projekt 项目'), join(top, 'moved')];
  renameSync(before, after);
  writeFileSync(join(first.outside, 'ready'), '');
  const team = await first.team({ dir: after });
  const report = await team.retry('next');
  await team.close();
  renameSync(after, before);
  expect(report).toMatchObject({ run: json.run, status: 'accepted' });
});

test('workers and checks see the content of LFS files, and `apply` delivers new ones', async (context) => {
  needs('git-lfs', succeeds('git', 'lfs', 'version'), context);
  const here = world({ '.gitattributes': '*.bin filter=lfs -text\n' });
  git(here.dir, 'lfs', 'install', '--local', '--skip-repo');
  mkdirSync(join(here.dir, 'data'));
  writeFiles(here.dir, { 'data/old.bin': 'payload' });
  commitAll(here.dir);
  const allow = here.guardCheckout();
  const team = await here.team();
  const run = 'cat data/old.bin data/old.bin > data/new.bin';
  const { head } = await team.run(
    { tasks: [task('double', 'data/new.bin', { run, ...checks('grep payloadpayload data/new.bin') })] },
    { solo: true },
  );
  expect(fileAt(here, head, 'data/new.bin')).toContain('oid sha256:');
  await allow(() => team.apply());
  expect(readFileSync(join(here.dir, 'data/new.bin'), 'utf8')).toBe('payloadpayload');
});
