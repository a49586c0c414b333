// What can be learned of a team without hosting it.

import { setTimeout as delay } from 'node:timers/promises';
import { z } from 'zod';
import { awakeAddresses } from '../actors/awake.js';
import { listHalts } from '../actors/halts.js';
import { liveHosts } from '../actors/peers.js';
import type { Envelope } from '../bus/envelope.js';
import { addressOf } from '../bus/subjects.js';
import { withUnclaimed } from '../cluster/unclaimed.js';
import { parseArgument } from '../common/arguments.js';
import { noUsage, type Usage } from '../common/usage.js';
import { evidenceSchema } from '../evidence/evidence.js';
import { enrolDeclared } from '../session/known-member.js';
import { repositoryOf } from '../session/repository.js';
import type { Session } from '../session/session.js';
import { envelopeIn, readRun } from '../store/journal.js';
import { markerFor, type NoteReport } from '../store/memory/marks.js';
import { Notes } from '../store/memory/notes.js';
import type { RosterEntry } from '../store/roster.js';
import type { RunFollower } from '../store/run-follower.js';
import { isDriven, liveRuns, runWith, takeWorkOf } from '../store/runs.js';
import { whyStalled } from '../store/stall.js';
import { ThinkingCosts } from '../store/thinking.js';
import { type Occupation, standingOf } from '../views/member-standing.js';
import { type RunReport, runReport } from '../views/run-report.js';
import type { RunView, TaskView } from '../views/run-view.js';
import { statusOf } from '../views/status.js';

export interface MemberReport {
  name: string;
  domain: string | null;
  paths: string[];
  agent: string | null;
  machine: string;
  status: 'awake' | 'asleep';
  /** Why its machine cannot go on, if it cannot. Its mail waits meanwhile. */
  halted?: string;
  /** The first of `doing` in a word or three, or else `status`. */
  standing: string;
  /** What it does and waits for, the most urgent first. */
  doing: Occupation[];
  notes: NoteReport[];
  /** What it has spent on thinking about its mail. */
  usage: Usage;
}

export async function reportOn(session: Session, view: RunView): Promise<RunReport> {
  await session.sharedFiles?.showBranch(view);
  const driven = statusOf(view, true) === 'running' && (await isDriven(session, view));
  const report = runReport(view, driven);
  if (report.status !== 'running') return report;
  const reason = await whyStalled(session, view);
  const latest = reason && (await readRun(session.bus, view.run));
  if (latest) return runReport({ ...latest, reason: latest.reason ?? reason }, driven);
  return { ...runReport(await withUnclaimed(session.bus, view), driven), status: report.status };
}

export async function runStatus(session: Session, run?: string): Promise<RunReport> {
  return reportOn(session, await readRun(session.bus, run));
}

/** The ids of those that have work to do and no host to do it. */
export async function interruptedRuns(session: Session): Promise<string[]> {
  const views = await liveRuns(session.bus);
  const hosts = await liveHosts(session.bus);
  return views.filter((view) => statusOf(view, takeWorkOf(hosts, view)) === 'interrupted').map(({ run }) => run);
}

/** As `runStatus`, with all of integration's evidence however much that is. The default is the run that has `task`. */
export async function runEvidence(session: Session, run?: string, task?: string): Promise<RunReport> {
  const report = await runStatus(session, run ?? (await runWith(session, task)));
  const tasks = [];
  for (const each of report.tasks) tasks.push(await withRefsThatExist(session, each));
  return { ...report, tasks, checks: await wholeChecks(session, report) };
}

/** Earlier journals name a ref for an attempt that changed nothing, and `troupe clean` removes refs. */
export async function withRefsThatExist<Task extends Pick<TaskView, 'failures'>>(
  session: Session,
  task: Task,
): Promise<Task> {
  if (!task.failures.some(({ saved }) => saved)) return task;
  const repository = await repositoryOf(session);
  const failures = task.failures.map(async ({ saved, ...failure }) =>
    saved && (await repository.readRef(saved)) ? { ...failure, saved } : failure,
  );
  return { ...task, failures: await Promise.all(failures) };
}

