import type { Bus } from '../bus/bus.js';
import type { Address } from '../bus/subjects.js';
import type { Entry, Tail } from '../bus/tail.js';
import { sleep } from '../common/clock.js';
import { groupBy } from '../common/group-by.js';
import { setRow } from './commit.js';
import { unlessDeposed } from './committer.js';
import type { Halts } from './halts.js';
import { type Identity, keyOf } from './identity.js';
import type { Parked, Progress } from './lease.js';
import { isCopy, isForLeaf, type Mail, readMail, receiverOf, setAside } from './mail.js';
import type { Sender } from './sender.js';
import type { Turns } from './turns.js';

export interface RouterParts {
  bus: Bus;
  turns: Turns;
  sender: Sender;
  halts: Halts;
  onRead(place: number): void;
  onProgress(): void;
}

const MAIL_PER_TURN = 256;
const TURNS_AT_ONCE = 256;
/** Past either of these it stops reading, until half of that has been handled. */
const MOST_UNHANDLED = { count: 20_000, size: 32_000_000 };
const BACKLOG_PAGE = 1000;
const LAG = { tries: 100, ms: 100 };

/** Takes the one mail log and the direct mail in order, and wakes each receiver by name. A sleeper costs it nothing. */
export class Router {
  private readonly mailboxes = new Map<string, Mail[]>();
  private readonly queued = new Set<Identity>();
  private readonly working = new Set<Promise<void>>();
  /** The size of the mail that was read and is not yet handled, by its place, lowest first. */
  private readonly unhandled = new Map<number, number>();
  private unhandledSize = 0;
  /** Direct mail that is neither handled nor held, lowest first. */
  private readonly moving = new Set<Mail>();
  /** That of it which comes after mail that is not read yet. */
  private readonly early: Mail[] = [];
  /** The direct mail of the parked, by their address. */
  private readonly held = new Map<Address, Mail[]>();
  private readonly parked = new Map<string, Parked>();
  /** The parked whose mail is being read again, by their address. */
  private readonly catchingUp = new Map<Address, Map<string, Parked>>();
  private readonly stopped: Set<Address>;
  private reading: Tail | undefined;
  private read: number;
  private readUntil: number | undefined;
  /** Counts the times that a parked receiver may have become able to take its mail. */
  private openings = 0;
  private closed = false;

  constructor(
    private readonly parts: RouterParts,
    from: Progress,
  ) {
    this.read = from.floor;
    this.readUntil = from.readUntil;
    this.stopped = new Set(from.stopped);
    for (const each of from.parked) this.park({ ...each });
    this.unpark();
    this.readOn();
  }

  get floor(): number {
    const [lowest] = this.unhandled.keys();
    return lowest === undefined ? this.read : lowest - 1;
  }

  get quiet(): boolean {
    return this.working.size === 0 && this.unhandled.size === 0 && this.moving.size === 0;
  }

  get progress(): Progress {
    const parked = [this.parked, ...this.catchingUp.values()].flatMap((each) => structuredClone([...each.values()]));
    return { floor: this.floor, readUntil: this.readUntil, parked, stopped: [...this.stopped] };
  }

  /** Whether all mail up to a place has been handled, but for that which is parked. */
  hasReached(place: number): boolean {
    const [direct] = this.moving;
    return this.floor >= place && (direct?.seq ?? place) >= place && this.catchingUp.size === 0;
  }

  hand(mail: Mail): void {
    this.moving.add(mail);
    if (mail.seq > this.read || this.early.length > 0) this.early.push(mail);
    else this.enqueue(mail);
  }

  /** Gives a machine a turn with no mail, be it parked or not. */
  prompt(identity: Identity): Promise<unknown> {
    const turn = this.parts.turns.deliver(identity, []);
    this.track(turn);
    return turn;
  }

  setStopped(address: Address, stopped: boolean): void {
    if (stopped) this.stopped.add(address);
    else if (this.stopped.delete(address)) this.unpark();
  }

  /** Offers the parked their mail again. */
  unpark(): void {
    this.openings++;
    const waking = new Map<Address, Map<string, Parked>>();
    for (const [key, each] of this.parked) {
      const { address } = each.identity;
      if (this.closed || this.stopped.has(address) || this.catchingUp.has(address)) continue;
      // Some of the address's mail may be read and not yet offered.
      if (each.all) each.from = Math.min(each.from, this.floor + 1);
      waking.set(address, (waking.get(address) ?? new Map()).set(key, each));
      this.parked.delete(key);
    }
    for (const [address, receivers] of waking) {
      this.catchingUp.set(address, receivers);
      this.track(this.catchUp(address, receivers));
    }
  }

