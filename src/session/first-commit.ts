// Format 1 had no commit log. It kept jobs and alarms as records, and each machine's last effects in its own record.
import { z } from 'zod';
import { jobsAfter } from '../actors/commit/changes.js';
import { effectSchema } from '../actors/effects.js';
import { keyOf } from '../actors/identity.js';
import { jobRecordSchema, outcomeMail } from '../actors/job.js';
import { authorOf, seal } from '../actors/seal.js';
import { emptyTables, linesOf } from '../actors/stored/commit.js';
import type { Progress } from '../actors/stored/lease.js';
import { alarmIn, recordSchema } from '../actors/stored/record.js';
import type { Bus } from '../bus/bus.js';
import type { Envelope } from '../bus/envelope.js';
import { NEVER_WRITTEN } from '../bus/store.js';

const outboxSchema = z.object({ effects: z.array(effectSchema) });

export const formerSchemas = {
  actor: recordSchema.extend({
    /** The last turn's effects, or the name of the blob that holds them. */
    outbox: z.union([outboxSchema, z.object({ blob: z.string() })]).optional(),
    /** The turn took no mail. */
    unprompted: z.boolean().optional(),
    alarms: z.object({ set: z.array(z.string()), clear: z.array(z.string()) }).optional(),
  }),
  job: jobRecordSchema.extend({ outcome: z.looseObject({ type: z.string() }).optional() }),
};
type FormerRecord = z.infer<typeof formerSchemas.actor>;

/** Does what the last turns may have left undone, and begins the log. Safe to repeat, since receivers know repeats. */
export async function makeFirstCommit(bus: Bus, progress: Progress): Promise<void> {
  // An upgrade that was killed may have left the first messages of a large commit.
  const { commits, end } = await bus.commits.read();
  if (commits.length > 0) return;
  const rows = emptyTables();
  const stored = await bus.store.changes('job.*.*', formerSchemas.job, NEVER_WRITTEN);
  // The mark of a removed job says that it has been done.
  const known = new Set(stored.map(({ key }) => key));
  const outcomes: Envelope[] = [];
  for (const { key, value } of stored) {
    if (value?.outcome) outcomes.push(outcomeMail(key, value, value.outcome, bus.clock.now(), 1));
    else if (value) rows.job.set(key, value);
  }
  for (const record of (await bus.store.list('actor.>', formerSchemas.actor)).values()) {
    const { identity, outbox, format } = record;
    const alarm = alarmIn(record.memory);
    if (alarm.busy || alarm.due !== undefined) rows.alarm.set(keyOf(identity), { identity, ...alarm });
    if (!outbox || isCarriedOut(record, progress)) continue;
    const { effects } = 'blob' in outbox ? await bus.blobs.get(outbox.blob, outboxSchema) : outbox;
    const { mail, events } = seal(authorOf(identity, record.sent, record.at, format), effects);
    bus.outlet.add(events.flatMap((event) => bus.encodeEvent(event)));
    await bus.outlet.flush();
    await bus.post(chained(mail));
    for (const [key, job] of jobsAfter(identity, effects, rows.job, format))
      if (rows.job.has(key) || !known.has(key)) rows.job.set(key, job);
  }
  await bus.post(outcomes);
  const head = { term: 'upgrade', written: 0, published: 0, settled: true, whole: true };
  const lines = linesOf({ rows, records: new Map(), messages: [] });
  // The jobs' records are dropped next, so another's commit must be seen to be complete.
  if (!(await bus.commits.append(head, lines, end))) await makeFirstCommit(bus, progress);
}

/** Mail counted as handled only once its turn's effects were out. */
function isCarriedOut({ identity, cursor, unprompted }: FormerRecord, { floor, parked }: Progress): boolean {
  return !unprompted && cursor <= floor && !parked.some((each) => each.identity.address === identity.address);
}

/** Each names the one before it to the same receiver, as it did when it was first sent. */
function chained(mail: readonly Envelope[]): Envelope[] {
  const lastTo = new Map<string, number | undefined>();
  return mail.map((envelope) => {
    const { to: address, part, order } = envelope;
    const receiver = keyOf({ address, part });
    const after = lastTo.get(receiver);
    lastTo.set(receiver, order?.n);
    return { ...envelope, order: order && { ...order, after } };
  });
}
