// What is said to the team's limits, and what they reply.
import { z } from 'zod';
import { type Effect, mail } from '../../actors/effects.js';
import { type Identity, identitySchema } from '../../actors/identity.js';
import { usageSchema } from '../../common/usage.js';
import { budgetSchema } from '../../contract/model.js';
import { ADMISSION } from '../plan.js';
import { message } from '../step.js';

/** Each run's admission is a part of it. */
export const LIMITS: Identity = { address: ADMISSION };

/** A goal or a member that waits asks again after this long, in case there was no room to list it. */
export const ASK_AGAIN_MS = 3_600_000;

const waitSchema = z.object({
  waiter: identitySchema,
  /** The waiter's name for the agent, which the reply repeats. */
  agent: z.string(),
  /** Absent where it was the day's budget that stopped the work. */
  provider: z.string().optional(),
  /** A person wants the provider tried now. */
  lift: z.boolean().optional(),
});
export type Wait = z.infer<typeof waitSchema>;

export const limitsMailSchema = z.discriminatedUnion('type', [
  message('cap.set', { perDay: budgetSchema.optional() }),
  /** `usage` is what the call has spent since its last word. */
  message('call.spending', { usage: usageSchema }),
  message('call.ended', {
    usage: usageSchema,
    agent: z.string(),
    provider: z.string(),
    fault: z.object({ reason: z.string(), ms: z.number().optional() }).optional(),
    /** The provider did its part. */
    served: z.boolean(),
    /** What the call gave no count of. */
    uncounted: z.array(budgetSchema.keyof()),
  }),
  /** Work came back `paused`. The reply is `provider.resumed`, at once or after `limits.held`. */
  message('wait.begun', waitSchema.shape),
  message('pause.ended', { provider: z.string() }),
  message('day.ended', { date: z.string() }),
  message('pauses.lifted', {}),
]);
export type LimitsMail = z.infer<typeof limitsMailSchema>;

export const heldSchema = message('limits.held', {
  agent: z.string(),
  waitsFor: z.enum(['provider', 'day']),
  reason: z.string(),
  needsPerson: z.boolean(),
  /** Until it ends by itself. */
  ms: z.number().optional(),
});
export type Held = z.infer<typeof heldSchema>;

/** The agent may be tried again. If something else holds it back by now, that work only comes back `paused`. */
export const resumedSchema = message('provider.resumed', { agent: z.string() });

export function beginWait(wait: Wait): Effect {
  return mail(LIMITS, { type: 'wait.begun', ...wait } satisfies LimitsMail);
}

export function describeHeld({ agent, waitsFor, reason }: Pick<Held, 'agent' | 'waitsFor' | 'reason'>): string {
  return waitsFor === 'day' ? reason : `${agent} is paused: ${reason}`;
}
