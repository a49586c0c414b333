// What a run's journal says of its issue and its pull request.
import { z } from 'zod';

export const issueLinkSchema = z.object({ number: z.number(), url: z.string() });

export const pullRequestSchema = z.object({ ...issueLinkSchema.shape, state: z.enum(['open', 'merged', 'closed']) });
export type PullRequest = z.infer<typeof pullRequestSchema>;

/** Why a job on the forge failed. `waitMs` is how long the forge wants to be left alone, and `pollMs` the team's pace. */
export const troubleSchema = z.object({
  code: z.string(),
  message: z.string(),
  waitMs: z.number().optional(),
  pollMs: z.number(),
});
export type Trouble = z.infer<typeof troubleSchema>;

/** What the forge says of a pull request's last commit. `isStale`: the review was of an earlier one. */
export const verdictsSchema = z.object({
  checks: z
    .object({
      listed: z.array(
        z.object({ name: z.string(), state: z.enum(['pending', 'green', 'red']), url: z.string().optional() }),
      ),
      total: z.number(),
    })
    .optional(),
  reviews: z.array(z.object({ by: z.string(), isApproval: z.boolean(), isStale: z.boolean() })).optional(),
});
export type Checks = NonNullable<z.infer<typeof verdictsSchema>['checks']>;

export const forgeStandingSchema = z.object({
  issue: issueLinkSchema.optional(),
  pullRequest: pullRequestSchema.optional(),
  forge: z.object({
    state: z.enum(['working', 'resting', 'waiting', 'retrying', 'ended']),
    reason: z.string().optional(),
    /** While it is `waiting`. */
    waitId: z.string().optional(),
    /** While it is `retrying`: that of the error. */
    code: z.string().optional(),
    /** The last commit of the run's that the pull request is known to have. */
    head: z.string().optional(),
    ...verdictsSchema.shape,
  }),
});
export type ForgeStanding = z.infer<typeof forgeStandingSchema>;

const LONGEST_WAIT_IN_POLLS = { passing: 10, lasting: 120 };

/** Whether it ends with nobody's help. */
export function isPassing({ code }: Pick<Trouble, 'code'>): boolean {
  return code === 'forge-limit' || code === 'forge-down';
}

/** For a job that failed without saying why it did. */
export function unforeseen(message: string): Trouble {
  return { code: 'internal', message, pollMs: 60_000 };
}

export function retryMs(trouble: Trouble, tries: number): number {
  const { waitMs = 0, pollMs } = trouble;
  const longest = LONGEST_WAIT_IN_POLLS[isPassing(trouble) ? 'passing' : 'lasting'];
  return Math.max(waitMs, pollMs * Math.min(2 ** (tries - 1), longest));
}
