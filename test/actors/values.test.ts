import { expect, test } from 'vitest';
import { assign, createMachine, fromPromise, setup, spawnChild } from 'xstate';
import { tell } from '../../src/index.js';
import { scratch } from '../support/scratch.js';
import { worldIn } from '../support/world.js';

class Price {
  cents = 1;
}
const lossy = {
  Infinity: Infinity,
  NaN: Number.NaN,
  'a Price': new Price(),
  'a Map': new Map([[1, 2]]),
  'a Date': new Date(0),
  'a function': () => 1,
};

test('what JSON would change is refused by name, in a state, in `tell` and in `send`', async () => {
  const keeper = createMachine({
    context: { kept: null },
    on: {
      keep: { actions: assign({ kept: ({ event }) => ({ deep: [lossy[event.what]] }) }) },
      pass: { actions: tell('m', ({ event }) => ({ type: 'keep', sent: lossy[event.what] })) },
    },
  });
  const team = await worldIn(scratch()).team({ machines: { keeper } });
  await team.spawnMember({ name: 'm', machine: 'keeper' });
  for (const [what, sent] of Object.entries(lossy)) {
    await expect(team.send('m', { type: 'keep', sent })).rejects.toThrow(`"sent" in the "keep" message is ${what},`);
    for (const type of ['keep', 'pass']) await team.send('m', { type, what });
  }
  await team.idle();
  expect((await team.setAside()).map(({ reason }) => reason)).toEqual(
    Object.keys(lossy).flatMap((what) => [
      expect.stringContaining(`in its state is ${what},`),
      expect.stringContaining(`"sent" in its message to m is ${what},`),
    ]),
  );
  expect((await team.snapshot('m')).context).toEqual({ kept: null });
});

test.each(['throw', 'lose'])('messages that piled up before one that fails (%s) act once', async (type) => {
  const acts = [];
  const worker = createMachine({
    context: {},
    initial: 'idle',
    on: {
      note: { actions: () => acts.push('action') },
      throw: { target: '.idle', actions: () => JSON.parse('{') },
      lose: { target: '.idle', actions: assign({ least: Infinity }) },
    },
    states: {
      idle: { on: { go: 'working' } },
      working: { invoke: { src: fromPromise(() => new Promise(() => acts.push('promise'))) } },
    },
  });
  const team = await worldIn(scratch()).team({ machines: { worker } });
  await team.spawnMember({ name: 'm', machine: 'worker' });
  await team.pause('m');
  for (const each of ['note', 'go', type]) await team.send('m', { type: each });
  await team.unpause('m');
  await team.idle();
  await team.send('m', { type });
  await team.idle();
  expect(acts).toEqual(['action', 'promise']);
  expect(await team.setAside()).toHaveLength(2);
  expect(await team.snapshot('m')).toMatchObject({ status: 'awake', value: 'working' });
});

test('an error that `onError` keeps is stored as its name, message and plain fields', async () => {
  const failure = Object.assign(new RangeError('too far'), { code: 7, request: new Map() });
  const loader = createMachine({
    context: { error: null },
    initial: 'loading',
    states: {
      loading: {
        invoke: {
          src: fromPromise(() => Promise.reject(failure)),
          onError: { target: 'failed', actions: assign({ error: ({ event }) => event.error }) },
        },
      },
      failed: {},
    },
  });
  const team = await worldIn(scratch()).team({ machines: { loader } });
  await team.spawnMember({ name: 'm', machine: 'loader' });
  await team.idle();
  await expect.poll(async () => (await team.snapshot('m')).value, { timeout: 20_000 }).toBe('failed');
  expect((await team.snapshot('m')).context).toEqual({ error: { name: 'RangeError', message: 'too far', code: 7 } });
});

test.each([
  { status: 'done', input: 'question', output: 'answer' },
  { status: 'error', input: 'question', error: 'cause' },
])('data that looks like an ended actor is kept whole: %j', async (job) => {
  const data = { job, children: { one: { src: 'job', snapshot: job } } };
  const keeper = createMachine({
    context: { own: data, told: null },
    on: {
      pass: { actions: tell('m', ({ event }) => ({ ...event, type: 'keep' })) },
      keep: { actions: assign({ told: ({ event }) => event.data }) },
    },
  });
  const team = await worldIn(scratch()).team({ machines: { keeper } });
  await team.spawnMember({ name: 'm', machine: 'keeper' });
  await team.send('m', { type: 'pass', data });
  await team.idle();
  expect((await team.snapshot('m')).context).toEqual({ own: data, told: data });
});

test("a spawned promise's result is still there after a sleep", async () => {
  const loader = setup({ actors: { load: fromPromise(async () => ({ size: 1 })) } }).createMachine({
    context: ({ spawn }) => ({ load: spawn('load', { id: 'load' }), result: null }),
    on: { read: { actions: assign({ result: ({ context }) => context.load.getSnapshot().output }) } },
  });
  const here = worldIn(scratch());
  const first = await here.team({ machines: { loader } });
  await first.spawnMember({ name: 'm', machine: 'loader' });
  await expect.poll(async () => (await first.snapshot('m')).status, { timeout: 20_000 }).toBe('asleep');
  await first.close();
  const team = await here.team({ machines: { loader } });
  await team.send('m', { type: 'read' });
  await team.idle();
  expect((await team.snapshot('m')).context.result).toEqual({ size: 1 });
});

test.each([[5], [[5]], [{ status: 'active', children: [{ n: 5 }] }]])(
  "logic of a user's own gets back what it stored: %j",
  async (kept) => {
    const restored = [];
    const own = {
      getInitialSnapshot: () => ({ status: 'active' }),
      transition: (snapshot) => snapshot,
      getPersistedSnapshot: () => kept,
      restoreSnapshot: (stored) => restored.push(stored) && { status: 'active' },
    };
    const parent = setup({ actors: { own } }).createMachine({ context: {}, invoke: { src: 'own' }, on: { look: {} } });
    const here = worldIn(scratch());
    for (const isFirst of [true, false]) {
      const team = await here.team({ machines: { parent } });
      await (isFirst ? team.spawnMember({ name: 'm', machine: 'parent' }) : team.send('m', { type: 'look' }));
      await team.idle();
      await team.close();
    }
    expect([restored, here.notices]).toEqual([[kept], []]);
  },
);

test('what a spawned promise ended with need not be JSON, at any depth', async () => {
  const actors = { load: fromPromise(async () => new Map([[1, 2]])) };
  const loader = setup({ actors }).createMachine({
    context: { size: 0 },
    entry: spawnChild('load', { id: 'load' }),
    on: { 'xstate.done.actor.load': { actions: assign({ size: ({ event }) => event.output.size }) } },
  });
  const nested = setup({ actors: { loader } }).createMachine({
    context: { size: 0 },
    invoke: { src: 'loader', onSnapshot: { actions: assign(({ event }) => event.snapshot.context) } },
  });
  const team = await worldIn(scratch()).team({ machines: { loader, nested } });
  for (const name of ['loader', 'nested']) {
    await team.spawnMember({ name, machine: name });
    await expect.poll(async () => (await team.snapshot(name)).context, { timeout: 20_000 }).toEqual({ size: 1 });
  }
  expect(await team.setAside()).toEqual([]);
});
