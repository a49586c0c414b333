import { describe, expect, it } from 'vitest';
import { assign, createMachine, fromPromise, sendParent } from 'xstate';
import { effectKey, envelopeOf, tell } from '../../src/index.js';
import { scratch } from '../support/scratch.js';
import { subscriber } from '../support/subscriber.js';
import { worldIn } from '../support/world.js';

const tally = createMachine({
  context: { total: 0, from: '' },
  on: {
    add: {
      actions: assign({
        total: ({ context, event }) => context.total + event.amount,
        from: ({ event }) => envelopeOf(event).from,
      }),
    },
    pass: {
      actions: tell(
        ({ event }) => event.to,
        ({ context }) => ({ type: 'add', amount: context.total }),
      ),
    },
    grow: { actions: assign({ from: ({ context }) => context.from + 'x'.repeat(200_000) }) },
    message: { actions: assign({ from: ({ event }) => event.text }) },
    ignore: {},
    stamp: { actions: assign({ from: () => new Date() }) },
    explode: {
      actions: [
        assign({ total: -1 }),
        () => {
          throw new Error('Boom');
        },
      ],
    },
  },
});

async function tallies(...names: string[]) {
  const world = worldIn(scratch());
  const team = await world.team({ machines: { tally } });
  for (const name of names) await team.spawnMember({ name, machine: 'tally' });
  const total = async (name: string) => (await team.idle().then(() => team.snapshot(name))).context.total;
  return { world, team, total };
}

