// A change is checked while it is reviewed, and lands once it has passed both. Nobody else waits for that review.
import type { Plan } from '../plan.js';
import type { MergeOutcome, Offer } from '../protocol.js';
import { isLastBatch, LARGEST_BATCH, type Queue } from './context.js';
import { nextBatch } from './groups.js';

/** What to try next. It is empty if there is nothing to try. */
export function chooseBatch(plan: Plan, { accepted, ready, batchSize, checked }: Queue): Offer[] {
  const among = (test: (offer: Offer) => boolean): Offer[] => nextBatch(plan, accepted, ready.filter(test), batchSize);
  const isReviewed = ({ review }: Offer): boolean => review === undefined;
  const isTimely = ({ review }: Offer): boolean => review !== 'slow';
  // Once a check has ended before a review, the reviewed go alone, so that they lose no second one.
  const first = among(checked ? isReviewed : isTimely);
  return first.length > 0 ? first : among(checked ? isTimely : () => true);
}

/**
 * Whether to begin again with a new offer, because the run then ends one check from now and not up to two. That is for
 * a change that stands on the batch, or a batch that could not land yet anyway.
 */
export function completesRun(plan: Plan, queue: Queue, offer: Offer): boolean {
  if (queue.batchSize < LARGEST_BATCH || !(offer.after?.length || isUnreviewed(queue))) return false;
  const batch = chooseBatch(plan, { ...queue, ready: [...queue.ready, offer] });
  return batch.includes(offer) && isLastBatch(plan, { ...queue, batch });
}

export function mayLand({ ready }: Queue, { landed }: Pick<MergeOutcome, 'landed'>): boolean {
  return landed.every(({ index }) => ready.some((offer) => offer.index === index && offer.review === undefined));
}

function isUnreviewed({ batch, ready }: Queue): boolean {
  return batch.every(({ index }) => ready.some((offer) => offer.index === index && offer.review));
}

/** Keeps a passed check until the reviews of all that is in it have ended. */
export function withChecked({ ready }: Queue, checked: MergeOutcome): Pick<Queue, 'ready' | 'checked'> {
  const isSlow = (offer: Offer): boolean =>
    offer.review !== undefined && checked.landed.some(({ index }) => index === offer.index);
  return { checked, ready: ready.map((offer) => (isSlow(offer) ? { ...offer, review: 'slow' } : offer)) };
}

/** A check says nothing of its batch without one of the changes. */
export function withoutOffers({ ready, checked }: Queue, indexes: readonly number[]): Pick<Queue, 'ready' | 'checked'> {
  const isGone = ({ index }: { index: number }): boolean => indexes.includes(index);
  return {
    ready: ready.filter((offer) => !isGone(offer)),
    checked: checked?.landed.some(isGone) ? undefined : checked,
  };
}
