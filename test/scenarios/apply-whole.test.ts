// `apply` is all or nothing, whatever stops it while the checkout is written.
import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, existsSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { eventually } from '../../chaos/eventually.js';
import { gate } from '../support/gate.js';
import { processesMarked } from '../support/processes.js';
import { commitAll, fingerprint, git } from '../support/repository.js';
import { smallDisk, writeFiles } from '../support/scratch.js';
import { libraryUrl, troupeScript, type World, world, worldIn, writes } from '../support/world.js';
import { checks } from './support.js';

const FILES = { a: 'old', gone: 'old', 'folder/in': 'old', file: 'old', 'sub/gone': '', 'sub/stays': '', z: 'old' };
const EVERY_CHANGE = `echo new > a; chmod +x a; rm -r gone sub/gone folder file link; echo new > folder; mkdir -p file link b/c;
  touch file/in link/stays b/c/new; echo new > m.slow; echo new > z`;

/** An accepted run with every kind of change, and a user with work of their own. Git writes `m.slow` midway. */
async function readyToApply(here: World = world(), run = EVERY_CHANGE) {
  writeFiles(here.dir, { ...FILES, staged: '1', unstaged: '1' });
  symlinkSync('sub', join(here.dir, 'link'));
  commitAll(here.dir);
  const tasks = [{ id: 'all', description: 'Change it all', allowed_paths: ['**'], run }];
  const { json } = await here.troupe('run', '--solo', '--json', here.contract({ tasks }));
  expect(json.status).toBe('accepted');
  writeFiles(here.dir, { staged: '2', unstaged: '2', untracked: '2', '.git/info/attributes': '*.slow filter=slow' });
  git(here.dir, 'add', 'staged');
  git(here.dir, 'config', 'filter.slow.required', 'true');
  git(here.dir, 'config', 'filter.slow.clean', 'cat');
  const smudge = (command: string) => git(here.dir, 'config', 'filter.slow.smudge', command);
  smudge('cat');
  async function appliesNow() {
    const result = await here.troupe('apply');
    expect([result.code, git(here.dir, 'rev-parse', 'HEAD')], result.stderr).toEqual([0, json.head]);
    expect(git(here.dir, 'status', '--short', ':!.task-manifest')).toBe('M  staged\n M unstaged\n?? untracked');
    expect(existsSync(join(here.dir, '.git/troupe-apply'))).toBe(false);
    return result;
  }
  return { ...here, smudge, appliesNow };
}

/** Starts Node as a terminal does, in a process group of its own, and resolves when git has come to `m.slow`. */
async function heldMidway(here: Awaited<ReturnType<typeof readyToApply>>, args = [troupeScript, 'apply']) {
  const held = await gate();
  here.smudge(`if test -e b/c/new; then ps -o pgid= -p $$ > "$OUTSIDE/git"; ${held.wait}; fi; cat`);
  const before = fingerprint(here.dir);
  const child = spawn(process.execPath, args, { cwd: here.dir, env: here.env, detached: true });
  let output = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (output += text));
  const ended = once(child, 'close').then(([code]) => ({ code, output }));
  await held.reached();
  const gitGroup = Number(readFileSync(join(here.outside, 'git'), 'utf8'));
  return { before, ended, group: child.pid, gitGroup, open: held.open };
}

test.for(['the command', 'a program'])('Ctrl-C in %s takes back what was written', async (caller) => {
  const here = await readyToApply();
  const program = `import { createTeam } from '${libraryUrl}'; await (await createTeam()).apply();`;
  const midway = await heldMidway(here, caller === 'a program' ? ['--input-type=module', '-e', program] : undefined);
  process.kill(-midway.group, 'SIGINT');
  const ended = await midway.ended;
  expect(fingerprint(here.dir)).toEqual(midway.before);
  if (caller === 'the command')
    expect(ended).toEqual({ code: 130, output: expect.stringContaining('checkout was not changed') });
  midway.open();
  await here.appliesNow();
});

test('Ctrl-C while the merged tree is checked says that nothing was applied', async () => {
  const [here, held] = [world(), await gate()];
  const tasks = [writes('a', 'a', checks(`test ! -e mine || ${held.wait}`))];
  await here.troupe('run', '--solo', here.contract({ tasks }));
  writeFiles(here.dir, { mine: '' });
  commitAll(here.dir);
  const allow = here.guardCheckout();
  const { child, ended } = here.start('apply');
  await held.reached();
  child.kill('SIGINT');
  expect(await ended).toMatchObject({ code: 130, stderr: expect.stringContaining('Nothing was applied') });
  held.open();
  expect((await here.troupe('resume')).code).toBe(0);
  expect((await allow(() => here.troupe('apply', '--json'))).json.commits).toMatchObject([{ task: 'a' }]);
});