export async function wholeChecks({ bus }: Session, { checks }: Pick<RunView, 'checks'>): Promise<RunView['checks']> {
  const { head } = checks;
  if (!head?.blob) return checks;
  const { evidence } = await bus.blobs.get(head.blob, z.object({ evidence: z.array(evidenceSchema) }));
  return { ...checks, head: { passed: head.passed, evidence } };
}

/** It is on no roster, and is shown only when asked for, for its notes. */
const LEADER: RosterEntry = { name: 'leader', machine: 'leader', domain: 'the work that no member owns', paths: [] };

export async function listMembers(session: Session, name?: string): Promise<MemberReport[]> {
  parseArgument('The name of a member', z.string().optional(), name);
  const { bus, home, roster } = session;
  await enrolDeclared(session);
  const notes = new Notes(bus.store);
  const [entries, awake, halts] = await Promise.all([
    name === undefined ? roster.list() : name === LEADER.name ? [LEADER] : roster.require(name).then((one) => [one]),
    awakeAddresses(bus),
    listHalts(bus),
  ]);
  const [{ all, of: notesOf }, costs] = await Promise.all([notes.byMember(), new ThinkingCosts(bus.store).byMember()]);
  const mark = await markerFor(
    home,
    entries.flatMap((entry) => notesOf(entry.name)),
    all,
  );
  const { readOccupations } = await import('./talk/occupations.js');
  const doing = await readOccupations(session, entries, await liveRuns(bus));
  const halted = new Map(halts.flatMap(({ identity, cause }) => (identity.part ? [] : [[identity.address, cause]])));
  return entries.map(({ name, domain = null, paths, agent = null, machine }) => ({
    name,
    domain,
    paths,
    agent,
    machine,
    ...standingOf(awake.has(addressOf(name)), doing.get(name)),
    halted: halted.get(addressOf(name)),
    notes: notesOf(name).map(mark),
    usage: costs.get(name) ?? noUsage,
  }));
}

export interface RosterReport {
  members: Pick<MemberReport, 'name' | 'domain' | 'status' | 'standing' | 'doing'>[];
  /** troupe.yaml has faults, so its members may be missing. */
  isBehind: boolean;
}

/** As `listMembers`, less what is slow to read, for one who asks often. */
export async function readRoster(session: Session, view: (run: string) => Promise<RunView>): Promise<RosterReport> {
  const { bus, roster } = session;
  const isBehind = !(await enrolDeclared(session));
  const [entries, awake, runs] = await Promise.all([roster.list(), awakeAddresses(bus), liveRuns(bus, view)]);
  const { readOccupations } = await import('./talk/occupations.js');
  const doing = await readOccupations(session, entries, runs);
  const members = entries.map(({ name, domain = null }) => ({
    name,
    domain,
    ...standingOf(awake.has(addressOf(name)), doing.get(name)),
  }));
  return { members, isBehind };
}

/** Subscribes at once, so no event after the call is missed however late the first `next` comes. */
export function liveEvents({ bus }: Session): AsyncIterableIterator<Envelope> {
  const subscription = bus.listen();
  const events = (async function* read(): AsyncGenerator<Envelope> {
    for await (const message of subscription) {
      const envelope = envelopeIn({ text: message.string() });
      if (envelope) yield envelope;
    }
  })();
  return {
    next: () => events.next(),
    return() {
      subscription.unsubscribe();
      return events.return(undefined);
    },
    [Symbol.asyncIterator]() {
      return this;
    },
  };
}

// A host that is killed announces nothing, so the hosts are asked.
const LOOK_EVERY_MS = 500;

/** Waits, without hosting or waking anyone, until a run has ended, waits for a person or has lost its host. */
export async function observe(session: Session, follower: RunFollower, signal: AbortSignal): Promise<RunReport> {
  let before = await follower.current();
  for (;;) {
    await delay(LOOK_EVERY_MS, undefined, { signal });
    const view = await follower.current();
    // A run that changes is not at rest, whatever it says: mail under way may set it going again.
    const report = view && view === before ? await reportOn(session, view) : undefined;
    if (report && report.status !== 'running') return report;
    before = view;
  }
}