describe('a member', () => {
  it('keeps its state and its place in a folder that is no repository, across a restart', async () => {
    const { world, team } = await tallies('ledger', 'audit');
    await team.send('ledger', { type: 'add', amount: 2 });
    await team.send('ledger', { type: 'pass', to: 'audit' });
    await team.idle();
    await team.close();

    const again = await world.team({ machines: { tally } });
    await again.spawnMember({ name: 'audit', machine: 'tally' });
    await again.idle();
    expect(await again.snapshot('audit')).toEqual({
      status: 'asleep',
      value: {},
      context: { total: 2, from: 'member.ledger' },
    });
  });

  it('announces that it woke and slept', async () => {
    const { team } = await tallies('ledger');
    await team.idle();
    const events = team.events();
    await team.send('ledger', { type: 'add', amount: 1 });
    const heard = [];
    for await (const { type, body } of events) if (heard.push(`${body.member} ${type}`) === 2) break;
    expect(heard).toEqual(['ledger member.woke', 'ledger member.slept']);
  });

  it('takes an id once, however many others and restarts lie between', async () => {
    const { world, team } = await tallies('ledger');
    for (const round of [0, 1, 2]) {
      await Promise.all(
        Array.from({ length: 150 }, (_, n) => team.send('ledger', { type: 'add', amount: 1 }, { id: `${round}-${n}` })),
      );
      await team.idle();
    }
    await team.close();
    const again = await world.team({ machines: { tally } });
    for (const id of ['0-0', '1-149', '2-149', 'new']) await again.send('ledger', { type: 'add', amount: 1 }, { id });
    await again.idle();
    expect((await again.snapshot('ledger')).context.total).toBe(451);
  });

  it('sets aside what it cannot handle, keeps its state, and takes the mail behind', async () => {
    const { team, total } = await tallies('ledger');
    const mail = [
      { type: 'add', amount: 1 },
      { type: 'explode' },
      { type: 'mystery' },
      { type: 'ignore' },
      { type: 'stamp' },
      ...Array(3).fill({ type: 'grow' }),
      { type: 'pass', to: 'ledgr' },
    ];
    await Promise.all([...mail, { type: 'add', amount: 2 }].map((event) => team.send('ledger', event)));
    expect(await total('ledger')).toBe(3);
    expect((await team.setAside()).map(({ reason }) => reason)).toEqual([
      'Boom',
      expect.stringContaining('no transition for "mystery"'),
      expect.stringContaining('"from" in its state is a Date'),
      expect.stringContaining("the limit for a member's state is 512 KB"),
      expect.stringContaining('Did you mean "ledger"'),
    ]);
  });

  it("of Troupe's own says what to send instead of an unknown type", async () => {
    const team = await worldIn(scratch()).team();
    await team.spawnMember({ name: 'keeper' });
    await team.send('keeper', { type: 'mystery' });
    await team.idle();
    const [{ reason }] = await team.setAside();
    expect(reason).toBe('it takes no "mystery" message. Send plain text, or a type that docs/protocol.md describes');
  });

  it('refuses a mistyped name, an unknown machine and a message that is too large', async () => {
    const { team, total } = await tallies('ledger');
    await expect(team.send('ledgerr', { type: 'add', amount: 1 })).rejects.toThrow('Did you mean "ledger"');
    await expect(team.spawnMember({ name: 'x', machine: 'taly' })).rejects.toThrow('Did you mean "tally"?');
    await expect(team.send('ledger', { type: 'add', amount: 1, text: 'x'.repeat(300_000) })).rejects.toThrow('256 KB');
    await team.send('ledger', { type: 'add', amount: 5 });
    expect(await total('ledger')).toBe(5);
  });

  it('that cannot be stored from its start has its mail set aside, and the team goes on', async () => {
    const big = createMachine({ context: { count: 0n } });
    const seen = createMachine({ context: { ids: new Set() } });
    const world = worldIn(scratch());
    await expect(world.team({ machines: { tally: tally.config } })).rejects.toThrow(/machines.tally.*createMachine/);
    const team = await world.team({ machines: { tally, big, seen } });
    for (const name of ['big', 'seen', 'tally']) await team.spawnMember({ name, machine: name });
    await team.send('tally', { type: 'add', amount: 1 });
    await team.idle();
    expect((await team.snapshot('tally')).context.total).toBe(1);
    expect((await team.setAside()).map(({ reason }) => reason).sort()).toEqual([
      expect.stringMatching(/"big" cannot start.*BigInt/),
      expect.stringMatching(/"seen" cannot start.*"ids".*Set/),
    ]);
  });

  it('may have any name, which never widens a subject, and takes plain text as a message', async () => {
    const names = ['a.b', '*', '>', '数据 库', 'A', 'a'];
    const { world, team, total } = await tallies(...names);
    const { nc, heard, hears, prefix } = await subscriber(world);
    for (const [index, name] of names.entries()) await team.send(name, { type: 'add', amount: index + 1 });
    for (const [index, name] of names.entries()) expect(await total(name)).toBe(index + 1);
    await hears(({ type, to }) => type === 'add' && to === 'member.a');
    const mail = heard.filter(({ type }) => type === 'add');
    expect(mail.map(({ subject }) => subject.split('.').length)).toEqual(names.map(() => 5));
    expect(mail[5]).toMatchObject({
      subject: `${prefix}.member.a.inbox`,
      v: 1,
      from: 'user',
      to: 'member.a',
      body: { amount: 6 },
    });

    await nc.request(mail[3].subject, 'Hello');
    await nc.request(mail[3].subject, '{"v": 1');
    await hears(({ type }) => type === 'mail.set-aside');
    await team.idle();
    expect((await team.snapshot('数据 库')).context.from).toBe('Hello');
  });

  it('has its mail kept while no host knows its machine', async () => {
    const { world, team } = await tallies('ledger');
    await team.close();
    const without = await world.team();
    await without.send('ledger', { type: 'add', amount: 7 });
    await without.idle();
    expect(world.notices).toEqual([expect.stringContaining(`No running program has ledger's machine, "tally"`)]);
    await without.close();
    const still = await world.team();
    await still.send('ledger', { type: 'add', amount: 1 });

    const able = await world.team({ machines: { tally } });
    await expect
      .poll(() => able.idle().then(() => able.snapshot('ledger')), { timeout: 60_000 })
      .toMatchObject({ context: { total: 8 } });
    expect(await able.setAside()).toEqual([]);
  });

  it('does not mix with one of the same name in another team', async () => {
    const { world, team, total } = await tallies('ledger');
    const other = await world.team({ name: 'other.team', machines: { tally } });
    await other.spawnMember({ name: 'ledger', machine: 'tally' });
    await other.send('ledger', { type: 'add', amount: 4 });
    await team.send('ledger', { type: 'add', amount: 1 });
    await other.idle();
    expect([await total('ledger'), (await other.snapshot('ledger')).context.total]).toEqual([1, 4]);
  });
});

