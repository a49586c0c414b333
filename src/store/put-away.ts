// The runs that have left the inbox, each for as long as its journal does not grow.
import { z } from 'zod';
import type { Bus } from '../bus/bus.js';
import { fromToken, token } from '../bus/subjects.js';
import type { Tail } from '../bus/tail.js';
import { runJournal } from '../machines/events.js';

/** A run that nobody dismissed needed nothing, and is noted only so that it need not be read again. */
const putAwaySchema = z.object({ place: z.number(), isDismissed: z.boolean() });
export type PutAway = z.infer<typeof putAwaySchema>;

const PREFIX = 'put-away.';

/** The place of a run's latest event. */
export async function placeOf(bus: Bus, run: string): Promise<number> {
  return (await bus.newest('journal', bus.subjects.journal(runJournal(run))))?.seq ?? 0;
}

export function putAway(bus: Bus, run: string, record: PutAway): Promise<void> {
  return bus.archive.put(PREFIX + token(run), record);
}

/** No run is at place 0. */
export function putBack(bus: Bus, run: string): Promise<void> {
  return putAway(bus, run, { place: 0, isDismissed: false });
}

export function followPutAway(bus: Bus, onChange: (run: string, record: PutAway | undefined) => void): Tail {
  return bus.archive.watch(`${PREFIX}*`, putAwaySchema, (key, record) =>
    onChange(fromToken(key.slice(PREFIX.length)), record?.value),
  );
}
