import { setMaxListeners } from 'node:events';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { z } from 'zod';
import type { Envelope } from '../../bus/envelope.js';
import { unlessDamaged } from '../../bus/stored.js';
import type { Entry, Tail } from '../../bus/tail.js';
import { codeOf, messageOf } from '../../common/errors.js';
import type { OpenQuestion } from '../../machines/talk/questions.js';
import type { Session } from '../../session/session.js';
import { defaultTeamName } from '../../store/home.js';
import { envelopeIn, readRun } from '../../store/journal.js';
import type { Plans } from '../../store/plans.js';
import { openQuestions } from '../../store/questions.js';
import { type Matter, matterOfLimit, matterOfQuestion, mattersOf, TURNING_POINT } from '../../views/notices.js';
import { Claims } from './claims.js';
import { findDashboard, placeOf } from './dashboard-link.js';
import { noticeOf, send } from './send.js';

const EXIT_PATIENCE_MS = 4000;
const MOST_AT_ONCE = 8;
const CATCH_UP_MS = 10;
/** Spares the parsing of most entries. */
const MAY_MATTER =
  /"type":"(run\.|goal\.|task\.(waiting|failed|blocked)|machine\.|question\.|day\.|provider\.|forge\.)/;

/** The place in the journals up to which one checkout has told of everything. */
const bookmarkSchema = z.object({ place: z.number() });

/**
 * Follows the team's journals, and runs the user's notifier for each new matter. The bookmark passes an entry only once
 * that is told, so the next process takes up what a crash left. A team that never had a notifier has no bookmark.
 */
export class Notifier {
  private readonly claims: Claims;
  private readonly key: string;
  private readonly closing = new AbortController();
  private readonly closed = new AbortController();
  /** The work on each entry, by its place. */
  private readonly open = new Map<number, Promise<void>>();
  /** The latest reading of each run's journal. One that has not begun serves every event that comes before it does. */
  private readonly readings = new Map<string, { hasBegun: boolean; matters: Promise<Matter[]> }>();
  private readonly telling = new Map<string, Promise<boolean>>();
  private readonly sending = new Set<Promise<unknown>>();
  private tail: Tail | undefined;
  private hasBookmark = false;
  private read = 0;
  private firstUntold = Number.POSITIVE_INFINITY;
  private fromSettings: string | undefined;

  constructor(
    private readonly session: Session,
    private readonly plans: Plans,
  ) {
    this.claims = new Claims(session.bus);
    this.key = `notified.${placeOf(session)}`;
    setMaxListeners(0, this.closing.signal, this.closed.signal);
  }

  async start(): Promise<void> {
    const { bus } = this.session;
    const [bookmark, end, command] = await Promise.all([
      bus.archive.get(this.key, bookmarkSchema).catch(unlessDamaged),
      bus.end('journal'),
      this.commandOfSettings(),
    ]);
    this.read = Math.min(bookmark?.value.place ?? end, end);
    this.hasBookmark = bookmark !== undefined;
    if (command) await this.beginBookmark();
    this.tail = bus.tail('journal', { filter: bus.subjects.journals, from: this.read + 1 }, (entry) =>
      this.take(entry),
    );
  }

  /** Tells of all that has happened so far, but waits only briefly. */
  async close(): Promise<void> {
    this.closing.abort();
    const impatience = delay(EXIT_PATIENCE_MS, undefined, { signal: this.closed.signal });
    if (this.tail) await Promise.race([this.finish(), impatience]).catch(() => {});
    impatience.catch(() => {});
    this.tail?.stop();
    this.closed.abort();
    await Promise.all(this.open.values());
    await this.moveBookmark().catch(() => {});
    this.claims.close();
  }

  private async finish(): Promise<void> {
    const { bus } = this.session;
    await Promise.all(this.open.values());
    if (!this.hasBookmark) return;
    const end = (await bus.newest('journal', bus.subjects.journals))?.seq ?? 0;
    while (this.read < end && !bus.signal.aborted) await delay(CATCH_UP_MS, undefined, { signal: this.closed.signal });
    await Promise.all(this.open.values());
  }

