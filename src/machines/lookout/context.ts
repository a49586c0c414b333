// What the lookout remembers, what it asks in a pass, and whom the answers wake. Ages are counted in passes.
import { z } from 'zod';
import { troubleSchema } from '../escort/standing.js';
import { type News, type PollOrder, type Watch, watchSchema } from './protocol.js';

/**
 * A forge says nothing of a status in its list of changes, so each commit's is asked for apart. While CI runs that is
 * at every pass, and ever less often. Commits at rest take turns.
 */
const CI = { mostAtOnce: 5, begunWithin: 3, slowedEvery: 20, restingEvery: 4 };
/** One escort in turn looks at everything, in case the forge has left a change out of that list. */
const FULL_LOOK_EVERY = 30;

const watchedSchema = watchSchema.extend({
  stamps: z.record(z.string(), z.string()),
  /** The passes at which its commit's status last changed, and was last read. */
  changed: z.number(),
  read: z.number(),
});
type Watched = z.infer<typeof watchedSchema>;

export const lookoutSchema = z.object({
  passes: z.number(),
  pollMs: z.number(),
  cursor: z.string().optional(),
  watched: z.array(watchedSchema),
  /** The one escort that may merge. */
  turn: z.object({ run: z.string(), ticket: z.number() }).optional(),
  /** What has come since the last pass was ordered. */
  hasNewHost: z.boolean(),
  hasRoom: z.boolean(),
  hasBacklog: z.boolean(),
  isRationed: z.boolean(),
  trouble: troubleSchema.optional(),
  tries: z.number(),
});
export type Lookout = z.infer<typeof lookoutSchema>;

export function newLookout(): Lookout {
  const flags = { hasNewHost: false, hasRoom: false, hasBacklog: false, isRationed: true };
  return { passes: 0, pollMs: 0, watched: [], tries: 0, ...flags };
}

export function pollOrder(lookout: Lookout): PollOrder {
  const { cursor, watched, hasBacklog, hasRoom, trouble } = lookout;
  return {
    cursor,
    numbers: watched.flatMap(({ numbers }) => numbers),
    branches: [...new Set(watched.flatMap(({ tips }) => Object.keys(tips)))],
    commits: commitsDue(lookout),
    busy: watched.filter(({ isBusy }) => isBusy).length,
    hasBacklog: hasBacklog || hasRoom,
    told: trouble?.message,
  };
}

function commitsDue({ watched, passes, isRationed }: Lookout): string[] {
  const all = watched.filter(({ ci }) => ci).toSorted((a, b) => a.read - b.read);
  const isRunning = ({ ci, changed }: Watched): boolean =>
    ci?.state === 'pending' || (ci?.state === 'none' && passes - changed <= CI.begunWithin);
  const running = all.filter(
    (each) => isRunning(each) && passes - each.read > (passes - each.changed) / CI.slowedEvery,
  );
  const turns = isRationed ? Number(passes % CI.restingEvery === 0) : CI.mostAtOnce;
  const resting = all.filter((each) => !isRunning(each)).slice(0, turns);
  return [...running.slice(0, CI.mostAtOnce), ...resting].flatMap(({ ci }) => ci?.commit ?? []);
}

/** `isNew` says that it names a number of which a pass may have told before this came. */
export function withWatch({ watched, passes }: Lookout, watch: Watch): { watched: Watched[]; isNew: boolean } {
  const old = watched.find(({ run }) => run === watch.run);
  const isSame = old !== undefined && old.ci?.commit === watch.ci?.commit && old.ci?.state === watch.ci?.state;
  const kept = [...watch.numbers.map(String), watch.ci?.commit];
  const stamps = Object.fromEntries(Object.entries(old?.stamps ?? {}).filter(([key]) => kept.includes(key)));
  const next = { ...watch, stamps, changed: isSame ? old.changed : passes, read: passes };
  return {
    watched: old ? watched.map((each) => (each === old ? next : each)) : [...watched, next],
    isNew: old !== undefined && watch.numbers.some((number) => !old.numbers.includes(number)),
  };
}

/** The turn that holds, or else that of the oldest escort that wants one. */
export function turnOf({ watched, turn }: Lookout): Lookout['turn'] {
  const wanted = watched.flatMap(({ run, ticket }) => (ticket === undefined ? [] : { run, ticket }));
  return wanted.some(({ run, ticket }) => run === turn?.run && ticket === turn.ticket) ? turn : wanted[0];
}

export function afterNews(lookout: Lookout, news: News): { watched: Watched[]; woken: string[] } {
  const { watched, passes, cursor } = lookout;
  const wholeRead = passes % FULL_LOOK_EVERY === 0 ? (passes / FULL_LOOK_EVERY) % watched.length : undefined;
  const renewed = (
    known: Record<string, string>,
    keys: string[],
    told: Record<string, string>,
  ): Record<string, string> => ({
    ...known,
    ...Object.fromEntries(keys.flatMap((key) => (told[key] === undefined ? [] : [[key, told[key]]]))),
  });
  const woken: string[] = [];
  const next = watched.map((each, index) => {
    const state = each.ci && news.ci[each.ci.commit];
    const seen = {
      stamps: renewed(each.stamps, [...each.numbers.map(String), each.ci?.commit ?? []].flat(), news.stamps),
      tips: renewed(each.tips, Object.keys(each.tips), news.tips),
      ci: each.ci && { ...each.ci, state: state ?? each.ci.state },
    };
    const hasChanged = JSON.stringify(seen) !== JSON.stringify({ stamps: each.stamps, tips: each.tips, ci: each.ci });
    // A pass with no cursor tells of no change.
    if (hasChanged || cursor === undefined || index === wholeRead) woken.push(each.run);
    return { ...each, ...seen, read: state ? passes : each.read };
  });
  const taken = news.taken.filter(({ run }) => !watched.some((each) => each.run === run));
  const begun = taken.map(({ run, brief }) => {
    const numbers = brief.issue ? [brief.issue.number] : [];
    return { run, numbers, tips: {}, isBusy: true, stamps: {}, changed: passes, read: passes };
  });
  return { watched: [...next, ...begun], woken };
}
