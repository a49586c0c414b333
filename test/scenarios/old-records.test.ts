import { expect, onTestFinished, test, vi } from 'vitest';
import { git } from '../support/repository.js';
import { cloneOf, managerOf, sharedServer } from '../support/shared-server.js';
import { world, writes } from '../support/world.js';

async function sharedTeam() {
  const { url } = await sharedServer();
  const { streams } = await managerOf(url);
  const subjects = async (stream: string, filter: string) =>
    Object.keys((await streams.info(stream, { subjects_filter: filter })).state.subjects ?? {});
  vi.useFakeTimers({ toFake: ['Date'], shouldAdvanceTime: true });
  onTestFinished(() => void vi.useRealTimers());
  return {
    options: { nats: url, name: 'shop' },
    aMonthLater: () => vi.setSystemTime(Date.now() + 31 * 24 * 3600 * 1000),
    bytes: async () => (await streams.info('OBJ_troupe_shop_blobs')).state.bytes,
    blobs: async (kind: string) =>
      (await subjects('OBJ_troupe_shop_blobs', '$O.troupe_shop_blobs.M.>'))
        .map((subject) => Buffer.from(subject.split('.').at(-1), 'base64url').toString())
        .filter((name) => name.startsWith(kind)),
  };
}

test('`clean` removes the parcel of a large turn that a crash left, once it is old', async () => {
  const { options, aMonthLater, bytes, blobs } = await sharedTeam();
  const here = world();
  const first = await here.team(options);
  await first.hosting.session.bus.blobs.put('outbox-left', { value: 'x'.repeat(210_000) });
  const report = await first.run({ tasks: ['a', 'b'].map((id) => ({ id, run: () => id })) });
  await first.clean();
  expect(await blobs('outbox')).toHaveLength(1);
  await first.close();

  aMonthLater();
  const second = await here.team(options);
  const before = await bytes();
  expect((await second.clean()).records.bytes).toBeGreaterThan(210_000);
  expect(before - (await bytes())).toBeGreaterThan(200_000);
  expect(await blobs('outbox')).toEqual([]);
  expect(await second.status()).toEqual(report);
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