describe('what XState does not keep', () => {
  it('fires a timer of a sleeping member, and one of its child, after a restart', async () => {
    const rung = deferred();
    const child = createMachine({
      initial: 'waiting',
      states: { waiting: { after: { 300: { actions: sendParent({ type: 'ring' }) } } } },
    });
    const machineWith = (onRing) =>
      createMachine({
        initial: 'idle',
        states: {
          idle: { on: { set: 'first' } },
          first: { after: { 300: 'second' } },
          second: { invoke: { src: child }, on: { ring: 'rung' } },
          rung: { entry: onRing },
        },
      });
    const world = worldIn(scratch());
    const first = await world.team({ machines: { alarm: machineWith(rung.resolve) } });
    await first.spawnMember({ name: 'clock', machine: 'alarm' });
    await first.send('clock', { type: 'set' });
    await first.idle();
    await first.close();

    const second = await world.team({ machines: { alarm: machineWith(rung.resolve) } });
    await rung.promise;
    await second.idle();
    expect((await second.snapshot('clock')).value).toBe('rung');
  });

  it('calls an unfinished promise again with the same key, and a new one with another', async () => {
    const keys = [];
    const finished = deferred();
    const machineWith = (work) =>
      createMachine({
        context: { results: [] },
        initial: 'idle',
        states: {
          idle: { on: { go: 'working' } },
          working: {
            invoke: {
              src: fromPromise(({ self }) => work(keys.push(effectKey(self)))),
              onDone: {
                target: 'between',
                actions: assign({ results: ({ context, event }) => [...context.results, event.output] }),
              },
            },
          },
          between: {
            always: [{ guard: ({ context }) => context.results.length < 2, target: 'working' }, { target: 'told' }],
          },
          told: { entry: tell('ledger', { type: 'add', amount: 1 }) },
        },
      });
    const listener = createMachine({ on: { add: { actions: finished.resolve } } });
    const world = worldIn(scratch());
    const first = await world.team({ machines: { listener, worker: machineWith(() => new Promise(() => {})) } });
    await first.spawnMember({ name: 'ledger', machine: 'listener' });
    await first.spawnMember({ name: 'busy', machine: 'worker' });
    await first.send('busy', { type: 'go' });
    await first.idle();
    expect((await first.snapshot('busy')).status).toBe('awake');
    await first.close();

    const second = await world.team({ machines: { listener, worker: machineWith(async (call) => call) } });
    await finished.promise;
    expect((await second.snapshot('busy')).context.results).toEqual([2, 3]);
    expect(keys[1]).toBe(keys[0]);
    expect(keys[2]).not.toBe(keys[0]);
  });

  it('sets aside a promise that fails with no handler, and goes on', async () => {
    const fragile = createMachine({
      initial: 'working',
      states: {
        working: {
          invoke: { id: 'fetching', src: fromPromise(() => Promise.reject(new Error('No route'))) },
          on: { stop: 'stopped' },
        },
        stopped: {},
      },
    });
    const team = await worldIn(scratch()).team({ machines: { fragile } });
    const events = team.events();
    await team.spawnMember({ name: 'x', machine: 'fragile' });
    for await (const { type } of events) if (type === 'mail.set-aside') break;
    await team.send('x', { type: 'stop' });
    await team.idle();
    expect((await team.snapshot('x')).value).toBe('stopped');
    expect(await team.setAside()).toMatchObject([{ reason: '"fetching" failed: No route' }]);
  });
});

function deferred() {
  let resolve;
  const promise = new Promise((settle) => {
    resolve = () => settle(undefined);
  });
  return { promise, resolve };
}
