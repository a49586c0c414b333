import { expect, onTestFinished, test, vi } from 'vitest';
import { assign, createMachine } from 'xstate';
import { Records } from '../../src/actors/commit/record-cache.js';
import { tell } from '../../src/actors/effects.js';
import { SET_ASIDE_JOURNAL } from '../../src/actors/mail.js';
import { Turns } from '../../src/actors/router/turns.js';
import { afterRewind } from '../../src/actors/router/upkeep.js';
import { readTable } from '../../src/actors/stored/commit.js';
import { readRecord } from '../../src/actors/stored/read-record.js';
import { Bus } from '../../src/bus/bus.js';
import { CommitLog } from '../../src/bus/commit-log.js';
import { upgradeTeam } from '../../src/session/upgrade.js';
import { scratch } from '../support/scratch.js';
import { sharedTeam } from '../support/shared-server.js';
import { worldIn } from '../support/world.js';

const patient = { timeout: 60_000 };

async function busOn(url: string) {
  const bus = await Bus.open({ url, env: {}, team: 'shop', notify() {} });
  onTestFinished(() => bus.close());
  return bus;
}

async function setAsideIn(bus: Bus) {
  const entries = await bus.scan('journal', { filter: bus.subjects.journal(SET_ASIDE_JOURNAL) });
  return entries.map(({ text }) => JSON.parse(text).body);
}

test('the mail of a member that goes on after a pause waits further, if no host has its machine', async () => {
  const { here, url, open } = await sharedTeam();
  const first = await open();
  await first.spawnMember({ name: 'm', machine: 'tally' });
  await first.idle();
  await first.pause('m');
  await first.send('m', { type: 'add', amount: 7 });
  await first.close();

  const without = await here.team({ name: 'shop', nats: url });
  await without.unpause('m');
  await without.idle();
  const team = await open();
  await expect.poll(async () => (await team.snapshot('m')).context, patient).toEqual({ total: 7 });
});

test('mail stays in order after a pause, while the router has all the turns that it takes at once', async () => {
  const { here, url } = await sharedTeam();
  const note = assign({ heard: ({ context, event }) => [...context.heard, event.n] });
  const listener = createMachine({ context: { heard: [] }, on: { note: { actions: note } } });
  const team = await here.team({ name: 'shop', nats: url, machines: { listener } });
  const { sender } = team.hosting.session;
  const send = (name, n, needsPlace) => sender.send({ address: `member.${name}` }, { type: 'note', n }, { needsPlace });
  const heard = async () =>
    (await readRecord(team.hosting.session.bus, { address: 'member.m' })).memory.snapshot.context.heard;
  const crowd = Array.from({ length: 256 }, (_, n) => `busy-${n}`);
  await Promise.all(['m', ...crowd].map((name) => team.spawnMember({ name, machine: 'listener' })));
  await team.idle();
  await team.pause('m');
  await send('m', 1, true);
  await team.idle();

  let release;
  const released = new Promise((resolve) => (release = resolve));
  const { deliver } = Turns.prototype;
  const spy = vi.spyOn(Turns.prototype, 'deliver').mockImplementation(async function (identity, mail) {
    if (identity.address !== 'member.m') await released;
    return deliver.call(this, identity, mail);
  });
  onTestFinished(() => {
    release();
    spy.mockRestore();
  });
  await Promise.all(crowd.map((name) => send(name, 0, false)));
  await send('m', 2, false);
  const place = await send('m', 3, true);
  await expect
    .poll(() => team.hosting.host.election.near.working.router.intake.read, patient)
    .toBeGreaterThanOrEqual(place);
  await team.hosting.host.setStopped('member.m', false);
  await expect.poll(heard, patient).toContain(3);
  release();
  await team.idle();
  expect(await heard()).toEqual([1, 2, 3]);
});

test('mail is taken once, though its router cannot tell whether it has committed it', async () => {
  const team = await (await sharedTeam()).open();
  await team.spawnMember({ name: 'm', machine: 'tally' });
  await team.idle();
  const { append } = CommitLog.prototype;
  const spy = vi.spyOn(CommitLog.prototype, 'append').mockImplementation(async function (head, lines, end) {
    const places = await append.call(this, head, lines, end);
    if (!lines.some((line) => line.startsWith('waiting '))) return places;
    spy.mockRestore();
    return undefined;
  });
  onTestFinished(() => spy.mockRestore());
  await team.send('m', { type: 'add', amount: 7 });
  await team.idle();
  expect((await team.snapshot('m')).context).toEqual({ total: 7 });
});

test('an upgrade that was killed between the messages of its first commit loses no job', async () => {
  const { url, manager } = await sharedTeam();
  const bus = await busOn(url);
  const job = { name: 'j', type: 'step', scope: 's', input: {}, owner: { address: 'leader' }, host: null, claims: 0 };
  await bus.store.put('job.s.j', job);
  const head = { term: 'upgrade', written: 0, published: 0, settled: true, whole: true, part: 0, parts: 2 };
  await manager.js.publish('$O.troupe_shop_blobs.C.commits', `${JSON.stringify(head)}\ncut off`);
  await upgradeTeam(bus);
  expect([...(await readTable(bus, 'job')).keys()]).toEqual(['job.s.j']);
});

