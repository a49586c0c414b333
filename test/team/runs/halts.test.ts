import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { z } from 'zod';
import { wake } from '../../../src/actors/mail.js';
import { Activation } from '../../../src/actors/turn/activation.js';
import { describeRun } from '../../../src/cli/print/run.js';
import { envelopeOf } from '../../../src/index.js';
import { openSession } from '../../../src/session/session.js';
import { readRun } from '../../../src/store/journal.js';
import { whyStalled } from '../../../src/store/stall.js';
import { plan, planned, task } from '../../jobs/planning/planner.js';
import { git } from '../../support/repository.js';
import { states, world, writes } from '../../support/world.js';

const counted = (id: string, more: object = {}) =>
  writes(id, `${id}.txt`, { run: `echo ${id} >> "$OUTSIDE/ran"; echo ${id} > ${id}.txt`, ...more });
const tasks = [counted('a'), counted('b', { depends_on: ['a'] })];
const approving = [counted('a', { verification: [{ manual: 'It reads well.' }] }), counted('b', { depends_on: ['a'] })];

/** Makes machines throw on the mail that `fails` picks, as a fault in their code would. Returns the mending of it. */
function throwOn(fails: (event) => boolean) {
  const { deliver } = Activation.prototype;
  const spy = vi.spyOn(Activation.prototype, 'deliver').mockImplementation(function (event, cause) {
    if (fails(event)) throw new Error('a slip');
    deliver.call(this, event, cause);
  });
  onTestFinished(() => spy.mockRestore());
  return () => spy.mockRestore();
}

/** Changes the stored record of the machine whose key holds `name`, while nobody hosts the team. */
async function edit(here, name: string, change: (record) => object | undefined) {
  const { bus, close } = await openSession(here);
  const records = await bus.store.changes('actor.>', z.looseObject({}), 0);
  const { key, value, revision } = records.find(({ key }) => key.includes(name));
  const changed = change(structuredClone(value));
  await (changed ? bus.store.put(key, changed) : bus.store.drop(key, revision));
  await close();
  return value;
}

async function waitingForApproval() {
  const here = world();
  const team = await here.team();
  await team.run({ tasks: approving });
  await team.close();
  return here;
}

const landed = (here, { branch }) =>
  git(here.dir, 'log', '--format=%(trailers:key=Troupe-Task,valueonly,separator=)', `main..${branch}`)
    .split('\n')
    .sort();

test('a run that is too large to store ends with the cause, and can be amended', async () => {
  const team = await world().team();
  const verification = [{ test_passes: `true ${'a word '.repeat(80_000)}` }];
  const report = await team.run({ tasks, verification });
  expect(report).toMatchObject({ status: 'failed', reason: expect.stringContaining('state is 512 KB') });
  expect(describeRun(report, 'troupe')).toContain('troupe amend FILE');
  expect((await team.amend({ tasks }, { yes: true })).status).toBe('accepted');
});

test("a run that halts gives back the team's slot, though no machine hears that its step has ended", async () => {
  const here = world();
  writeFileSync(join(here.dir, 'troupe.yaml'), 'team_concurrency: 1');
  const team = await here.team();
  const mend = throwOn(({ type }) => type === 'step.done');
  const halted = await team.run({ tasks: [writes('a'), writes('b')] });
  expect(halted).toMatchObject({ status: 'failed', reason: expect.stringContaining('a slip') });
  await expect.poll(async () => (await team.limits()).workers).toEqual({ limit: 1, working: 0, waiting: 0 });
  mend();
  expect((await team.run({ tasks: [writes('c')] }, { solo: true })).status).toBe('accepted');
});

const slips: [string, (event) => boolean][] = [
  ["a task's", ({ type, task }) => type === 'receipt' && task === 'a'],
  ["admission's", ({ type, index }) => type === 'slot.ask' && index === 1],
  ["the queue's", ({ type, job }) => type === 'publish.done' && job !== 'queue-2'],
  ["the leader's", ({ type }) => type === 'queue.moved'],
];

