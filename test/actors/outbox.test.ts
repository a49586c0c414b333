import { expect, onTestFinished, test, vi } from 'vitest';
import { z } from 'zod';
import { mail } from '../../src/actors/effects.js';
import { flush } from '../../src/actors/outbox.js';
import { openSession } from '../../src/team/session.js';
import { scratch } from '../support/scratch.js';

test('a machine stays marked as busy until the mail of its last turn is stored', async () => {
  const { bus, close } = await openSession({ dir: scratch() });
  onTestFinished(close);
  const identity = { address: 'member.ledger' };
  const alarm = 'alarm.busy.member.ledger';
  const outbox = { effects: [mail({ address: 'member.audit' }, { type: 'done' })] };
  const record = { identity, outbox, alarms: { set: [], clear: [alarm] }, sent: 1, at: '' };
  const isMarked = async () => (await bus.store.get(alarm, z.object({}))) !== undefined;
  await bus.store.put(alarm, { identity });

  // Only the mark would tell the next host to send it, if this one died meanwhile.
  const post = bus.post.bind(bus);
  vi.spyOn(bus, 'post').mockImplementation(async (envelopes) => {
    await bus.store.put('meanwhile', {});
    await bus.store.put('meanwhile', {});
    expect(await isMarked()).toBe(true);
    return post(envelopes);
  });
  await flush(bus, undefined, record);
  expect(await isMarked()).toBe(false);
});