test("a message with no type fails its sender's step, and does not end the router", async () => {
  const { here, url } = await sharedTeam();
  const router = await here.team({ name: 'shop', nats: url });
  const careless = createMachine({ on: { go: { actions: tell('leader', { kind: 'news' } as never) } } });
  const other = await worldIn(scratch()).team({ name: 'shop', nats: url, machines: { careless } });
  await other.spawnMember({ name: 'm', machine: 'careless' });
  await other.send('m', { type: 'go' });
  await router.idle();
  expect(await setAsideIn(router.hosting.session.bus)).toMatchObject([
    { to: 'member.m', reason: expect.stringContaining('needs an event with a type') },
  ]);
});

test('the places of a burst of refused mail are looked up together', async () => {
  const team = await (await sharedTeam()).open();
  const { bus } = team.hosting.session;
  await team.spawnMember({ name: 'm', machine: 'tally' });
  await team.idle();
  const scans = vi.spyOn(bus, 'scan');
  await Promise.all(Array.from({ length: 100 }, (_, n) => team.send('m', { type: 'unheard-of', n })));
  await team.idle();
  expect(scans.mock.calls.length).toBeLessThan(10);

  const copies = (await bus.scan('mail', {})).filter(({ text }) => text.includes('unheard-of'));
  expect((await setAsideIn(bus)).map(({ seq }) => seq)).toEqual(copies.map(({ seq }) => seq));
});

test('a record that is read while its machine takes a turn does not undo the turn', async () => {
  const bus = await busOn((await sharedTeam()).url);
  const records = new Records(bus);
  const identity = { address: 'member.m' };
  const inTurn = await records.get(identity);
  // As when the router has too many to keep.
  records.forget(identity);
  const reading = records.get(identity);
  records.set(inTurn, { identity, turn: 1, memory: '{}' } as never);
  await reading;
  expect((await records.get(identity)).record?.turn).toBe(1);
});

test('a record that could not be written out is still due', async () => {
  const bus = await busOn((await sharedTeam()).url);
  const records = new Records(bus);
  records.committed([{ identity: { address: 'member.m' }, turn: 1, memory: '{}' } as never]);
  vi.spyOn(bus.store, 'replaceText').mockRejectedValueOnce(new Error('It was refused.'));
  await expect(records.writeOut()).rejects.toThrow('refused');
  await records.writeOut();
  expect((await bus.store.read('actor.member.m')).value).toContain('"turn":1');
});

test('on a cluster, a process that is no host does not believe an outdated end of the log', async () => {
  const { url, open } = await sharedTeam();
  const [team, bus] = [await open(), await busOn(url)];
  await team.spawnMember({ name: 'm', machine: 'tally' });
  await team.send('m', { type: 'add', amount: 7 });
  await team.idle();
  vi.spyOn(bus, 'clustered', 'get').mockReturnValue(true);
  vi.spyOn(bus.commits, 'newestHead').mockResolvedValue({ settled: true } as never);
  expect((await readRecord(bus, { address: 'member.m' }, true))?.memory.snapshot.context).toEqual({ total: 7 });
});

test('on a cluster, direct mail does not wait for mail that an older stream has lost', async () => {
  const { open, manager } = await sharedTeam();
  const first = await open();
  await first.spawnMember({ name: 'm', machine: 'tally' });
  await Promise.all(Array.from({ length: 50 }, () => first.send('m', { type: 'add', amount: 1 })));
  await first.idle();
  await first.pause('m');
  await first.send('m', { type: 'add', amount: 7 });
  await first.close();
  const { config } = await manager.streams.info('troupe_shop_mail');
  await manager.streams.delete(config.name);
  await manager.streams.add({ name: config.name, subjects: config.subjects });

  const spy = vi.spyOn(Bus.prototype, 'clustered', 'get').mockReturnValue(true);
  onTestFinished(() => spy.mockRestore());
  const team = await open();
  await team.unpause('m');
  await expect.poll(async () => (await team.snapshot('m')).context, patient).toEqual({ total: 57 });
});

test('on a cluster, a stream that only seems older does not make the router forget how far parked mail goes', async () => {
  const bus = await busOn((await sharedTeam()).url);
  vi.spyOn(bus, 'clustered', 'get').mockReturnValue(true);
  vi.spyOn(bus, 'extent').mockResolvedValue({ end: 23 });
  const parked = [{ identity: { address: 'member.m' }, from: 1, to: 24 }];
  expect(await afterRewind(bus, { floor: 32, readUntil: 1, parked, stopped: [] })).toMatchObject({ floor: 23, parked });
});
