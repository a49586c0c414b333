import type { z } from 'zod';
import { recordKey, recordSchema } from '../actors/record.js';
import type { Bus } from '../bus/bus.js';
import type { Plan } from '../machines/plan.js';
import { queueStateSchema } from '../machines/queue/context.js';

/** The head with all that has been accepted, and the project's checks as the run applies them. */
export async function queueState({ bus }: { bus: Bus }, plan: Plan): Promise<z.infer<typeof queueStateSchema>> {
  const record = await bus.store.get(recordKey(plan.queue), recordSchema);
  if (record) return queueStateSchema.parse(record.value.memory.snapshot.context);
  return { head: plan.stored.git?.start ?? '', standards: { checks: plan.settings.checks, deferred: [] } };
}
