// What the team's limits remember, and what that holds back.
import { z } from 'zod';
import { identitySchema } from '../../actors/identity.js';
import { counted } from '../../common/counted.js';
import { inDollars } from '../../common/money.js';
import { noUsage, tokensOf, type Usage, usageSchema } from '../../common/usage.js';
import { isoOf, msOf } from '../../common/utc.js';
import { type Budget, budgetSchema } from '../../contract/model.js';
import { isExhausted } from '../budget.js';
import type { Held } from './protocol.js';

const DAY_MS = 86_400_000;

const daySchema = z.object({
  /** By UTC, which is the same on every host. */
  date: z.string(),
  spent: usageSchema,
  /** Agents that gave no count of a call, and of what. */
  uncounted: z.array(z.object({ agent: z.string(), unit: budgetSchema.keyof() })),
  /** It has been announced that the budget holds work back. */
  isTold: z.boolean().optional(),
});
export type Day = z.infer<typeof daySchema>;

export const limitsSchema = z.object({
  perDay: budgetSchema.optional(),
  day: daySchema,
  /** Those whose last call met a limit or an outage. `agent` is the name under which that call was made. */
  providers: z.array(
    z.object({
      provider: z.string(),
      agent: z.string(),
      faults: z.number(),
      /** With no `until` it waits for a person. */
      pause: z.object({ reason: z.string(), until: z.number().optional() }).optional(),
    }),
  ),
  /** `on` is a provider, or `day`. */
  waiters: z.array(z.object({ waiter: identitySchema, agent: z.string(), on: z.string() })),
});
export type Limits = z.infer<typeof limitsSchema>;

export function newLimits(): Limits {
  return { day: dayAt(0), providers: [], waiters: [] };
}

function dayAt(time: number): Day {
  return { date: isoOf(time).slice(0, 10), spent: noUsage, uncounted: [] };
}

export function endOf({ date }: Pick<Day, 'date'>): number {
  return msOf(date) + DAY_MS;
}

/** A clock that lags a little cannot turn the day back. One that ran far ahead does not hold it there. */
export function today({ day }: Pick<Limits, 'day'>, now: number): Day {
  return now >= endOf(day) || now < endOf(day) - 2 * DAY_MS ? dayAt(now) : day;
}

/** Why no agent of this provider may be called now. `underWay` is spending that has not been told yet. */
export function holdOf(
  limits: Limits,
  provider: string | undefined,
  now: number,
  underWay: Usage = noUsage,
): Omit<Held, 'type' | 'agent'> | undefined {
  const { perDay, providers } = limits;
  const day = today(limits, now);
  if (perDay && isExhausted({ budget: perDay, spent: day.spent, underWay: [underWay] })) {
    const spent = `The team's budget for ${day.date} is spent: ${describeDay(day.spent, perDay)}.`;
    const reason = `${spent} Work goes on at 00:00 UTC, or once you raise \`budget.per_day\` in troupe.yaml and run \`troupe resume\`.`;
    return { waitsFor: 'day', reason, needsPerson: false, ms: endOf(day) - now };
  }
  const pause = providers.find((each) => each.provider === provider)?.pause;
  if (!pause) return undefined;
  const ms = pause.until === undefined ? undefined : Math.max(0, pause.until - now);
  return { waitsFor: 'provider', reason: pause.reason, needsPerson: ms === undefined, ms };
}

export function describeDay(spent: Usage, { tokens, usd }: Budget): string {
  return [
    ...(tokens === undefined ? [] : [`${tokensOf(spent).toLocaleString('en-US')} of ${counted(tokens, 'token')}`]),
    ...(usd === undefined ? [] : [`${inDollars(spent.usd ?? 0)} of ${inDollars(usd)}`]),
  ].join(' and ');
}
