// How the slots of `team_concurrency` are shared between runs.
import { z } from 'zod';

/** What one host has and wants for one run. It lapses with the host, so that no slot outlives its worker. */
const claimSchema = z.object({
  host: z.string(),
  run: z.string(),
  held: z.number(),
  wanted: z.number(),
  /** Its place in line: the lowest has gone longest without a new slot. */
  turn: z.number(),
});
type Claim = z.infer<typeof claimSchema>;
export type Need = Pick<Claim, 'run' | 'held' | 'wanted'>;

export const slotsSchema = z.object({ limit: z.number().optional(), claims: z.array(claimSchema) });
export type Slots = z.infer<typeof slotsSchema>;

/**
 * The record once `host` has said what it needs, and taken the free slots that are its due. Each goes to the run that
 * holds fewest, and among those in turn. One that is another host's due is left for that host to take.
 */
export function share(slots: Slots, host: string, needs: readonly Need[], dead: ReadonlySet<string>): Slots {
  const { limit } = slots;
  if (limit === undefined) return { claims: [] };
  const own = new Map(needs.map((need) => [need.run, need]));
  const kept = slots.claims.flatMap((claim) => {
    if (claim.host !== host) return dead.has(claim.host) ? [] : { ...claim };
    return own.has(claim.run) ? { ...claim, ...own.get(claim.run) } : [];
  });
  let last = Math.max(0, ...slots.claims.map(({ turn }) => turn));
  // A newcomer goes before the run that was served last, and after those that waited then.
  const added = needs
    .filter(({ run }) => !kept.some((claim) => claim.host === host && claim.run === run))
    .map((need) => ({ host, ...need, turn: last - 1 }));
  const claims = [...kept, ...added];

  const dealt = claims.map((claim) => ({ ...claim }));
  const heldBy = (run: string): number => heldIn(dealt.filter((claim) => claim.run === run));
  for (let free = limit - heldIn(claims); free > 0; free--) {
    const [next] = dealt
      .filter(({ wanted }) => wanted > 0)
      .sort((a, b) => heldBy(a.run) - heldBy(b.run) || a.turn - b.turn);
    if (!next) break;
    Object.assign(next, { held: next.held + 1, wanted: next.wanted - 1, turn: ++last });
  }
  return { limit, claims: claims.map((claim, at) => (claim.host === host && dealt[at]) || claim) };
}

export function heldIn(claims: readonly Claim[]): number {
  return claims.reduce((sum, { held }) => sum + held, 0);
}