  /** Stops reading, and resolves once the turns under way have ended. */
  async close(): Promise<void> {
    this.closed = true;
    this.reading?.stop();
    await Promise.all(this.working);
  }

  private holdsMoreThan(share: number): boolean {
    return this.unhandled.size > MOST_UNHANDLED.count * share || this.unhandledSize > MOST_UNHANDLED.size * share;
  }

  private readOn(): void {
    if (this.reading || this.closed || this.holdsMoreThan(0.5)) return;
    this.reading = this.parts.bus.tail('mail', { from: this.read + 1 }, (entry) => {
      this.accept(entry);
      if (!this.holdsMoreThan(1)) return;
      this.reading?.stop();
      this.reading = undefined;
    });
  }

  private accept(entry: Entry): void {
    const { seq, time } = entry;
    this.release(seq - 1);
    this.read = seq;
    this.parts.onRead(seq);
    this.readUntil = Math.max(this.readUntil ?? 0, time);
    this.sort(entry);
    this.release(seq);
  }

  private sort(entry: Entry): void {
    const { bus, sender, onProgress } = this.parts;
    const { seq, subject, text } = entry;
    const mail = isCopy(text) ? undefined : readMail(bus.subjects, entry);
    if (!mail || ('envelope' in mail && isForLeaf(mail.envelope))) return void onProgress();
    this.unhandled.set(seq, text.length);
    this.unhandledSize += text.length;
    if ('problem' in mail) {
      const address = bus.subjects.addressAt(subject);
      this.track(sender.perform({ address }, setAside(address, mail.problem, entry)).then(() => this.settle([entry])));
    } else this.enqueue(mail);
  }

  private release(place: number): void {
    const later = this.early.findIndex(({ seq }) => seq > place);
    for (const mail of this.early.splice(0, later < 0 ? this.early.length : later)) this.enqueue(mail);
  }

  private enqueue(mail: Mail): void {
    const identity = receiverOf(mail.envelope);
    const mailbox = this.mailboxes.get(keyOf(identity));
    if (mailbox) return void mailbox.push(mail);
    this.mailboxes.set(keyOf(identity), [mail]);
    this.queued.add(identity);
    this.startDraining();
  }

  private settle(mail: readonly (Mail | Entry)[]): void {
    for (const each of mail) {
      if (this.moving.delete(each as Mail)) continue;
      this.unhandledSize -= this.unhandled.get(each.seq) ?? 0;
      this.unhandled.delete(each.seq);
    }
    this.readOn();
    this.parts.onProgress();
  }

  private startDraining(): void {
    for (const identity of this.queued) {
      if (this.closed || this.working.size >= TURNS_AT_ONCE) return;
      this.queued.delete(identity);
      this.track(this.drain(identity));
    }
  }

  private track(work: Promise<unknown>): void {
    const tracked: Promise<void> = work
      .catch(unlessDeposed)
      .catch((error: unknown) => this.parts.bus.fail(error))
      .then(() => {
        this.working.delete(tracked);
        this.startDraining();
        this.parts.onProgress();
      });
    this.working.add(tracked);
  }

  private async drain(identity: Identity): Promise<void> {
    // This lets the mail that came in one packet share a turn.
    const mailbox = (await this.mailboxes.get(keyOf(identity))) ?? [];
    while (mailbox.length > 0 && !this.closed) {
      const batch = mailbox.slice(0, MAIL_PER_TURN);
      const behind = entryFor(identity, this.catchingUp.get(identity.address));
      // It is left in the log, to be read again after the earlier mail.
      if (behind) behind.to = Math.max(behind.to, this.hold(batch).to);
      else if (!(await this.offer(identity, batch))) return;
      this.settle(mailbox.splice(0, batch.length));
    }
    this.mailboxes.delete(keyOf(identity));
  }

  /** Delivers mail, or parks its receiver. False if the router was closed first. */
  private async offer(identity: Identity, mail: readonly Mail[]): Promise<boolean> {
    const { turns, halts } = this.parts;
    const { address } = identity;
    for (let [batch, openings] = [mail, -1]; !this.closed; ) {
      const waiting = entryFor(identity, this.parked);
      if (waiting) return this.park({ ...waiting, ...this.hold(batch) });
      if (this.stopped.has(address)) return this.park({ identity: { address }, all: true, ...this.hold(batch) });
      if (openings === this.openings) return this.park({ identity, ...this.hold(batch) });
      openings = this.openings;
      const { taken, halted } = await turns.deliver(identity, batch);
      batch = batch.slice(taken);
      if (!batch[0]) return halts.end(identity).then(() => true);
      if (halted) await halts.begin(identity, halted, batch[0].envelope);
    }
    return false;
  }

