// The queue moves in units: one task's offer, or those of a whole group.
import type { Plan } from '../plan.js';
import type { MergeOutcome, Offer } from '../protocol.js';
import type { Failure, Unlanded } from '../step.js';

/** Those that a task must still land with. Once it has landed, a repair of it lands alone. */
export function unlandedPartners(plan: Plan, accepted: readonly number[], index: number): number[] {
  const partners = plan.partnersOf(index);
  return partners.length === 0 || accepted.includes(index) ? [] : partners.filter((other) => !accepted.includes(other));
}

/** In the order of their first offers. A group that lacks an offer is passed over, and so is what would come before its footing. */
export function* unitsOf(plan: Plan, accepted: readonly number[], offers: readonly Offer[]): Generator<Offer[]> {
  const seen = new Set<number>();
  const before = new Map<number, string>();
  const isDue = ({ after = [] }: Offer): boolean => after.every(({ index, commit }) => before.get(index) === commit);
  for (const offer of offers) {
    if (seen.has(offer.index)) continue;
    const members = [offer.index, ...unlandedPartners(plan, accepted, offer.index)];
    for (const index of members) seen.add(index);
    const unit = members.length === 1 ? [offer] : offers.filter(({ index }) => members.includes(index));
    if (unit.length < members.length || !unit.every(isDue)) continue;
    for (const { index, commit } of unit) before.set(index, commit);
    yield unit;
  }
}

/** The first unit, and as many more as keep within `size` offers. */
export function nextBatch(plan: Plan, accepted: readonly number[], ready: readonly Offer[], size: number): Offer[] {
  const batch: Offer[] = [];
  for (const unit of unitsOf(plan, accepted, ready)) {
    if (batch.length > 0 && batch.length + unit.length > size) break;
    batch.push(...unit);
  }
  return batch;
}

/** The same offer, no longer waiting for those of its footing that have landed. */
export function grounded(offer: Offer, hasLanded: (change: Unlanded) => boolean): Offer {
  return offer.after ? { ...offer, after: offer.after.filter((change) => !hasLanded(change)) } : offer;
}

/** Who gets a unit's failure: those that the merge blames, or else all. Each takes in only its own part of a rewrite. */
export function returnsOf(
  unit: readonly Offer[],
  failure: Failure,
  blamed: MergeOutcome['blamed'],
): { index: number; failure: Failure }[] {
  if (!blamed) return unit.map(({ index }) => ({ index, failure }));
  return blamed.map(({ index, rewritten }) => {
    const evidence = failure.evidence.map((item) => (item.kind === 'command' ? { ...item, rewritten } : item));
    return { index, failure: { ...failure, evidence } };
  });
}
