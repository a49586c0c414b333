// What can be learned of a team without hosting it.

import { z } from 'zod';
import { awakeAddresses } from '../actors/awake.js';
import { SET_ASIDE_JOURNAL } from '../actors/mail.js';
import { liveHosts } from '../actors/peers.js';
import type { Envelope } from '../bus/envelope.js';
import { memberAddress } from '../bus/subjects.js';
import { withUnclaimed } from '../cluster/unclaimed.js';
import { parseArgument } from '../common/arguments.js';
import { noUsage, type Usage } from '../common/usage.js';
import { evidenceSchema } from '../evidence/evidence.js';
import { enrolDeclared } from '../session/known-member.js';
import type { Session } from '../session/session.js';
import { envelopeIn, readJournal, readRun } from '../store/journal.js';
import { markerFor, type NoteReport } from '../store/memory/marks.js';
import { Notes } from '../store/memory/notes.js';
import { listStrays } from '../store/strays.js';
import { ThinkingCosts } from '../store/thinking-costs.js';
import { type RunReport, runReport } from '../views/run-report.js';
import type { RunView } from '../views/run-view.js';
import { type SetAside, setAsideSchema } from '../views/set-aside.js';
import { statusOf } from '../views/status.js';

export interface MemberReport {
  name: string;
  domain: string | null;
  paths: string[];
  agent: string | null;
  machine: string;
  status: 'awake' | 'asleep';
  notes: NoteReport[];
  /** What it has spent on thinking about its mail. */
  usage: Usage;
}

export async function isDriven({ bus }: Session, run: string): Promise<boolean> {
  return (await liveHosts(bus)).some(({ serving, scopes }) => serving || scopes.includes(run));
}

export async function reportOn(session: Session, view: RunView): Promise<RunReport> {
  await session.sharedFiles?.showBranch(view);
  const scope = view.goal?.state === 'planning' ? view.goal.yields : view.run;
  const driven = statusOf(view, true) === 'running' && (await isDriven(session, scope));
  const report = runReport(view, driven);
  if (report.status !== 'running') return report;
  return { ...runReport(await withUnclaimed(session.bus, view), driven), status: report.status };
}

export async function runStatus(session: Session, run?: string): Promise<RunReport> {
  return reportOn(session, await readRun(session.bus, run));
}

/** As `runStatus`, with all of integration's evidence however much that is. */
export async function runEvidence(session: Session, run?: string): Promise<RunReport> {
  const report = await runStatus(session, run);
  const { head } = report.checks;
  if (!head?.blob) return report;
  const { evidence } = await session.bus.blobs.get(head.blob, z.object({ evidence: z.array(evidenceSchema) }));
  return { ...report, checks: { ...report.checks, head: { passed: head.passed, evidence } } };
}

export async function listMembers(session: Session, name?: string): Promise<MemberReport[]> {
  parseArgument('The name of a member', z.string().optional(), name);
  const { bus, home, roster } = session;
  await enrolDeclared(session);
  const notes = new Notes(bus.store);
  const [entries, awake] = await Promise.all([
    name === undefined ? roster.list() : roster.require(name).then((one) => [one]),
    awakeAddresses(bus),
  ]);
  const [notesOf, costs] = await Promise.all([notes.byMember(name), new ThinkingCosts(bus.store).byMember()]);
  const mark = await markerFor(
    home,
    entries.flatMap((entry) => notesOf(entry.name)),
  );
  return entries.map(({ name, domain = null, paths, agent = null, machine }) => ({
    name,
    domain,
    paths,
    agent,
    machine,
    status: awake.has(memberAddress(name)) ? 'awake' : 'asleep',
    notes: notesOf(name).map(mark),
    usage: costs.get(name) ?? noUsage,
  }));
}

/** The messages that nobody could handle, oldest first. */
export async function listSetAside({ bus }: Session): Promise<SetAside[]> {
  const all = (await readJournal(bus, SET_ASIDE_JOURNAL)).flatMap(({ at, body }) => {
    const parsed = setAsideSchema.safeParse(body);
    return parsed.success ? [{ ...parsed.data, at }] : [];
  });
  // After a crash the same mail may have been set aside twice.
  const mail = new Map(all.map((entry, index) => [entry.seq ?? `unprompted ${index}`, entry]));
  return [...mail.values(), ...(await listStrays(bus))].sort((a, b) => a.at.localeCompare(b.at));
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
