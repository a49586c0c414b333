// The limits of the whole team: taking them from troupe.yaml, lifting pauses, and showing how they stand.
import { isDeepStrictEqual } from 'node:util';
import type { Host } from '../actors/host.js';
import { liveHosts } from '../actors/peers.js';
import { nameSome } from '../common/caps.js';
import type { Usage } from '../common/usage.js';
import { isoOf } from '../common/utc.js';
import { ContractError } from '../contract/diagnostic.js';
import type { Budget } from '../contract/model.js';
import { uncounted } from '../contract/team-limits.js';
import { describeDay, endOf, holdOf, today } from '../machines/limits/context.js';
import { describeHeld, LIMITS, type LimitsMail } from '../machines/limits/protocol.js';
import { heldIn } from '../machines/limits/share.js';
import type { Session } from '../session/session.js';
import { findRun } from '../store/journal.js';
import { limitsState } from '../store/machine-state.js';
import { readSlots, setSlots } from '../store/team-slots.js';

type Hosting = { session: Session; host: Host };

export interface TeamLimits {
  /** Only with a `budget.per_day`. The day is that of UTC, and `spent.usd` is what is known. */
  day?: { date: string; ends: string; budget: Budget; spent: Usage; isSpent: boolean; warnings: string[] };
  /** Only with a `team_concurrency`. */
  workers?: { limit: number; working: number; waiting: number };
  /** Each provider under the name of the agent that met its limit. With no `until` it waits for `resume`. */
  paused: { agent: string; reason: string; until?: string }[];
}

export async function readLimits({ bus }: Pick<Session, 'bus'>): Promise<TeamLimits> {
  const [limits, { limit, claims }] = await Promise.all([limitsState({ bus }), readSlots(bus)]);
  const { perDay: budget, providers } = limits;
  const now = bus.clock.now();
  const paused = providers.flatMap(({ agent, pause }) => {
    // With no host at work, nobody has ended a pause whose time is up.
    if (!pause || (pause.until ?? now) < now) return [];
    return { agent, reason: pause.reason, until: pause.until === undefined ? undefined : isoOf(pause.until) };
  });
  const hosts = claims.length > 0 ? await liveHosts(bus) : [];
  const live = claims.filter(({ host }) => hosts.some(({ id }) => id === host));
  const waiting = live.reduce((sum, { wanted }) => sum + wanted, 0);
  const day = today(limits, now);
  return {
    day: budget && {
      date: day.date,
      ends: isoOf(endOf(day)),
      budget,
      spent: day.spent,
      isSpent: holdOf(limits, undefined, now) !== undefined,
      warnings: day.uncounted.flatMap(({ agent, unit }) => (budget[unit] ? uncounted(agent, unit, budget) : [])),
    },
    workers: limit === undefined ? undefined : { limit, working: heldIn(live), waiting },
    paused,
  };
}

/** For a report, which says nothing of a team that has no limit and no pause. */
export async function limitsIfAny(session: Pick<Session, 'bus'>): Promise<TeamLimits | undefined> {
  const limits = await readLimits(session);
  return describeLimits(limits).length > 0 ? limits : undefined;
}

/** One sentence or two for each limit. */
export function describeLimits({ day, workers, paused }: TeamLimits): string[] {
  const waiting = workers?.waiting ? `, and ${workers.waiting} waiting` : '';
  return [
    ...(day ? [`Today (${day.date} UTC) the team has spent ${describeDay(day.spent, day.budget)}.`] : []),
    ...(day?.isSpent ? ['No agent is called before 00:00 UTC, unless you raise `budget.per_day` and resume.'] : []),
    ...(day?.warnings.map((warning) => `Warning: ${warning}`) ?? []),
    ...(workers ? [`Workers in all runs: ${workers.working} of ${workers.limit}${waiting}.`] : []),
    ...paused.map((pause) => describeHeld({ ...pause, waitsFor: 'provider' })),
  ];
}

/**
 * Makes the limits in this checkout's troupe.yaml the team's. They are stored, since hosts may share no disk. Such a
 * host's clone may be behind, so unless a person asks it only fills in limits where the team has none.
 */
export async function adoptLimits(hosting: Hosting, isAsked = false): Promise<void> {
  const { session, host } = hosting;
  const { readSettingsFile } = await import('../contract/settings.js');
  const [{ settings, errors }, stored, slots] = await Promise.all([
    readSettingsFile(session.home.root),
    limitsState(session),
    readSlots(session.bus),
  ]);
  const hasLimits = stored.perDay !== undefined || slots.limit !== undefined;
  if (errors.length > 0) {
    const faults = new ContractError(errors).message;
    if (isAsked && hasLimits)
      session.notify(`warning: The team keeps its limits, as troupe.yaml has faults.\n${faults}`);
    return;
  }
  if (hasLimits && !isAsked && host.peers.self.serving && session.sharedFiles) return;
  const { perDay, teamConcurrency } = settings;
  const say = (key: string, had: unknown, has: unknown): void => {
    if (had !== undefined)
      session.notify(`The team's \`${key}\` is ${has ? 'changed' : 'lifted'}, as troupe.yaml has it.`);
  };
  if (teamConcurrency !== slots.limit) {
    await setSlots(session.bus, teamConcurrency);
    say('team_concurrency', slots.limit, teamConcurrency);
  }
  if (!isDeepStrictEqual([perDay?.tokens, perDay?.usd], [stored.perDay?.tokens, stored.perDay?.usd])) {
    await tell(hosting, { type: 'cap.set', perDay });
    say('budget.per_day', stored.perDay, perDay);
  }
}

/** What `resume` means for the team as a whole. */
export async function resumeTeam(
  hosting: Hosting,
  { run, keepPauses }: { run?: string; keepPauses?: boolean },
): Promise<void> {
  // The word of a host that has just died may be unread.
  await hosting.host.handled(await hosting.session.bus.end('mail'));
  // A mistyped run changes nothing.
  if (run !== undefined) await findRun(hosting.session.bus, run);
  await adoptLimits(hosting, true);
  const limits = await limitsState(hosting.session);
  const { providers, waiters } = limits;
  // The tasks that wait have said so already, perhaps in another terminal, and will not say it again.
  const day = holdOf(limits, undefined, hosting.session.bus.clock.now());
  if (day) hosting.session.notify(day.reason);
  if (keepPauses || providers.length + waiters.length === 0) return;
  await tell(hosting, { type: 'pauses.lifted' });
  const lifted = providers.flatMap(({ agent, pause }) => (pause ? agent : []));
  if (lifted.length > 0) hosting.session.notify(`No longer paused: ${nameSome(lifted)}.`);
}

async function tell({ session, host }: Hosting, mail: LimitsMail): Promise<void> {
  await host.handled(await session.sender.send(LIMITS, mail));
}
