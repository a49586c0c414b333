// The rounds of comments that a run has had, or is to have, from the dashboard, the terminal and its pull request.
import { z } from 'zod';
import type { Bus } from '../bus/bus.js';

const roundSchema = z.object({
  key: z.string(),
  /** The blob of its remarks. */
  remarks: z.string(),
  at: z.string(),
  /** The run's head when it came. */
  head: z.string(),
  /** Absent for a pull request's, whose escort sees to it. `kept` waits until the run is accepted. */
  state: z.enum(['kept', 'given', 'withdrawn']).optional(),
  /** The host that is giving it to the run. */
  giver: z.string().optional(),
  /** Why the run did not take it. */
  problem: z.string().optional(),
});
export type ReviewRound = z.infer<typeof roundSchema>;

const reviewSchema = z.object({ rounds: z.array(roundSchema), changes: z.number() });

/** The oldest first. `changes` counts the writes. */
export async function readReview(bus: Bus, run: string): Promise<z.infer<typeof reviewSchema>> {
  return (await bus.archive.get(keyOf(run), reviewSchema))?.value ?? { rounds: [], changes: 0 };
}

/** `change` returns undefined to leave the round as it is. Resolves with the round as it then stands. */
export async function changeRound(
  bus: Bus,
  run: string,
  key: string,
  change: (round: ReviewRound | undefined) => ReviewRound | undefined,
): Promise<ReviewRound | undefined> {
  const isIt = (round: ReviewRound): boolean => round.key === key;
  const review = await bus.archive.update<z.infer<typeof reviewSchema>>(
    keyOf(run),
    reviewSchema,
    ({ rounds, changes } = { rounds: [], changes: 0 }) => {
      const next = change(rounds.find(isIt));
      const place = rounds.findIndex(isIt);
      return next && { rounds: place < 0 ? [...rounds, next] : rounds.with(place, next), changes: changes + 1 };
    },
  );
  return review?.rounds.find(isIt);
}

function keyOf(run: string): string {
  return `review.${run}`;
}
