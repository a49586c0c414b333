import { expect, onTestFinished, test, vi } from 'vitest';
import { z } from 'zod';
import { mail } from '../../src/actors/effects.js';
import { flush } from '../../src/actors/outbox.js';
import { openSession } from '../../src/session/session.js';
import { scratch } from '../support/scratch.js';

const identity = { address: 'member.ledger' };
const alarm = 'alarm.busy.member.ledger';
/** A turn in which an invoked promise ended, and the machine sent mail. */
const record = {
  identity,
  format: 2,
  turn: 2,
  machine: 'ledger',
  memory: { snapshot: { value: 'done', context: {}, children: {} }, timers: [], invocations: {} },
  cursor: 1,
  seen: [],
  spilled: false,
  sent: 1,
  at: '',
  outbox: { effects: [mail({ address: 'member.audit' }, { type: 'done' })] },
  unprompted: true,
  alarms: { set: [], clear: [alarm] },
};

async function markedBusy() {
  const { bus, close } = await openSession({ dir: scratch() });
  onTestFinished(close);
  await bus.store.put(alarm, { identity });
  return { bus, isMarked: async () => (await bus.store.get(alarm, z.object({}))) !== undefined };
}

test('a machine stays marked as busy until the mail of its last turn is stored', async () => {
  const { bus, isMarked } = await markedBusy();
  const post = bus.post.bind(bus);
  vi.spyOn(bus, 'post').mockImplementation(async (envelopes) => {
    // These writes come after any that `flush` makes beside the mail.
    for (const key of ['one', 'two']) await bus.store.put(key, {});
    expect(await isMarked()).toBe(true);
    return post(envelopes);
  });
  await flush(bus, undefined, record);
  expect(await isMarked()).toBe(false);
});

test('a host that comes back late leaves the mark of a later turn', async () => {
  const { bus, isMarked } = await markedBusy();
  await bus.store.put(alarm, { identity, turn: 3 });
  await flush(bus, undefined, record);
  expect(await isMarked()).toBe(true);
});
