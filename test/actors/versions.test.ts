// A member whose code changes between two starts.
import { expect, test } from 'vitest';
import { assign, createMachine, fromPromise, setup } from 'xstate';
import { fit } from '../../src/actors/turn/fit.js';
import { effectKey } from '../../src/index.js';
import { scratch } from '../support/scratch.js';
import { worldIn } from '../support/world.js';

const DAY = 24 * 3600 * 1000;
const counter = (state: string, key = 'total') =>
  createMachine({
    context: { [key]: 0 },
    initial: state,
    states: { [state]: { on: { add: { actions: assign({ [key]: ({ context }) => context[key] + 1 }) } } } },
  });

/** A member `m` that the first code left behind, and a way to open the team with other code. */
async function storedBy(first, ...mail: string[]) {
  const world = worldIn(scratch());
  let team = await world.team({ machines: { code: first } });
  await team.spawnMember({ name: 'm', machine: 'code' });
  for (const type of mail) await team.send('m', { type });
  await team.idle();
  async function openWith(code) {
    await team.close();
    team = await world.team({ machines: { code } });
    await team.spawnMember({ name: 'm', machine: 'code' });
    await team.idle();
    return team;
  }
  return { world, openWith };
}

test('a member whose state has gone keeps its mail, is reported, and goes on after a migration, once', async () => {
  const { world, openWith } = await storedBy(counter('open'), 'add');
  const unfit = await openWith(counter('counting', 'sum'));
  await unfit.send('m', { type: 'add' });
  await unfit.idle();
  const advice = /no state "open".*version: 1, migrate/;
  expect((await unfit.members('m'))[0].halted).toMatch(advice);
  expect(world.notices).toContainEqual(expect.stringMatching(advice));
  expect(await unfit.setAside()).toEqual([]);

  const froms = [];
  const migrate = ({ context }, from) => ({
    value: 'counting',
    context: { sum: context.total + 0 * froms.push(from) },
  });
  for (const _ of [1, 2]) {
    const team = await openWith({ machine: counter('counting', 'sum'), version: 1, migrate });
    expect(await team.snapshot('m')).toMatchObject({ value: 'counting', context: { sum: 2 } });
    expect((await team.members('m'))[0].halted).toBeUndefined();
  }
  expect(froms).toEqual([0]);
});

test.each([
  ['is older than its state', { version: 1 }, /version 2, and its code only 1. Go back to the code that stored it.$/],
  ['has a later version and no migration', { version: 3 }, /has no migration/],
  ['fails to migrate', { version: 3, migrate: () => JSON.parse('{') }, /`migrate` threw .*JSON.*Mend `migrate`/],
  ['migrates to nothing', { version: 3, migrate: () => {} }, /must return/],
])('code that %s changes nothing, and the right code goes on', async (_, wrong, cause) => {
  const right = { machine: counter('open'), version: 2 };
  const { openWith } = await storedBy(right, 'add');
  const team = await openWith({ ...right, ...wrong });
  await team.send('m', { type: 'add' });
  await team.idle();
  expect((await team.members('m'))[0].halted).toMatch(cause);
  expect((await (await openWith(right)).snapshot('m')).context).toEqual({ total: 2 });
});

test.each([
  ['is changed', { [DAY]: 'rung' }],
  ['is added', undefined],
])('an `after` that %s rings', async (_, after) => {
  let ring;
  const rung = new Promise((resolve) => {
    ring = resolve;
  });
  const waiting = (after) =>
    createMachine({ initial: 'waiting', states: { waiting: { after }, rung: { entry: ring } } });
  const { openWith } = await storedBy(waiting(after));
  const team = await openWith(waiting({ 1: 'rung' }));
  await rung;
  await team.idle();
  expect((await team.snapshot('m')).value).toBe('rung');
});

test('a renamed invocation is reported, and only a migration starts it, under a key of its own', async () => {
  const keys = [];
  const calling = (name: string, work) =>
    setup({ actors: { [name]: fromPromise(({ self }) => work(keys.push(effectKey(self)))) } }).createMachine({
      initial: 'calling',
      states: { calling: { invoke: { src: name, onDone: 'called' } }, called: {} },
    });
  const { openWith } = await storedBy(calling('fetch', () => new Promise(() => {})));
  const machine = calling('download', async () => {});
  expect((await (await openWith(machine)).members('m'))[0].halted).toMatch(/no longer invokes/);
  expect(keys).toHaveLength(1);

  const team = await openWith({ machine, version: 1, migrate: (state) => state });
  await expect.poll(async () => (await team.snapshot('m')).value, { timeout: 60_000 }).toBe('called');
  expect(new Set(keys).size).toBe(2);
});

test('a migration with no version is refused', async () => {
  const code = { machine: counter('open'), migrate: (state) => state };
  await expect(worldIn(scratch()).team({ machines: { code } })).rejects.toThrow('needs a `version`');
});

test('an `after` that rang under format 1 is not set again by a migration that keeps the state', () => {
  const machine = createMachine({ initial: 'on', states: { on: { after: { 100: { actions: () => {} } } } } });
  const snapshot = { status: 'active', value: 'on', context: {}, children: {} };
  const record = { identity: { address: 'member.m' }, version: 0, memory: { snapshot, timers: [], invocations: {} } };
  expect(fit({ machine, version: 1, migrate: (state) => state }, record, 0).timers).toEqual([]);
});