  private take(entry: Entry): void {
    const { seq } = entry;
    this.read = seq;
    const event = MAY_MATTER.test(entry.text) ? envelopeIn(entry) : undefined;
    if (!event) return;
    const work = this.consider(event)
      .catch((error: unknown) => {
        const { bus } = this.session;
        // Its start was lost, and its events are looked at again when that comes.
        if (codeOf(error) === 'unknown-run') return true;
        if (!bus.signal.aborted) bus.warn(`warning: A notice could not be sent. ${messageOf(error)}`);
        return false;
      })
      .then(async (isTold) => {
        if (!isTold) this.firstUntold = Math.min(this.firstUntold, seq);
        this.open.delete(seq);
        if (this.open.size === 0 && !this.closing.signal.aborted) await this.moveBookmark().catch(() => {});
      });
    this.open.set(seq, work);
  }

  /** Resolves with whether nothing of it is left to tell. */
  private async consider(event: Envelope): Promise<boolean> {
    const { type, body, id } = event;
    const isAsked = type === 'question.asked';
    const question = isAsked && (await this.questionIn(event));
    const plan = question ? question.serves?.plan : body.plan;
    const [ofTeam, ofContract] = await Promise.all([this.commandOfSettings(), this.commandOfContract(plan)]);
    const command = ofContract ?? ofTeam;
    if (!command) return true;
    await this.beginBookmark();

    const single = question ? matterOfQuestion(question, id) : matterOfLimit(event);
    const ofRun =
      (TURNING_POINT.test(type) || type === 'forge.noted') && typeof body.run === 'string'
        ? await this.mattersOfRun(body.run)
        : [];
    // The team's notifier hears of a paused provider once, and not from each run.
    const matters = single ? [single] : ofRun.filter(({ cause }) => cause !== 'provider' || command !== ofTeam);
    return (await Promise.all(matters.map((matter) => this.tell(matter, command)))).every(Boolean);
  }

  private async questionIn({ body }: Envelope): Promise<OpenQuestion | undefined> {
    return (await openQuestions(this.session.bus)).find(({ id }) => id === body.id);
  }

  private mattersOfRun(run: string): Promise<Matter[]> {
    const last = this.readings.get(run);
    if (last && !last.hasBegun) return last.matters;
    const read = async (): Promise<Matter[]> => {
      await last?.matters.catch(() => {});
      reading.hasBegun = true;
      try {
        return mattersOf(await readRun(this.session.bus, run));
      } finally {
        if (this.readings.get(run) === reading) this.readings.delete(run);
      }
    };
    const reading = { hasBegun: false, matters: read() };
    this.readings.set(run, reading);
    return reading.matters;
  }

  private tell(matter: Matter, command: string): Promise<boolean> {
    const { key } = matter;
    const telling = this.telling.get(key) ?? this.inTurn(matter, command).finally(() => this.telling.delete(key));
    this.telling.set(key, telling);
    return telling;
  }

  private async inTurn(matter: Matter, command: string): Promise<boolean> {
    while (this.sending.size >= MOST_AT_ONCE) await Promise.race(this.sending);
    if (this.closed.signal.aborted) return false;
    const told = this.claims.once(matter.key, this.closing.signal, () => this.run(matter, command));
    const turn: Promise<unknown> = told.catch(() => {}).finally(() => this.sending.delete(turn));
    this.sending.add(turn);
    return told;
  }

  private async run(matter: Matter, command: string): Promise<void> {
    const { session } = this;
    const origin = { ...session, isDefault: session.name === defaultTeamName(session.home) };
    const notice = noticeOf(matter, origin, await findDashboard(session));
    const failure = await send(command, notice, origin, this.closed.signal);
    if (failure) session.notify(`warning: ${failure}`);
  }

  /** Read at each use, so that a mended command holds at once. While the file cannot be read, the last one holds. */
  private async commandOfSettings(): Promise<string | undefined> {
    const { root } = this.session.home;
    if (!existsSync(join(root, 'troupe.yaml'))) return undefined;
    const { notify, errors } = await (await import('../../contract/settings.js')).readSettingsFile(root);
    if (notify !== undefined || errors.length === 0) this.fromSettings = notify || undefined;
    return this.fromSettings;
  }

  /** A run may have halted because its plan cannot be read. */
  private async commandOfContract(plan: unknown): Promise<string | false | undefined> {
    return typeof plan === 'string' ? (await this.plans.get(plan).catch(() => undefined))?.settings.notify : undefined;
  }

  private async beginBookmark(): Promise<void> {
    if (this.hasBookmark) return;
    this.hasBookmark = true;
    await this.moveBookmark();
  }

  private async moveBookmark(): Promise<void> {
    if (!this.hasBookmark) return;
    const [firstOpen = this.read + 1] = this.open.keys();
    await this.session.bus.archive.put(this.key, { place: Math.min(firstOpen, this.firstUntold) - 1 });
  }
}