test.each(slips)(
  'when %s turn throws, the run stops with the cause, and resumes once that is mended',
  async (_, fails) => {
    const here = world();
    const team = await here.team();
    const mend = throwOn(fails);
    const report = await team.run({ tasks });
    expect(report).toMatchObject({ status: 'failed', reason: expect.stringMatching(/a slip.*troupe retry/) });
    expect(await team.resume()).toMatchObject({ status: 'failed' });
    mend();
    const after = await team.resume();
    expect(after.status).toBe('accepted');
    expect(landed(here, after)).toEqual(['a', 'b']);
    expect(await team.setAside()).toEqual([]);
  },
);

test.each(slips)('when %s machine stays broken, a retry finishes the run with new ones', async (_, fails) => {
  const here = world();
  const team = await here.team();
  let broken;
  throwOn((event) => {
    const { part } = envelopeOf(event) ?? {};
    if (fails(event)) broken ??= part;
    return part === broken && fails(event);
  });
  expect((await team.run({ tasks })).status).toBe('failed');
  const report = await team.retry();
  expect(report.status).toBe('accepted');
  expect(landed(here, report)).toEqual(['a', 'b']);
});

test('an approval for a state that the code does not know waits, and counts once the state is known again', async () => {
  const here = await waitingForApproval();
  const rename = (value) => (record) => ({
    ...record,
    memory: { ...record.memory, snapshot: { ...record.memory.snapshot, value } },
  });
  await edit(here, '_0', rename('formerly'));
  const { code, json } = await here.troupe('approve', '--json');
  expect([code, json.reason]).toEqual([1, expect.stringMatching(/task a has halted.*no state "formerly"/)]);
  await edit(here, '_0', rename('approving'));
  expect((await here.troupe('retry', '--json')).json).toMatchObject({
    status: 'accepted',
    tasks: [{ attempts: 1 }, {}],
  });
});

test('a damaged record stops only its task, and is kept when the run is retried', async () => {
  const here = world();
  const first = await here.team();
  const manual = { verification: [{ manual: 'It reads well.' }] };
  const { run } = await first.run({ tasks: [counted('a', manual), counted('b', manual)] });
  await first.close();
  await edit(here, '_0', () => ({ memory: 'what is left of it' }));

  const team = await here.team();
  expect(states(await team.approve('a'))).toEqual({ a: 'failed', b: 'waiting' });
  const report = await team.approve('b');
  expect(states(report)).toEqual({ a: 'failed', b: 'accepted' });
  expect(report.reason).toMatch(new RegExp(`"actor.*task_${run}_0" in the stream KV_troupe`));
  expect(states(await team.retry())).toEqual({ a: 'waiting', b: 'accepted' });
  expect((await team.approve('a')).status).toBe('accepted');

  await team.close();
  const { bus, close } = await openSession(here);
  onTestFinished(close);
  const kept = await bus.archive.list('actor.>', z.object({ last: z.string().optional() }));
  expect(JSON.stringify([...kept.values()])).toContain('what is left of it');
  expect([...(await bus.store.list('>', z.object({}))).keys()].filter((key) => key.includes(run))).toEqual([]);
});

test('a run whose record is lost says that it has stalled, and can be cancelled and retried', async () => {
  const here = await waitingForApproval();
  await edit(here, 'queue_', () => undefined);
  const team = await here.team();
  expect(await team.approve()).toMatchObject({
    status: 'failed',
    reason: expect.stringMatching(/stalled.*KV_troupe.*retry/),
  });
  expect(states(await team.cancel())).toEqual({ a: 'cancelled', b: 'cancelled' });
  expect(states(await team.retry())).toEqual({ a: 'waiting', b: 'pending' });
  expect((await team.approve()).status).toBe('accepted');
});

