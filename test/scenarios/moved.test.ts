import { execSync } from 'node:child_process';
import { existsSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { shellAgent } from '../support/command-agent.js';
import { gate } from '../support/gate.js';
import { git } from '../support/repository.js';
import { sharedServer } from '../support/shared-server.js';
import { troupeScript, type World, world, writes } from '../support/world.js';
import { changedIn, checks, task } from './support.js';

const commitOn = (branch: string, stay = '') =>
  `git switch -q ${branch} && git -c user.name=Me -c user.email=me@example.com commit -q --allow-empty -m Mine${stay}`;

test.for([
  ['deleted', (branch) => `git branch -q -D ${branch}`],
  ['committed on', (branch) => commitOn(branch, ' && git switch -q main')],
  ['committed on, and still checked out', (branch) => commitOn(branch)],
  ['checked out', (branch) => `git switch -q ${branch}`],
] as const)("when the run's branch is %s, the wait names commands that free it", async ([what, meddle]) => {
  const here = world();
  const shell = (command: string) => execSync(command, { cwd: here.dir, env: here.env, stdio: 'pipe' });
  const held = await gate();
  const team = await here.team();
  const running = team.run({ tasks: [task('one', 'one', { run: `${held.wait}; touch one` })] }, { solo: true });
  await held.reached();
  const { branch } = await team.status();
  shell(meddle(branch));
  held.open();
  const { status, reason } = await running;
  expect([status, reason]).toEqual(['waiting', expect.stringContaining('`git ')]);
  shell(/`(git .*)`/.exec(reason)[1]);
  expect((await team.resume()).status).toBe('accepted');
  expect(changedIn(here, branch)).toEqual(['one']);
  expect(git(here.dir, 'log', '--branches', '--format=%s').includes('Mine')).toBe(what.startsWith('committed'));
});

/** Takes the repository away while a worker or a check waits, and lets that go on at once. */
async function takenAway(here: World, work: (wait: string) => object, take: () => void, ...flags: string[]) {
  const held = await gate();
  const { run, ...more } = work(held.wait);
  const tasks = [task('one', 'one', { retries: 0, ...more }), writes('two', 'two', { depends_on: ['one'] })];
  const { ended } = here.start('run', here.contract({ ...shellAgent(run), tasks }), '--solo', '--json', ...flags);
  await held.reached();
  take();
  held.open();
  const { code, json } = await ended;
  expect([code, json.errors]).toEqual([1, [{ code: 'state-gone', message: expect.stringContaining(here.dir) }]]);
  expect(json.errors[0].message).toMatch(/moved or removed.*`troupe resume`/);
}

const worker = (wait: string) => ({ run: `echo try >> one; ${wait}` });
const check = (wait: string) => ({ run: 'echo try >> one', ...checks(`${wait}; git cat-file -e HEAD^{tree}`) });

test.for([
  ['a worker', worker, false, 'try\ntry'],
  ['a check', check, false, 'try'],
  ['a worker on a shared server', worker, true, 'try\ntry'],
] as const)('a repository that is moved under %s goes on in its new place', async ([, work, isShared, content]) => {
  const flags = isShared ? ['--nats', (await sharedServer()).url] : [];
  const here = world();
  const moved = join(here.outside, 'moved');
  await takenAway(here, work, () => renameSync(here.dir, moved), ...flags);
  const { json } = await here.startNode([troupeScript, 'resume', '--json', ...flags], { cwd: moved }).ended;
  expect(json).toMatchObject({ status: 'accepted', tasks: [{ attempts: 1 }, { attempts: 1 }] });
  expect(git(moved, 'show', `${json.branch}:one`)).toBe(content);
  expect(existsSync(here.dir)).toBe(false);
});

test('a repository that is deleted in mid-run stays deleted', async () => {
  const here = world();
  await takenAway(here, worker, () => rmSync(here.dir, { recursive: true, maxRetries: 5 }));
  expect(existsSync(here.dir)).toBe(false);
});

test('an idle host stops when its repository is moved', async () => {
  const here = world();
  const { ended, printed } = here.start('host');
  await printed('Ctrl-C');
  renameSync(here.dir, join(here.outside, 'moved'));
  expect(await ended).toMatchObject({ code: 1, stderr: expect.stringContaining('moved or removed') });
  expect(existsSync(here.dir)).toBe(false);
});