test.for(['writes on', 'is ended too'])(
  'after kill -9 of Troupe, the next `apply` needs no help if git %s',
  async (fate) => {
    const here = await readyToApply();
    const midway = await heldMidway(here);
    process.kill(-midway.group, 'SIGKILL');
    await midway.ended;
    if (fate === 'is ended too') process.kill(-midway.gitGroup, 'SIGTERM');
    else midway.open();
    await eventually(() => !processesMarked(here.marker).some(({ pid }) => pid === midway.gitGroup), 60_000);
    midway.open();
    const { stdout, stderr } = await here.appliesNow();
    expect(stdout + stderr).toContain(fate === 'writes on' ? 'had it already' : 'was taken back');
  },
);

test('after kill -9 of Troupe and git, the next `apply` says what is in its way, and then finishes', async () => {
  const here = await readyToApply();
  const midway = await heldMidway(here);
  for (const group of new Set([midway.group, midway.gitGroup])) process.kill(-group, 'SIGKILL');
  await midway.ended;
  midway.open();
  const refusal = async () => (await here.troupe('apply', '--json')).json.errors[0];
  expect(await refusal()).toEqual({ code: 'half-applied', message: expect.stringMatching(/cut off.*index\.lock/) });
  rmSync(join(here.dir, '.git/index.lock'));
  writeFiles(here.dir, { a: 'edited since' });
  expect(await refusal()).toEqual({ code: 'half-applied', message: expect.stringContaining('since: a.') });
  expect(readFileSync(join(here.dir, 'a'), 'utf8')).toBe('edited since');
  rmSync(join(here.dir, 'a'));
  expect((await here.appliesNow()).stderr).toContain('was taken back');
});

test.for([
  ['a filter that fails midway', 'git-failed'],
  ['a locked branch', 'checkout-in-the-way'],
  ['a locked index', 'checkout-in-the-way'],
])('%s changes nothing', async ([fault, code]) => {
  const here = await readyToApply();
  const lock = join(here.dir, fault === 'a locked index' ? '.git/index.lock' : '.git/refs/heads/main.lock');
  if (fault.includes('filter')) here.smudge('test ! -e b/c/new && cat');
  else writeFiles('/', { [lock]: '' });
  const before = fingerprint(here.dir);
  const { json } = await here.troupe('apply', '--json');
  expect(fingerprint(here.dir)).toEqual(before);
  expect(json.errors).toEqual([{ code, message: expect.stringContaining('checkout was not changed') }]);
  here.smudge('cat');
  rmSync(lock, { force: true });
  await here.appliesNow();
});

test('a folder in which nothing can be deleted changes nothing', async (context) => {
  const here = await readyToApply();
  const sub = join(here.dir, 'sub');
  // Modes do not hold root back.
  const isRoot = process.getuid() === 0;
  if (isRoot) {
    const isMounted = spawnSync('mount', ['--bind', '-o', 'ro', sub, sub]).status === 0;
    context.skip(!isMounted, 'as root, this needs the right to mount');
  } else chmodSync(sub, 0o555);
  const before = fingerprint(here.dir);
  const refused = await here.troupe('apply');
  if (isRoot) execFileSync('umount', [sub]);
  else chmodSync(sub, 0o755);
  expect(fingerprint(here.dir)).toEqual(before);
  expect(refused).toMatchObject({ code: 2, stderr: expect.stringMatching(/was not changed.*\/sub/) });
  await here.appliesNow();
});

test('a disk that fills changes nothing', async (context) => {
  const disk = smallDisk(8, context);
  git(disk, 'init', '--quiet');
  const here = await readyToApply(worldIn(disk), `${EVERY_CHANGE}; yes | head -c 4000000 > large`);
  writeFiles(disk, { '.git/filler': Buffer.alloc(5_000_000) });
  const before = fingerprint(disk);
  const refused = await here.troupe('apply');
  expect(fingerprint(disk)).toEqual(before);
  expect(refused).toMatchObject({ code: 1, stderr: expect.stringMatching(/is full.*was not changed/) });
  rmSync(join(disk, '.git/filler'));
  await here.appliesNow();
});