test('a side effect is not repeated by a restart, and what functions returned is still known', async () => {
  const here = world();
  const team = await here.team();
  let effects = 0;
  const mend = throwOn(({ type }) => type === 'step.done' && effects > 0);
  const report = await team.run({
    tasks: [
      { id: 'count', run: () => 21 },
      { id: 'pay', description: '[side-effect] Pay', depends_on: ['count'], run: () => ++effects },
      { id: 'double', depends_on: ['count', 'pay'], run: async ({ resultOf }) => 2 * (await resultOf('count')) },
    ],
  });
  expect(states(report)).toEqual({ count: 'accepted', pay: 'failed', double: 'pending' });
  expect((await team.retry()).tasks[1]).toMatchObject({ state: 'waiting', waitsFor: 'repeat' });
  mend();
  expect((await team.approve('pay', { done: true })).tasks[2].evidence[0].value).toBe(42);
  expect(effects).toBe(1);
});

test('a run whose leader is paused says so', async () => {
  const team = await world().team();
  await team.run({ tasks: approving });
  await team.pause('leader');
  await team.approve('a', { wait: false });
  await expect.poll(async () => (await team.status()).reason, { timeout: 60_000 }).toContain('team.unpause("leader")');
  await team.unpause('leader');
  expect((await team.resume()).status).toBe('accepted');
});

test.each(['goal.start', 'goal.approve'])(
  'an amendment whose turn throws on %s fails with the cause',
  async (failing) => {
    const team = await world().team();
    const nothing = (id: string) => ({ id, run: () => id });
    await team.run({ tasks: ['a', 'b'].map(nothing) });
    throwOn(({ type }) => type === failing);
    const amended = team.amend({ tasks: ['a', 'b', 'c'].map(nothing) }).then(() => team.approve());
    await expect(amended).rejects.toMatchObject({ code: 'amend-failed', message: expect.stringContaining('a slip') });
  },
);

test('a run whose owner is paused in mid-task says so', async () => {
  const team = await world().team();
  await team.spawnMember({ name: 'm' });
  await team.run({ tasks: [{ id: 'a', owner: 'm', run: () => team.pause('m') }] }, { solo: true, wait: false });
  await expect.poll(async () => (await team.status()).reason, { timeout: 30_000 }).toContain('team.unpause("m")');
  await team.unpause('m');
  expect((await team.resume()).status).toBe('accepted');
});

/** A planner that says when it has begun, and answers only once the file `go` exists. */
function slowPlanner() {
  const before = `sh('touch "$OUTSIDE/begun"; until [ -e "$OUTSIDE/go" ]; do sleep 0.1; done');`;
  const here = planned([plan([task('a')])], { before });
  const begun = () => expect.poll(() => existsSync(join(here.outside, 'begun')), { timeout: 60_000 }).toBe(true);
  return { here, begun, go: () => writeFileSync(join(here.outside, 'go'), '') };
}

test('a waiting run has not stalled while its amendment is being planned', async () => {
  const { here, begun } = slowPlanner();
  const team = await here.team();
  const { run } = await team.run({ tasks: approving.slice(0, 1) }, { solo: true });
  await team.amend('Write b too.', { wait: false });
  await begun();
  const session = await openSession(here);
  onTestFinished(() => session.close());
  expect(await whyStalled(session, await readRun(session.bus, run))).toBeUndefined();
});

test('a goal that halted while nobody held its planning can be retried', async () => {
  const { here, begun, go } = slowPlanner();
  const first = await here.team();
  await first.goal('Write a.', { wait: false });
  await begun();
  await first.close();
  const { bus, close } = await openSession(here);
  const records = await bus.store.changes('actor.>', z.looseObject({}), 0);
  const { key, value } = records.find(({ key }) => key.includes('goal'));
  await bus.store.put(key, { memory: 'damaged' });
  await wake(bus, [value.identity]);
  await close();
  go();
  const team = await here.team();
  await team.idle();
  expect((await team.retry()).goal).toMatchObject({ state: 'waiting' });
});
