// A goal or a member has no admission to choose its agent, so it keeps its own note of which have been put off.
import { z } from 'zod';
import { clip, LONGEST } from '../common/caps.js';
import { type Choice, choose, passOver, unusableSchema, withUnusable } from './fallback.js';
import { describeHeld, type Held } from './limits/protocol.js';

export const rotaSchema = z.object({
  paused: z.array(
    z.object({ agent: z.string(), provider: z.string(), why: z.string(), needsPerson: z.boolean().optional() }),
  ),
  unusable: unusableSchema,
});
export type Rota = z.infer<typeof rotaSchema>;

/** A call that did nothing: its `provider` is paused, or it was a fallback's and `isUnusable`, or else the day is spent. */
interface PutOff {
  agent: string;
  reason?: string;
  provider?: string;
  isUnusable?: boolean;
}

const EMPTY: Rota = { paused: [], unusable: [] };

/** Undefined if all are paused or of no use. */
export function nextOf(chain: readonly string[], { paused, unusable }: Rota = EMPTY): Choice | undefined {
  const usable = chain.filter((name) => !unusable.some(({ agent }) => agent === name));
  return choose(usable, (name) => paused.find(({ agent }) => agent === name)?.why);
}

/** The rota after such a call, and who makes the next at once, if anyone can. No fallback gets round the day's budget. */
export function afterPutOff(
  chain: readonly string[],
  { paused, unusable }: Rota = EMPTY,
  { agent, reason = '', provider, isUnusable }: PutOff,
): { rota?: Rota; next?: Choice } {
  const withNext = (rota: Rota): { rota: Rota; next?: Choice } => ({ rota, next: nextOf(chain, rota) });
  if (isUnusable) return withNext({ paused, unusable: passOver(unusable, agent, reason) });
  if (provider === undefined) return {};
  const why = describeHeld({ agent, waitsFor: 'provider', reason: clip(reason, LONGEST.excerpt) });
  return withNext({ paused: [...paused.filter((each) => each.agent !== agent), { agent, provider, why }], unusable });
}

/** Takes the team's word on one of the pauses. */
export function afterHeld(rota: Rota | undefined, held: Held): Rota | undefined {
  const news = { why: describeHeld(held), needsPerson: held.needsPerson };
  return (
    rota && { ...rota, paused: rota.paused.map((each) => (each.agent === held.agent ? { ...each, ...news } : each)) }
  );
}

/** What was wrong with a fallback may have been mended during the pause, so that is forgotten too. */
export function afterResumed(rota: Rota | undefined, agent: string): Rota | undefined {
  return rota && { paused: rota.paused.filter((each) => each.agent !== agent), unusable: [] };
}

/** Those to wait for, of whom the first that comes back goes on. `last` made the last call. */
export function awaitedIn(rota: Rota | undefined, last: PutOff): Pick<PutOff, 'agent' | 'provider'>[] {
  return (rota?.paused.length ? rota.paused : [last]).map(({ agent, provider }) => ({ agent, provider }));
}

/** Why the work waits, now that `held` is known, and whether only a person can end that. */
export function standingOf(rota: Rota | undefined, held: Held): { reason: string; needsPerson: boolean } {
  const { paused, unusable } = afterHeld(rota, held) ?? EMPTY;
  if (paused.length === 0 || held.waitsFor === 'day')
    return { reason: describeHeld(held), needsPerson: held.needsPerson };
  return {
    reason: withUnusable(paused.map(({ why }) => why).join(' '), unusable),
    needsPerson: paused.every(({ needsPerson }) => needsPerson),
  };
}
