import { expect, onTestFinished, test, vi } from 'vitest';
import { z } from 'zod';
import { Turns } from '../../src/actors/router/turns.js';
import { Bus } from '../../src/bus/bus.js';
import { systemClock } from '../../src/common/clock.js';
import { openSession } from '../../src/session/session.js';
import { git } from '../support/repository.js';
import { sharedTeam } from '../support/shared-server.js';
import { world, writes } from '../support/world.js';

const nothing = (count: number) => Array.from({ length: count }, (_, n) => ({ id: `t${n}`, owner: 'm', run: () => n }));

/** Every key of the hot state, those of removed records included, once nobody hosts the team. */
async function hotKeys(here) {
  const { bus, close } = await openSession(here);
  const keys = (await bus.store.changes('>', z.object({}), 0).finally(close)).map(({ key }) => key);
  return keys.filter((key) => !key.startsWith('host.')).sort();
}

test('finished runs leave the hot state, and can still be read, retried, amended, updated and applied', async () => {
  const here = world();
  const owned = (id: string, more = {}) => writes(id, `${id}.txt`, { owner: 'm', ...more });
  const shaky = owned('b', { run: 'test -e "$OUTSIDE/mended" && echo b > b.txt', retries: 0 });
  const act = async (use) => {
    const team = await here.team();
    const result = await use(team).finally(() => team.close());
    expect(await hotKeys(here)).toEqual(['format', 'roster.m', 'router']);
    return result;
  };
  const { run, status } = await act((team) => team.run({ tasks: [owned('a'), shaky] }));
  expect(status).toBe('failed');
  git(here.dir, 'init', '--quiet', `${here.outside}/mended`);
  expect((await act((team) => team.retry('b', { run }))).status).toBe('accepted');
  const tasks = [owned('a'), shaky, owned('c')];
  expect((await act((team) => team.amend({ tasks }, { run, yes: true }))).status).toBe('accepted');
  git(here.dir, 'commit', '--quiet', '--allow-empty', '-m', 'Mine');
  expect((await act((team) => team.apply({ run }))).applied).toBe(true);
  const { tasks: reports } = await act((team) => team.status(run));
  expect(reports.map(({ attempts, evidence }) => [attempts, evidence.length > 0])).toEqual([
    [1, true],
    [2, true],
    [1, true],
  ]);
});

test('mail that an archived machine has taken has no effect when it comes again', async () => {
  const { open, manager } = await sharedTeam();
  const team = await open();
  let calls = 0;
  const { run } = await team.run({ tasks: ['a', 'b'].map((id) => ({ id, run: () => ++calls })) });
  const before = await team.status(run);
  const { last_seq: end } = (await manager.streams.info('troupe_shop_mail')).state;
  for (let seq = 1; seq <= end; seq++) {
    const { subject, data } = await manager.streams.getMessage('troupe_shop_mail', { seq });
    await manager.js.publish(subject, data);
  }
  expect(await team.resume({ run })).toEqual(before);
  expect(calls).toBe(2);
});

test('a paused owner takes one entry in the lease, and its mail is read again once', async () => {
  const { open, manager } = await sharedTeam();
  const team = await open();
  await team.spawnMember({ name: 'm' });
  await team.pause('m');
  await team.run({ tasks: nothing(100), max_tasks: 100 }, { wait: false });
  await team.pause('m');
  const lease = await manager.streams.getMessage('KV_troupe_shop_state', {
    last_by_subj: '$KV.troupe_shop_state.router',
  });
  expect(lease.json().parked).toHaveLength(1);

  const scans = vi.spyOn(Bus.prototype, 'scan');
  onTestFinished(() => scans.mockRestore());
  await team.unpause('m');
  expect((await team.resume()).status).toBe('accepted');
  const ofInbox = scans.mock.settledResults.filter((_, at) => scans.mock.calls[at][1].filter?.endsWith('.m.inbox'));
  expect(ofInbox.flatMap(({ value }) => value).length).toBeLessThan(600);
});

test('old mail is trimmed past mail that waits', async () => {
  const { open, manager } = await sharedTeam();
  const team = await open();
  for (const name of ['waits', 'reads']) await team.spawnMember({ name, machine: 'tally' });
  await team.idle();
  await team.pause('waits');
  for (const name of ['waits', 'reads', 'reads']) await team.send(name, { type: 'add', amount: 1 });
  await team.idle();
  await team.close();

  const later = vi.spyOn(systemClock, 'now').mockImplementation(() => Date.now() + 31 * 24 * 3600 * 1000);
  onTestFinished(() => later.mockRestore());
  const again = await open();
  expect((await manager.streams.info('troupe_shop_mail')).state.messages).toBe(1);
  await again.unpause('waits');
  await again.idle();
  expect((await again.snapshot('waits')).context).toEqual({ total: 1 });
});

test('the router stops reading while too much is unhandled, and loses nothing', async () => {
  const { open, manager } = await sharedTeam();
  const first = await open();
  await first.spawnMember({ name: 'm', machine: 'tally' });
  await first.close();
  const body = { amount: 1, padding: 'x'.repeat(250_000) };
  for (let n = 0; n < 200; n++) {
    const mail = { v: 1, id: `${n}`, from: 'user', to: 'member.m', type: 'add', at: '', body };
    await manager.js.publish('team.shop.member.m.inbox', JSON.stringify(mail));
  }
  // No turn can end until the router has stopped reading.
  const { tail } = Bus.prototype;
  let read = 0;
  let release;
  const stopped = new Promise((resolve) => {
    release = resolve;
  });
  const spies = [
    vi.spyOn(Bus.prototype, 'tail').mockImplementation(function (log, range, onEntry) {
      const reading = tail.call(this, log, range, (entry) => onEntry(entry, read++));
      return { ...reading, stop: () => release(read, reading.stop()) };
    }),
    vi.spyOn(Turns.prototype, 'deliver').mockImplementationOnce(async function (...args) {
      await stopped;
      return this.deliver(...args);
    }),
  ];
  onTestFinished(() => spies.forEach((spy) => void spy.mockRestore()));
  const team = await open();
  expect(await stopped).toBeLessThan(150);
  await team.idle();
  expect((await team.snapshot('m')).context).toEqual({ total: 200 });
});
