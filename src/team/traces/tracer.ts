import { setTimeout as delay } from 'node:timers/promises';
import { z } from 'zod';
import { unlessDamaged } from '../../bus/stored.js';
import type { Entry, Tail } from '../../bus/tail.js';
import { messageOf } from '../../common/errors.js';
import type { Session } from '../../session/session.js';
import { envelopeIn, runIn } from '../../store/journal.js';
import { hidden, redactor } from '../../system/redact.js';
import type { EndedSpan } from '../../views/trace/spans.js';
import { Claims } from '../notices/claims.js';
import { addressOf, type Collector, readCollector } from './collector.js';
import { type Failure, post } from './post.js';
import { RunTrace, type Sent } from './run-trace.js';

const EXIT_PATIENCE_MS = 3000;
const PAUSE_MS = { usual: 1000, longest: 60_000, atExit: 50 };
const MOST_OWED = 1000;
const LATER = 'Work goes on, and what is not sent now is sent later.';

/** The runs that moved while a host sent traces, and of which there is more to send, now or later. Oldest first. */
const OWED = 'traces.owed';
const owedSchema = z.object({ runs: z.array(z.string()) });

/** Follows the team's journals, and sends the trace of each run that moves. It leaves all other runs alone. */
export class Tracer {
  private readonly claims: Claims;
  private readonly traces = new Map<string, RunTrace>();
  /** The runs that have moved since they were last sent. */
  private readonly due = new Set<string>();
  /** The runs whose spans the collector has turned down. Another process may have better settings. */
  private readonly refused = new Set<string>();
  private readonly closing = new AbortController();
  private readonly closed = new AbortController();
  private tail: Tail | undefined;
  private read = 0;
  private sending: Promise<void> | undefined;
  private listing: Promise<unknown> = Promise.resolve();
  private failures = 0;
  private hasWarned = false;

  /** Undefined if the variables are of no use. */
  static async start(session: Session): Promise<Tracer | undefined> {
    const { collector, faults } = readCollector(session.env);
    if (faults.length > 0) session.notify(`warning: ${faults.join(' ')}`);
    const tracer = collector && new Tracer(session, collector);
    await tracer?.follow();
    return tracer;
  }

  private constructor(
    private readonly session: Session,
    private readonly collector: Collector,
  ) {
    this.claims = new Claims(session.bus);
  }

  /** Sends what has happened so far, but waits only briefly. */
  async close(): Promise<void> {
    this.tail?.stop();
    this.closing.abort();
    const impatience = delay(EXIT_PATIENCE_MS, true, { signal: this.closed.signal }).catch(() => false);
    if (await Promise.race([this.finish().catch(() => {}), impatience]))
      this.warn(`The collector at ${addressOf(this.collector)} had not taken all when Troupe ended.`);
    this.closed.abort();
    this.claims.close();
  }

  private async follow(): Promise<void> {
    const { bus } = this.session;
    this.claims.answer();
    const [owed, end] = await Promise.all([bus.archive.get(OWED, owedSchema).catch(unlessDamaged), bus.end('journal')]);
    this.read = end;
    this.tail = bus.tail('journal', { filter: bus.subjects.journals, from: end + 1 }, (entry) => this.take(entry));
    for (const run of owed?.value.runs ?? []) this.due.add(run);
    this.wake();
  }

  private async finish(): Promise<void> {
    const { bus } = this.session;
    for (const entry of await bus.scan('journal', { filter: bus.subjects.journals, from: this.read + 1 }))
      this.take(entry);
    await Promise.all([this.sending, this.listing]);
    while (!(await this.sendDue()) && this.due.size > 0)
      await delay(PAUSE_MS.atExit, undefined, { signal: this.closed.signal });
  }

  private take(entry: Entry): void {
    this.read = entry.seq;
    const event = envelopeIn(entry);
    // An escort goes on speaking of a run that ended long ago.
    const run = event?.type === 'forge.noted' ? undefined : runIn(event);
    if (run === undefined || this.due.has(run)) return;
    this.due.add(run);
    // At once, so that the next host knows of it if this one is killed.
    this.changeOwed((runs) => (runs.includes(run) ? undefined : [...runs, run].slice(-MOST_OWED)));
    this.wake();
  }

  private changeOwed(change: (runs: string[]) => string[] | undefined): void {
    const changed = (owed?: { runs: string[] }): { runs: string[] } | undefined => {
      const runs = change(owed?.runs ?? []);
      return runs && { runs };
    };
    this.listing = this.listing
      .then(() => this.session.bus.archive.update(OWED, owedSchema, changed))
      .catch((error: unknown) => this.warn(messageOf(error)));
  }

  private wake(): void {
    if (this.due.size === 0 || this.closing.signal.aborted) return;
    this.sending ??= this.sendShortly().finally(() => {
      this.sending = undefined;
      this.wake();
    });
  }

  private async sendShortly(): Promise<void> {
    const pause = (ms: number): Promise<boolean> =>
      delay(ms, true, { signal: this.closing.signal, ref: false }).catch(() => false);
    const failure = (await pause(PAUSE_MS.usual)) && (await this.sendDue());
    this.failures = failure ? this.failures + 1 : 0;
    if (!failure) return;
    const backOff = (PAUSE_MS.usual * 2 ** (this.failures - 1) * (1 + Math.random())) / 2;
    await pause(Math.min(Math.max(backOff, failure.retryAfterMs ?? 0), PAUSE_MS.longest));
  }

  /** Stops at a failure that the next run would meet too, and resolves with that. */
  private async sendDue(): Promise<Failure | undefined> {
    for (const run of [...this.due]) {
      if (this.closed.signal.aborted) return undefined;
      this.due.delete(run);
      const sent = await this.send(run).catch((error: unknown) => ({ message: messageOf(error), isFinal: true }));
      if (sent === 'busy') this.due.add(run);
      if (sent === 'done' && !this.due.has(run)) {
        this.traces.delete(run);
        this.changeOwed((runs) => (runs.includes(run) ? runs.filter((each) => each !== run) : undefined));
      }
      if (typeof sent === 'string') continue;
      this.warn(sent.message);
      (sent.isFinal ? this.refused : this.due).add(run);
      if (!sent.isFinal) return sent;
      this.traces.delete(run);
    }
    await this.listing;
    return undefined;
  }

  private async send(run: string): Promise<Sent> {
    if (this.refused.has(run)) return 'open';
    const trace = this.traces.get(run) ?? new RunTrace(this.session.bus, this.claims, this.session.name, run);
    this.traces.set(run, trace);
    return trace.send((spans) => this.post(spans));
  }

  private async post(spans: EndedSpan[]): Promise<Failure | undefined> {
    // Names are chosen by people and planners, and so one could be a key.
    const hide = redactor(this.session.env);
    const clean = spans.map((span) => ({ ...span, name: hide(span.name), attributes: hidden(span.attributes, hide) }));
    const failure = await post(this.collector, clean, this.closed.signal);
    if (!failure) this.hasWarned = false;
    return failure;
  }

  /** Once, until something has got through again. */
  private warn(why: string): void {
    const { bus } = this.session;
    if (this.hasWarned || bus.signal.aborted) return;
    this.hasWarned = true;
    bus.warn(`warning: Traces could not be sent. ${why} ${LATER}`);
  }
}
