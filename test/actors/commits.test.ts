import { existsSync } from 'node:fs';
import { expect, onTestFinished, test, vi } from 'vitest';
import { assign, createMachine, fromPromise } from 'xstate';
import { CURRENT_SERVER } from '../../chaos/binaries.js';
import { Records } from '../../src/actors/commit/record-cache.js';
import { tell } from '../../src/actors/effects.js';
import { readRecord } from '../../src/actors/stored/read-record.js';
import { CommitLog } from '../../src/bus/commit-log.js';
import { openSession } from '../../src/session/session.js';
import { needs } from '../support/needs.js';
import { scratch } from '../support/scratch.js';
import { managerOf, sharedTeam, startServer } from '../support/shared-server.js';
import { worldIn } from '../support/world.js';

const notes = createMachine({
  context: { notes: [] },
  on: { note: { actions: assign({ notes: ({ context, event }) => [...context.notes, event.text] }) } },
});
const relay = createMachine({ on: { note: { actions: tell('book', ({ event }) => event) } } });

/** The lines of each commit that has been acknowledged. */
function watchCommits() {
  const stored = [];
  const { append } = CommitLog.prototype;
  const spy = vi.spyOn(CommitLog.prototype, 'append').mockImplementation(async function (head, lines, end) {
    const places = await append.call(this, head, lines, end);
    stored.push(lines.join('\n'));
    return places;
  });
  onTestFinished(() => spy.mockRestore());
  return stored;
}

async function logOf(manager, log: string) {
  const stream = `troupe_shop_${log}`;
  const { last_seq: length } = (await manager.streams.info(stream)).state;
  return Promise.all(Array.from({ length }, (_, at) => manager.streams.getMessage(stream, { seq: at + 1 })));
}

test("one commit leads from a task's end to the next one's start, and its mail and events can be read", async () => {
  const { open, manager } = await sharedTeam();
  const team = await open();
  const stored = watchCommits();
  const starts = [];
  const run = () =>
    void starts.push(
      stored.filter((lines) => lines.includes('"step.done"') || lines.includes('\njob ') || lines.startsWith('job '))
        .length,
    );
  const tasks = [0, 1, 2, 3, 4].map((n) => ({ id: `t${n}`, depends_on: n > 0 ? [`t${n - 1}`] : [], run }));
  expect((await team.run({ tasks })).status).toBe('accepted');

  expect(starts.slice(2).map((count, at) => count - starts[at + 1])).toEqual([1, 1, 1]);
  const count = async (log, type) => (await logOf(manager, log)).filter((each) => each.json().type === type).length;
  expect([await count('mail', 'step.done'), await count('events', 'task.accepted')]).toEqual([5, 5]);
});

test("a user's machine gets no mail that is not committed", async () => {
  const { here, url } = await sharedTeam();
  const stored = watchCommits();
  const committed = [];
  const check = ({ event }) =>
    committed.push(stored.some((lines) => lines.includes(`"to":"member.book"`) && lines.includes(event.text)));
  const book = createMachine({ on: { note: { actions: check } } });
  const team = await here.team({ name: 'shop', nats: url, machines: { relay, book } });
  for (const name of ['relay', 'book']) await team.spawnMember({ name, machine: name });
  await team.idle();
  await team.send('relay', { type: 'note', text: 'passed on' });
  await team.idle();
  await team.send('book', { type: 'note', text: 'sent itself' });
  await team.idle();
  expect(committed).toEqual([true, true]);
});

test('a record that is in the log alone is read with no host, and by the next', async () => {
  const { here, url, open } = await sharedTeam();
  const first = await open();
  await first.spawnMember({ name: 'm', machine: 'tally' });
  const spy = vi.spyOn(Records.prototype, 'writeOut').mockRejectedValue(new Error('The host is gone.'));
  onTestFinished(() => spy.mockRestore());
  await first.send('m', { type: 'add', amount: 7 });
  await first.idle();
  await first.close();
  spy.mockRestore();

  const { bus, close } = await openSession({ ...here, name: 'shop', nats: url });
  onTestFinished(close);
  expect((await bus.store.read('actor.member.m')).value).toBeUndefined();
  expect((await readRecord(bus, { address: 'member.m' })).memory.snapshot.context).toEqual({ total: 7 });
  expect((await (await open()).snapshot('m')).context).toEqual({ total: 7 });
});