  /** Keeps the direct mail of a batch that must wait, and returns the places between which the log has the rest. */
  private hold(batch: readonly Mail[]): { from: number; to: number } {
    const places = { from: Infinity, to: 0 };
    for (const mail of batch) {
      const { to } = mail.envelope;
      places.from = Math.min(places.from, mail.direct === undefined ? mail.seq : mail.seq + 1);
      if (mail.direct === undefined) places.to = mail.seq;
      else if (!this.held.get(to)?.push(mail)) this.held.set(to, [mail]);
    }
    return places;
  }

  /** Takes the held mail of some receivers, as far as it comes after no more than a place. */
  private unhold(address: Address, receivers: ReadonlyMap<string, Parked>, place: number): Mail[] {
    const isDue = ({ seq, envelope }: Mail): boolean => seq <= place && !!entryFor(receiverOf(envelope), receivers);
    const held = this.held.get(address) ?? [];
    const rest = held.filter((mail) => !isDue(mail));
    setRow(this.held, address, rest.length > 0 ? rest : undefined);
    return held.filter(isDue);
  }

  private park(each: Parked): true {
    const key = each.all ? allAt(each.identity.address) : keyOf(each.identity);
    const { from, to } = this.parked.get(key) ?? each;
    this.parked.set(key, { ...each, from: Math.min(each.from, from), to: Math.max(each.to, to) });
    return true;
  }

  /** Reads an inbox again, once for all its receivers, a page at a time. */
  private async catchUp(address: Address, receivers: Map<string, Parked>): Promise<void> {
    const { bus } = this.parts;
    const openings = this.openings;
    const filter = bus.subjects.inbox(address);
    let from = [...receivers.values()].reduce((lowest, each) => Math.min(lowest, each.from), Infinity);
    const holdsSome = (): boolean =>
      this.held.get(address)?.some(({ envelope }) => entryFor(receiverOf(envelope), receivers)) === true;
    while (from <= this.read || holdsSome()) {
      const { read } = this;
      const known = [...receivers.values()].reduce((highest, { to }) => Math.max(highest, to), 0);
      const entries = from <= read ? await readPage(bus, { filter, from }, known) : [];
      const upTo = entries.length < BACKLOG_PAGE ? read : Math.min(entries.at(-1)?.seq ?? read, read);
      const posted = entries.flatMap((entry) => {
        const mail = entry.seq > read || isCopy(entry.text) ? undefined : readMail(bus.subjects, entry);
        return mail && 'envelope' in mail && entryFor(receiverOf(mail.envelope), receivers) ? mail : [];
      });
      const page = posted.concat(this.unhold(address, receivers, upTo));
      page.sort((a, b) => a.seq - b.seq || (a.direct ?? 0) - (b.direct ?? 0));
      const byReceiver = groupBy(page, ({ envelope }) => keyOf(receiverOf(envelope)));
      const offered = await Promise.all([...byReceiver.values()].map((mail) => this.offerAll(mail)));
      if (offered.includes(false)) return;
      from = upTo + 1;
      for (const each of receivers.values()) each.from = Math.max(each.from, from);
      for (const [key, each] of receivers) {
        const again = this.parked.get(key);
        if (again && receivers.delete(key)) again.to = Math.max(again.to, each.to);
      }
      if (receivers.size === 0) break;
    }
    this.catchingUp.delete(address);
    if (openings !== this.openings) this.unpark();
  }

  private async offerAll(mail: Mail[]): Promise<boolean> {
    while (mail[0]) if (!(await this.offer(receiverOf(mail[0].envelope), mail.splice(0, MAIL_PER_TURN)))) return false;
    return true;
  }
}

function allAt(address: Address): string {
  return `all ${address}`;
}

function entryFor(identity: Identity, parked: ReadonlyMap<string, Parked> | undefined): Parked | undefined {
  return parked?.get(keyOf(identity)) ?? parked?.get(allAt(identity.address));
}

/** A replica that lags may not have all of the mail yet. `known` is a place at which there is some. */
async function readPage(bus: Bus, range: { filter: string; from: number }, known: number): Promise<Entry[]> {
  for (let tries = 1; ; tries++) {
    const entries = await bus.scan('mail', range, BACKLOG_PAGE);
    if (entries.length === BACKLOG_PAGE || (entries.at(-1)?.seq ?? range.from - 1) >= known) return entries;
    if (!bus.clustered || tries === LAG.tries) {
      bus.warn(`Mail that waited on ${range.filter} is missing from the stream ${bus.subjects.storage('mail')}.`);
      return entries;
    }
    await sleep(bus.clock, LAG.ms);
  }
}
