// Gathers what each member is doing. It wakes nobody, and reads a machine only where that has a letter in hand.

import { statSync } from 'node:fs';
import { join } from 'node:path';
import { listHalts } from '../../actors/halts.js';
import { readMail, WAKE } from '../../actors/mail.js';
import { liveHosts } from '../../actors/peers.js';
import { LEASE_KEY, leaseSchema } from '../../actors/stored/lease.js';
import type { Bus } from '../../bus/bus.js';
import { unlessDamaged } from '../../bus/stored.js';
import { addressOf, token } from '../../bus/subjects.js';
import { groupBy } from '../../common/group-by.js';
import { isoOf } from '../../common/utc.js';
import { SETTINGS_FILE } from '../../contract/settings.js';
import { chooseAgent } from '../../jobs/member/choose-agent.js';
import { holdOf } from '../../machines/limits/context.js';
import { everyTask } from '../../machines/steering/standing.js';
import { MEMBERS_SCOPE } from '../../machines/talk/letter.js';
import type { Session } from '../../session/session.js';
import { readActivity } from '../../store/activity.js';
import { latestRun } from '../../store/journal.js';
import { limitsState, memberState } from '../../store/machine-state.js';
import { Plans } from '../../store/plans.js';
import { openQuestions } from '../../store/questions.js';
import { BUILT_IN_MEMBER, OUTSIDE_MEMBER, type RosterEntry } from '../../store/roster.js';
import { isDriven } from '../../store/runs.js';
import { holdersOfLetters, Letters, Waits } from '../../store/thinking.js';
import { taskActivity } from '../../views/activity.js';
import { type MemberFacts, type Occupation, occupationsOf } from '../../views/member-standing.js';
import type { RunView } from '../../views/run-view.js';

const UNFINISHED = new Set(['pending', 'running', 'produced', 'verified', 'waiting']);

// Finding the default agent may read a whole run and its plan, and a page asks every other second.
const AGENT_KNOWN_MS = 60_000;
const lastFound = new WeakMap<Session, { key: string; hasAgent: Promise<boolean> }>();

/** `runs` are the live ones. */
export async function readOccupations(
  session: Session,
  entries: readonly RosterEntry[],
  runs: readonly RunView[],
): Promise<Map<string, Occupation[]>> {
  const { bus } = session;
  const [halts, lease, hosts, activity, questions, waits, holders, hasAgent, driven] = await Promise.all([
    listHalts(bus),
    bus.store.get(LEASE_KEY, leaseSchema).catch(unlessDamaged),
    liveHosts(bus),
    readActivity(bus),
    openQuestions(bus),
    new Waits(bus.store).all(),
    holdersOfLetters(bus.store),
    hasDefaultAgent(session),
    Promise.all(runs.map((view) => isDriven(session, view))),
  ]);
  const tasks = runs.flatMap((view, at) =>
    everyTask(view)
      .filter(({ state }) => UNFINISHED.has(state))
      .map((task) => ({ run: view.run, task, isDriven: driven[at] === true, doing: taskActivity(activity, task) })),
  );
  const owned = groupBy(tasks, ({ task }) => task.owner);
  const { stopped = [], parked = [] } = lease?.value ?? {};

  const factsOf = async ({ name, machine, agent, isRemote, contact }: RosterEntry): Promise<MemberFacts> => {
    const address = addressOf(name);
    const isOwn = machine === BUILT_IN_MEMBER;
    const inHand = isOwn && holders.has(token(name)) ? await letterInHand(bus, name) : { queued: 0 };
    const from = parked.find(({ identity }) => identity.address === address && !identity.part)?.from;
    return {
      ...inHand,
      queued: inHand.queued + (from === undefined ? 0 : await mailSince(bus, address, from)),
      halted: halts.find(({ identity }) => identity.address === address && !identity.part)?.cause,
      isPaused: stopped.includes(address),
      isUnhosted:
        ![BUILT_IN_MEMBER, OUTSIDE_MEMBER, 'leader'].includes(machine) &&
        !hosts.some(({ machines }) => machines.includes(machine)),
      hasAgent: !isOwn || isRemote || agent !== undefined || hasAgent,
      remote: contact,
      hasHost: hosts.some(({ serving, scopes }) => serving || scopes.includes(MEMBERS_SCOPE)),
      thinking: activity.find(({ member, role, task }) => member === name && role === 'member' && !task)?.doing,
      waitsOn: waits.get(name) ?? [],
      questions: questions.flatMap(({ asker, text }) => (asker === name ? text : [])),
      tasks: owned.get(name) ?? [],
    };
  };
  return new Map(
    await Promise.all(entries.map(async (each) => [each.name, occupationsOf(await factsOf(each))] as const)),
  );
}

async function letterInHand(bus: Bus, name: string): Promise<Pick<MemberFacts, 'letter' | 'held' | 'queued'>> {
  // A record that cannot be read halts its member, which is said.
  const state = await memberState({ bus }, name).catch(() => undefined);
  if (!state || state.dealt >= state.received) return { queued: 0 };
  const letter = await new Letters(bus.store, name).peek(state.dealt + 1);
  const queued = state.received - state.dealt - 1;
  if (!state.isPutOff || !state.putOff) return { letter, queued };
  const now = bus.clock.now();
  const hold = holdOf(await limitsState({ bus }), state.putOff.provider, now);
  const until = hold?.ms ? isoOf(now + hold.ms) : undefined;
  return { letter, queued, held: hold && { ...hold, agent: state.putOff.agent, until } };
}

async function mailSince(bus: Bus, address: string, from: number): Promise<number> {
  const entries = await bus.scan('mail', { filter: bus.subjects.inbox(address), from });
  return entries.filter((entry) => {
    const mail = readMail(bus.subjects, entry);
    return 'envelope' in mail && mail.envelope.type !== WAKE;
  }).length;
}

/** Faults in troupe.yaml leave it open, and are reported by whatever needs that file. */
async function hasDefaultAgent(session: Session): Promise<boolean> {
  const { bus, home, env } = session;
  const edited = statSync(join(home.root, SETTINGS_FILE), { throwIfNoEntry: false })?.mtimeMs;
  const key = `${await latestRun(bus)} ${edited} ${Math.floor(bus.clock.now() / AGENT_KNOWN_MS)}`;
  const known = lastFound.get(session);
  if (known?.key === key) return known.hasAgent;
  const hasAgent = chooseAgent({ session, plans: new Plans(bus.blobs), env }, undefined, {}).then(
    ({ agent }) => agent !== undefined,
    () => true,
  );
  lastFound.set(session, { key, hasAgent });
  return hasAgent;
}
