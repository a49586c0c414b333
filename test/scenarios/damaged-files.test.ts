import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { expect, test } from 'vitest';
import { shellAgent } from '../support/command-agent.js';
import { gate } from '../support/gate.js';
import { sharedServer } from '../support/shared-server.js';
import { type World, world, writes } from '../support/world.js';
import { fileAt, task } from './support.js';

const GARBAGE = '{"for\0\0\0';
const stateOf = ({ dir }: World, path: string) => join(dir, '.git/troupe', path);
const poolOf = (here: World) =>
  join(here.env.TROUPE_CACHE_DIR, 'worktrees', readFileSync(stateOf(here, 'worktree-pool'), 'utf8'));
const run = (here: World) => here.troupe('run', here.contract({ tasks: [writes('one')] }), '--solo', '--json');

/** Kills the command while its worker has written a file that is not saved yet. */
async function killedAtWork(here: World) {
  const held = await gate();
  const contract = { ...shellAgent(`echo try >> one; ${held.wait}`), tasks: [task('one', 'one')] };
  const { child, ended } = here.start('run', here.contract(contract), '--solo');
  await held.reached();
  child.kill('SIGKILL');
  await ended;
  held.open();
}

test.for(['', GARBAGE, '{"format":1}'])("a team.json of %j is named, with the way to the team's name", async (text) => {
  const here = world();
  await here.troupe('members');
  const file = stateOf(here, 'team.json');
  writeFileSync(file, text);
  const { code, json } = await here.troupe('members', '--json');
  const [{ message }] = json.errors;
  expect([code, json.errors[0].code, readFileSync(file, 'utf8')]).toEqual([2, 'damaged-record', text]);
  expect(message).toContain(file);
  expect((await here.troupe('doctor', '--json')).json.checks).toContainEqual({
    name: 'team',
    status: 'problem',
    message,
  });
  writeFileSync(file, /\{.*?\}/.exec(message)[0]);
  expect(JSON.parse(readFileSync(file, 'utf8')).name).toBe(basename(here.dir));
  expect(await here.troupe('members')).toMatchObject({ code: 0, stderr: '' });
});

test('a team.json that leads past the stored team does not begin an empty one in silence', async () => {
  const here = world();
  const old = await here.team({ name: 'Old.Team' });
  await old.spawnMember({ name: 'kept' });
  await (await here.team({ name: 'chosen' })).close();
  await (await here.team()).close();
  expect(here.notices).toEqual([expect.stringContaining(stateOf(here, 'team.json'))]);
  writeFileSync(stateOf(here, 'team.json'), /\{[^{]*Old.*?\}/.exec(here.notices[0])[0]);
  expect(await here.troupe('members')).toMatchObject({ stdout: expect.stringContaining('kept'), stderr: '' });
});

test('a team whose name is too long for a subject is known again, and is offered under no other name', async () => {
  const here = world();
  const name = 'Курсовая работа по программированию за второй семестр';
  await (await here.team({ name })).close();
  writeFileSync(stateOf(here, 'team.json'), JSON.stringify({ name }));
  expect(await here.troupe('members')).toMatchObject({ code: 0, stderr: '' });
  for (const text of ['', '{"name":"other"}']) {
    writeFileSync(stateOf(here, 'team.json'), text);
    const { stderr } = await here.troupe('members');
    expect(stderr).toContain('the whole name that begins with "Курсовая раб"');
    expect(stderr).not.toContain('==');
  }
});

test.for(['', GARBAGE])('a clone id of %j is named, and never replaced unasked', async (text) => {
  const { url } = await sharedServer();
  const here = world();
  await here.troupe('members', '--nats', url);
  const file = stateOf(here, 'clone');
  writeFileSync(file, text);
  expect(await here.troupe('members', '--nats', url)).toMatchObject({ code: 2, stderr: expect.stringContaining(file) });
  rmSync(file);
  expect((await here.troupe('members', '--nats', url)).code).toBe(0);
});

test('files that hold nothing of worth are made again', async () => {
  const here = world();
  await run(here);
  const pool = poolOf(here);
  const kept = ['nats/server.json', 'nats/nats.conf', 'nats/lock', 'worktree-pool.lock', 'processes'];
  const cached = ['owner', '1.lock', '1/dependencies.json', '1/index'];
  for (const file of [...kept.map((path) => stateOf(here, path)), ...cached.map((path) => join(pool, path))]) {
    rmSync(file, { recursive: true, force: true });
    writeFileSync(file, GARBAGE);
  }
  expect((await run(here)).json).toMatchObject({ status: 'accepted', tasks: [{ attempts: 1 }] });
  expect(readdirSync(pool).sort()).toEqual(['1', 'owner']);
});

test("a living server's damaged record does not lead to a second server on its store", async () => {
  const here = world();
  const team = await here.team();
  const file = stateOf(here, 'nats/server.json');
  const { server } = JSON.parse(readFileSync(file, 'utf8'));
  writeFileSync(file, GARBAGE);
  const { code, stderr } = await here.troupe('members');
  expect([code, stderr.includes(file), stderr.includes(`process ${server.pid}`)]).toEqual([2, true, true]);
  await team.close();
  expect((await here.troupe('members')).code).toBe(0);
});

test("unsaved work is found although the pool's name and the process ledger are damaged", async () => {
  const here = world();
  await killedAtWork(here);
  for (const name of readdirSync(stateOf(here, 'processes')))
    writeFileSync(stateOf(here, `processes/${name}`), GARBAGE);
  writeFileSync(stateOf(here, 'worktree-pool'), GARBAGE);
  expect(fileAt(here, (await here.troupe('resume', '--json')).json.head, 'one')).toBe('try\ntry');
});

test.for(['', GARBAGE])('a worktree whose lease is %j is named and left alone, and work goes on', async (text) => {
  const here = world();
  await killedAtWork(here);
  const slot = join(poolOf(here), '1');
  writeFileSync(join(slot, 'lease.json'), text);
  expect(await here.troupe('resume')).toMatchObject({ code: 0, stderr: expect.stringContaining('lease.json') });
  const { code, stderr } = await here.troupe('clean');
  expect([code, stderr]).toEqual([2, expect.stringMatching(/1\/lease\.json is damaged[\s\S]*then delete it/)]);
  expect(readFileSync(join(slot, 'work/one'), 'utf8')).toBe('try\n');
  rmSync(slot, { recursive: true });
  expect((await here.troupe('clean')).code).toBe(0);
});
