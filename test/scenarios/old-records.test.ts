import { expect, onTestFinished, test, vi } from 'vitest';
import { createMachine } from 'xstate';
import { tell } from '../../src/index.js';
import { git } from '../support/repository.js';
import { cloneOf, managerOf, sharedServer } from '../support/shared-server.js';
import { world, writes } from '../support/world.js';

const large = { type: 'hear', text: 'x'.repeat(210_000) };
const machines = { crier: createMachine({ on: { cry: { actions: tell('crier', large) }, hear: {} } }) };

async function sharedTeam() {
  const { url } = await sharedServer();
  const { streams } = await managerOf(url);
  const subjects = async (stream: string, filter: string) =>
    Object.keys((await streams.info(stream, { subjects_filter: filter })).state.subjects ?? {});
  vi.useFakeTimers({ toFake: ['Date'], shouldAdvanceTime: true });
  onTestFinished(() => void vi.useRealTimers());
  return {
    options: { nats: url, name: 'shop', machines },
    aMonthLater: () => vi.setSystemTime(Date.now() + 31 * 24 * 3600 * 1000),
    jobKeys: () => subjects('KV_troupe_shop_state', '$KV.troupe_shop_state.job.>'),
    bytes: async () => (await streams.info('OBJ_troupe_shop_blobs')).state.bytes,
    blobs: async (kind: string) =>
      (await subjects('OBJ_troupe_shop_blobs', '$O.troupe_shop_blobs.M.>'))
        .map((subject) => Buffer.from(subject.split('.').at(-1), 'base64url').toString())
        .filter((name) => name.startsWith(kind)),
  };
}

test('`clean` removes old outboxes, but none that unhandled mail or a member may need', async () => {
  const { options, aMonthLater, jobKeys, bytes, blobs } = await sharedTeam();
  const here = world();
  const first = await here.team(options);
  for (const name of ['crier', 'echo', 'paused']) await first.spawnMember({ name, machine: 'crier' });
  await first.pause('paused');
  await first.send('paused', { type: 'hear' });
  // The crier takes a later turn, and the echo's last turn stays the one with the large outbox.
  for (const name of ['crier', 'echo']) await first.send(name, { type: 'cry' });
  const report = await first.run({ tasks: ['a', 'b'].map((id) => ({ id, run: () => id })) });
  await first.idle();
  await first.clean();
  expect(await blobs('outbox')).toHaveLength(2);
  await first.close();

  aMonthLater();
  const second = await here.team(options);
  await second.clean();
  expect([await jobKeys(), (await blobs('outbox')).length]).toEqual([[], 2]);
  await second.unpause('paused');
  await second.idle();
  await second.close();

  const third = await here.team(options);
  const before = await bytes();
  expect((await third.clean()).records.bytes).toBeGreaterThan(210_000);
  expect(before - (await bytes())).toBeGreaterThan(210_000);
  expect([await jobKeys(), (await blobs('outbox')).length]).toEqual([[], 1]);
  expect(await third.status()).toEqual(report);
});

test('`clean` removes the old bundles of commits that were pushed, and no other', async () => {
  const { options, aMonthLater, blobs } = await sharedTeam();
  const origin = world();
  const user = cloneOf(origin.dir);
  const first = await user.team(options);
  const pushed = await first.run({ tasks: [writes('pushed')] }, { solo: true });
  git(user.dir, 'push', '--quiet', 'origin', pushed.branch);
  const kept = await first.run({ tasks: [writes('kept')] }, { solo: true, base: pushed.branch });
  const all = await blobs('bundle');
  expect((await first.clean()).bundles.count).toBe(0);
  await first.close();

  aMonthLater();
  const second = await user.team(options);
  expect((await second.clean()).bundles.count).toBe(1);
  await second.close();
  expect(await blobs('bundle')).toEqual(all.filter((name) => !name.includes(pushed.head)));
  const late = cloneOf(origin.dir);
  expect((await (await late.team(options)).apply({ run: kept.run })).applied).toBe(true);
});
