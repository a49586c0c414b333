import type { z } from 'zod';
import type { Identity } from '../actors/identity.js';
import { recordKey, recordSchema } from '../actors/record.js';
import type { Bus } from '../bus/bus.js';

/** A machine's stored context, read without waking it. Undefined if it has had no mail yet. */
export async function contextOf<T>(
  { bus }: { bus: Bus },
  identity: Identity,
  schema: z.ZodType<T>,
): Promise<T | undefined> {
  const record = await bus.store.get(recordKey(identity), recordSchema);
  return record && schema.parse(record.value.memory.snapshot.context);
}