test('a commit that takes several messages is read whole, and only once it is complete', async () => {
  const { here, url, manager } = await sharedTeam();
  const { bus, close } = await openSession({ ...here, name: 'shop', nats: url });
  onTestFinished(close);
  const head = { term: 'test', written: 0, published: 0, settled: true, whole: false };
  const lines = ['', 'x'].map((start) => start + '🎭'.repeat(400_000));
  const { end: before } = await bus.commits.read();
  const { seq } = await bus.commits.append(head, lines, before);
  expect(await bus.commits.append(head, ['late'], before)).toBeUndefined();
  expect((await bus.commits.read(before + 1)).commits.map((commit) => commit.lines)).toEqual([lines]);

  const begun = `${JSON.stringify({ ...head, part: 0, parts: 2 })}\ncut off`;
  await bus.commits.append(head, ['next'], (await manager.js.publish('$O.troupe_shop_blobs.C.commits', begun)).seq);
  expect((await bus.commits.read(seq + 1)).commits.map((commit) => commit.lines)).toEqual([['next']]);
});

test('a paused member gets direct mail and that of the stream in the order sent, from the next host too', async () => {
  const { here, url, manager } = await sharedTeam();
  const open = () => here.team({ name: 'shop', nats: url, machines: { notes } });
  const first = await open();
  await first.spawnMember({ name: 'book', machine: 'notes' });
  await first.pause('book');
  for (const text of ['a', 'b', 'c', 'd', 'e']) {
    const mail = { v: 1, id: text, from: 'user', to: 'member.book', type: 'note', at: '', body: { text } };
    if ('bd'.includes(text)) await manager.js.publish('team.shop.member.book.inbox', JSON.stringify(mail));
    else await first.send('book', { type: 'note', text });
    await first.idle();
  }
  await first.close();
  const team = await open();
  await team.unpause('book');
  await team.idle();
  expect((await team.snapshot('book')).context).toEqual({ notes: [...'abcde'] });
});

test('a machine that only another host has takes its turns there, however large, and its promise ends there', async () => {
  const { here, url } = await sharedTeam();
  const router = await here.team({ name: 'shop', nats: url });
  const fill = '"'.repeat(240_000);
  const far = createMachine({
    context: { fill },
    initial: 'idle',
    states: {
      idle: { on: { go: 'busy' } },
      busy: { invoke: { src: fromPromise(async () => {}), onDone: 'done' } },
      done: {},
    },
  });
  const other = await worldIn(scratch()).team({ name: 'shop', nats: url, machines: { far } });
  await other.spawnMember({ name: 'm', machine: 'far' });
  await router.send('m', { type: 'go' });
  await expect.poll(async () => (await other.snapshot('m')).value, { timeout: 60_000 }).toBe('done');
  expect((await router.snapshot('m')).context).toEqual({ fill });
});

test('a current server stores the copies of a burst in batches, in order', async (context) => {
  needs('a current nats-server', existsSync(CURRENT_SERVER), context);
  const flags = ['--addr=127.0.0.1', '--port=-1', '--jetstream', '--store_dir=.'];
  const { url } = await startServer(flags, { binary: CURRENT_SERVER });
  const team = await worldIn(scratch()).team({ name: 'shop', nats: url, machines: { notes } });
  await team.spawnMember({ name: 'book', machine: 'notes' });
  const texts = Array.from({ length: 100 }, (_, n) => String(n));
  await Promise.all(texts.map((text) => team.send('book', { type: 'note', text })));
  await team.idle();
  const copies = (await logOf(await managerOf(url), 'mail')).filter((each) => each.json().type === 'note');
  expect(copies.map((each) => each.json().body.text)).toEqual(texts);
  expect(copies.at(-1).header.get('Nats-Batch-Commit')).toBe('1');
});
