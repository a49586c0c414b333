import type { Bus } from '../../bus/bus.js';
import type { Entry, Tail } from '../../bus/tail.js';
import { isCopy, isForLeaf, type Mail, readMail } from '../mail.js';
import type { Progress } from '../stored/lease.js';

interface Listeners {
  /** Comes before the mail at that place. */
  onRead(place: number): void;
  /** Each of these two is unhandled until it is given to `settle`. */
  onMail(mail: Mail): void;
  onUnreadable(entry: Entry, problem: string): void;
  onProgress(): void;
}

/** Past either of these it stops reading, until half of that has been handled. */
const MOST_UNHANDLED = { count: 20_000, size: 32_000_000 };

/** Passes on the stream's mail and the direct mail in one order, and knows how far they have been handled. */
export class Intake {
  /** The place up to which the stream has been read, and when the server stored the latest of that. */
  read: number;
  readUntil: number | undefined;
  /** The size of the stream's unhandled mail, by its place, lowest first. */
  private readonly unhandled = new Map<number, number>();
  private unhandledSize = 0;
  /** Unhandled direct mail, lowest first. */
  private readonly direct = new Set<Mail>();
  /** That of it which comes after mail that is not read yet. */
  private readonly early: Mail[] = [];
  private reading: Tail | undefined;
  private closed = false;

  constructor(
    private readonly bus: Bus,
    from: Progress,
    private readonly listeners: Listeners,
  ) {
    this.read = from.floor;
    this.readUntil = from.readUntil;
    this.readOn();
  }

  /** The place up to which the stream's mail is handled. */
  get floor(): number {
    const [lowest] = this.unhandled.keys();
    return lowest === undefined ? this.read : lowest - 1;
  }

  get isEmpty(): boolean {
    return this.unhandled.size === 0 && this.direct.size === 0;
  }

  /** Whether the stream's mail up to a place is handled, and the direct mail that comes before that. */
  hasReached(place: number): boolean {
    const [first] = this.direct;
    return this.floor >= place && (first?.seq ?? place) >= place;
  }

  addDirect(mail: Mail): void {
    this.direct.add(mail);
    if (mail.seq > this.read || this.early.length > 0) this.early.push(mail);
    else this.listeners.onMail(mail);
  }

  settle(mail: readonly (Mail | Entry)[]): void {
    for (const each of mail) {
      if (this.direct.delete(each as Mail)) continue;
      this.unhandledSize -= this.unhandled.get(each.seq) ?? 0;
      this.unhandled.delete(each.seq);
    }
    this.readOn();
    this.listeners.onProgress();
  }

  close(): void {
    this.closed = true;
    this.reading?.stop();
  }

  private holdsMoreThan(share: number): boolean {
    return this.unhandled.size > MOST_UNHANDLED.count * share || this.unhandledSize > MOST_UNHANDLED.size * share;
  }

  private readOn(): void {
    if (this.reading || this.closed || this.holdsMoreThan(0.5)) return;
    this.reading = this.bus.tail('mail', { from: this.read + 1 }, (entry) => {
      this.accept(entry);
      if (!this.holdsMoreThan(1)) return;
      this.reading?.stop();
      this.reading = undefined;
    });
  }

  private accept(entry: Entry): void {
    const { seq, time } = entry;
    this.releaseEarly(seq - 1);
    this.read = seq;
    this.listeners.onRead(seq);
    this.readUntil = Math.max(this.readUntil ?? 0, time);
    this.passOn(entry);
    this.releaseEarly(seq);
  }

  private passOn(entry: Entry): void {
    const { seq, text } = entry;
    const mail = isCopy(text) ? undefined : readMail(this.bus.subjects, entry);
    if (!mail || ('envelope' in mail && isForLeaf(mail.envelope))) return void this.listeners.onProgress();
    this.unhandled.set(seq, text.length);
    this.unhandledSize += text.length;
    if ('problem' in mail) this.listeners.onUnreadable(entry, mail.problem);
    else this.listeners.onMail(mail);
  }

  private releaseEarly(place: number): void {
    const later = this.early.findIndex(({ seq }) => seq > place);
    for (const mail of this.early.splice(0, later < 0 ? this.early.length : later)) this.listeners.onMail(mail);
  }
}
