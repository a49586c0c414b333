// What an escort remembers, and how a sight, a ruling or a finished act changes that.
import { z } from 'zod';
import {
  type Act,
  type ActReport,
  actSchema,
  type Branch,
  briefSchema,
  type Question,
  type Round,
  roundSchema,
  type Sight,
  sightSchema,
} from './protocol.js';
import { forgeStandingSchema, pullRequestSchema, troubleSchema } from './standing.js';

export const escortSchema = z.object({
  run: z.string(),
  brief: briefSchema.optional(),
  jobs: z.number(),
  sight: sightSchema.optional(),
  /** It was nudged while a job ran. */
  isStale: z.boolean().optional(),
  /** The act under way, and the last that was done since it rested. */
  act: actSchema.optional(),
  done: actSchema.optional(),
  trouble: troubleSchema.optional(),
  tries: z.number(),
  shown: forgeStandingSchema.optional(),
  ending: z.string().optional(),
  /** A person wants it to go on after it had ended, whatever has become of its issue. */
  isReopened: z.boolean().optional(),

  pull: pullRequestSchema.optional(),
  /** The head that the pull request was last brought up to. */
  published: z.string().optional(),
  /** The last tip of the forge's branch that the run had taken in, and when that was first seen. */
  tip: z.object({ commit: z.string(), since: z.number() }).optional(),
  /** By branch, the last tip that it gave the run to merge. For the run's own branch, since it last published. */
  merged: z.record(z.string(), z.string()),
  hasHadCi: z.boolean().optional(),
  /** While it wants to merge. Each merge moves the base that the next must have, so the lookout gives turns. */
  turn: z.object({ ticket: z.number(), isGiven: z.boolean() }).optional(),

  /** The comments that it has dealt with, and the keys of what it has posted. */
  heard: z.array(z.string()),
  posted: z.array(z.string()),
  /** The keys of its own questions that a person has approved. */
  allowed: z.array(z.string()),
  /** CI definitions whose change a person has refused, and how often one has. */
  takeBack: z.array(z.string()).optional(),
  refusals: z.number(),

  /** Whether the forge may have set work going, as against a person at the terminal. */
  hasForgeWork: z.boolean().optional(),
  /** A round that was ordered. Its job may fail after the run has taken it, so the next sight tells. */
  offered: roundSchema.optional(),
  /** The round whose replies are still to be posted. */
  round: roundSchema.optional(),
  /** All rounds so far, and how many of them came before a person last allowed more. */
  rounds: z.number(),
  excused: z.number(),
  /** The last commit whose red CI went to its owner. */
  mended: z.string().optional(),
});
export type Escort = z.infer<typeof escortSchema>;

export function newEscort(run: string): Escort {
  return { run, jobs: 0, tries: 0, merged: {}, heard: [], posted: [], allowed: [], refusals: 0, rounds: 0, excused: 0 };
}

/**
 * Whether the run has yet to take in what a person did to its branch. To wind that back is a change too, and so is
 * to take away a push that the run was given since it last published.
 */
export function isOwed({ merged }: Escort, { name, tip, isTakenIn, isRewound }: Branch): boolean {
  return !isTakenIn || ((isRewound === true || name in merged) && merged[name] !== tip);
}

export function afterSight(escort: Escort, sight: Sight): Escort {
  const { branch, pull = escort.pull, ci, at, run } = sight;
  const isNewTip = branch && !isOwed(escort, branch) && branch.tip !== escort.tip?.commit;
  const seen = {
    ...escort,
    sight,
    pull,
    tip: isNewTip ? { commit: branch.tip, since: at } : escort.tip,
    hasHadCi: escort.hasHadCi || ci !== 'none',
  };
  return escort.offered && escort.offered.key === run?.round ? afterRoundBegan(seen, escort.offered) : seen;
}

/** A merge waits for its turn. Of other acts it notes what must be known even if one takes effect and its job then fails. */
export function afterChoice(escort: Escort, act: Act | undefined): Escort {
  if (act?.type === 'merge') {
    const { turn = { ticket: escort.jobs, isGiven: false } } = escort;
    return { ...escort, turn, act: turn.isGiven ? act : undefined };
  }
  const setsWork = act !== undefined && ['start', 'obey', 'takeIn', 'rework'].includes(act.type);
  const offered = act?.type === 'rework' ? act.round : escort.offered;
  return { ...escort, act, offered, turn: undefined, hasForgeWork: escort.hasForgeWork || setsWork };
}

function afterRoundBegan(escort: Escort, round: Round): Escort {
  const begun = { round, rounds: escort.rounds + 1, mended: round.redAt ?? escort.mended };
  return afterHearing({ ...escort, ...begun, offered: undefined, takeBack: undefined }, round.words);
}

export function afterHearing(escort: Escort, ids: readonly string[]): Escort {
  const { sight, heard } = escort;
  const words = sight?.words.filter(({ id }) => !ids.includes(id)) ?? [];
  return { ...escort, heard: [...new Set([...heard, ...ids])], sight: sight && { ...sight, words } };
}

export function afterRuling(escort: Escort, { kind, key }: Question, isApproved: boolean): Escort {
  const { sight, rounds, refusals } = escort;
  if (isApproved)
    return kind === 'rounds' ? { ...escort, excused: rounds } : { ...escort, allowed: [...escort.allowed, key] };
  if (kind === 'edited') return { ...escort, ending: 'The issue was not confirmed.' };
  const refused = { ...escort, refusals: refusals + 1 };
  if (kind === 'ci-files') return { ...refused, takeBack: sight?.ciFiles?.paths, excused: rounds };
  const mended = sight?.ci === 'red' ? sight.branch?.tip : escort.mended;
  return afterHearing({ ...refused, mended }, sight?.words.map(({ id }) => id) ?? []);
}

export function afterAct(before: Escort, { heard = [], pull, isOvertaken, isOutdated }: ActReport): Escort {
  const { act } = before;
  const escort = { ...before, act: undefined, done: isOutdated ? undefined : act };
  if (!act || isOvertaken || isOutdated) return escort;
  switch (act.type) {
    case 'start':
      return afterHearing(escort, heard);
    case 'ask':
    case 'remind':
    case 'tell':
      return { ...escort, posted: [...escort.posted, act.key] };
    case 'obey':
      return afterHearing(escort, act.word ? [act.word] : []);
    case 'takeIn':
      return { ...escort, merged: { ...escort.merged, [act.branch]: act.commit } };
    case 'publish': {
      const { [escort.sight?.branch?.name ?? '']: _, ...merged } = escort.merged;
      return { ...escort, pull, merged, published: act.head, tip: { commit: act.head, since: escort.sight?.at ?? 0 } };
    }
    case 'rework':
      return afterRoundBegan(escort, act.round);
    case 'reply':
      return { ...escort, round: undefined };
    case 'merge':
      return escort;
    case 'end':
      // A person may take it up again, and must not be stopped by an old comment.
      return afterHearing(
        { ...escort, ending: act.reason },
        escort.sight?.words.flatMap(({ id, verb }) => (verb === 'cancel' ? id : [])) ?? [],
      );
  }
}
