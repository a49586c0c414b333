import { z } from 'zod';
import type { Bus } from '../bus/bus.js';
import type { Address } from '../bus/subjects.js';
import type { Entry, Tail } from '../bus/tail.js';
import { sleep } from '../common/clock.js';
import type { Halts } from './halts.js';
import { type Identity, identitySchema, keyOf } from './identity.js';
import { type Mail, readMail, receiverOf, setAside } from './mail.js';
import type { Placement } from './placement.js';
import type { Sender } from './sender.js';

/** A receiver whose mail waits in the log, between two places. With `all`, it stands for every part at its address. */
const parkedSchema = z.object({
  identity: identitySchema,
  from: z.number(),
  to: z.number().default(0),
  all: z.boolean().optional(),
});
type Parked = z.infer<typeof parkedSchema>;

/** How far the mail log has been dealt with. */
export const progressSchema = z.object({
  /** All mail up to this place has been handled and its effects carried out, but for that of the parked. */
  floor: z.number(),
  /** When the server stored the latest mail that was read. */
  readUntil: z.number().optional(),
  /** They are stopped or have halted, or no host has their machine. */
  parked: z.array(parkedSchema),
  stopped: z.array(z.string()),
});
export type Progress = z.infer<typeof progressSchema>;

export interface RouterParts {
  bus: Bus;
  placement: Placement;
  sender: Sender;
  halts: Halts;
  onProgress(): void;
}

type Sized = Mail & { size: number };

const MAIL_PER_TURN = 256;
// In UTF-16 units, so that a turn sent to another host stays within the server's default payload.
const SIZE_PER_TURN = 200_000;
const TURNS_AT_ONCE = 256;
/** Past either of these it stops reading, until half of that has been handled. */
const MOST_UNHANDLED = { count: 20_000, size: 32_000_000 };
const BACKLOG_PAGE = 1000;
const LAG = { tries: 100, ms: 100 };

/** Reads the one mail log in order, and wakes each receiver by name. A sleeper costs it nothing. */
export class Router {
  private readonly mailboxes = new Map<string, Sized[]>();
  private readonly queued = new Set<Identity>();
  private readonly working = new Set<Promise<void>>();
  /** The size of the mail that was read and is not yet handled, by its place, lowest first. */
  private readonly unhandled = new Map<number, number>();
  private unhandledSize = 0;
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
    return this.working.size === 0 && this.unhandled.size === 0;
  }

  get progress(): Progress {
    const parked = [this.parked, ...this.catchingUp.values()].flatMap((each) => structuredClone([...each.values()]));
    return { floor: this.floor, readUntil: this.readUntil, parked, stopped: [...this.stopped] };
  }

  /** Whether all mail up to a place has been handled, but for that which is parked. */
  hasReached(place: number): boolean {
    return this.floor >= place && this.catchingUp.size === 0;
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
    const { bus, sender, onProgress } = this.parts;
    const { seq, subject, text, time } = entry;
    this.read = seq;
    this.readUntil = Math.max(this.readUntil ?? 0, time);
    const mail = readMail(bus.subjects, entry);
    // A leaf is no durable machine: it reads its own inbox while it lives.
    if ('envelope' in mail && mail.envelope.to.startsWith('leaf.')) return void onProgress();
    this.unhandled.set(seq, text.length);
    this.unhandledSize += text.length;
    if ('problem' in mail) {
      const address = bus.subjects.addressAt(subject);
      this.track(sender.perform({ address }, setAside(address, mail.problem, entry)).then(() => this.settle([entry])));
      return;
    }
    const identity = receiverOf(mail.envelope);
    const mailbox = this.mailboxes.get(keyOf(identity));
    if (mailbox) return void mailbox.push({ ...mail, size: text.length });
    this.mailboxes.set(keyOf(identity), [{ ...mail, size: text.length }]);
    this.queued.add(identity);
    this.startDraining();
  }

  private settle(mail: readonly { seq: number }[]): void {
    for (const { seq } of mail) {
      this.unhandledSize -= this.unhandled.get(seq) ?? 0;
      this.unhandled.delete(seq);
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

  private track(work: Promise<void>): void {
    const tracked: Promise<void> = work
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
      const batch = nextBatch(mailbox);
      const behind = entryFor(identity, this.catchingUp.get(identity.address));
      // It is left in the log, to be read again after the earlier mail.
      if (behind) behind.to = Math.max(behind.to, batch.at(-1)?.seq ?? 0);
      else if (!(await this.offer(identity, batch))) return;
      this.settle(mailbox.splice(0, batch.length));
    }
    this.mailboxes.delete(keyOf(identity));
  }

  /** Delivers mail, or parks its receiver. False if the router was closed first. */
  private async offer(identity: Identity, batch: readonly Mail[]): Promise<boolean> {
    const { placement, halts } = this.parts;
    const { address } = identity;
    const [first] = batch;
    if (!first) return true;
    const places = { from: first.seq, to: batch.at(-1)?.seq ?? first.seq };
    for (let openings = -1; !this.closed; ) {
      const waiting = entryFor(identity, this.parked);
      if (waiting) return this.park({ ...waiting, ...places });
      if (this.stopped.has(address)) return this.park({ identity: { address }, all: true, ...places });
      if (openings === this.openings) return this.park({ identity, ...places });
      openings = this.openings;
      const { taken, halted } = await placement.deliver(identity, batch, () => !this.closed);
      if (taken) return halts.end(identity).then(() => true);
      if (halted) await halts.begin(identity, halted, first.envelope);
    }
    return false;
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
    while (from <= this.read) {
      const { read } = this;
      const known = [...receivers.values()].reduce((highest, { to }) => Math.max(highest, to), 0);
      const entries = await readPage(bus, { filter, from }, known);
      const byReceiver = new Map<string, Sized[]>();
      for (const entry of entries) {
        const mail = readMail(bus.subjects, entry);
        if (!('envelope' in mail) || entry.seq > read || !entryFor(receiverOf(mail.envelope), receivers)) continue;
        const key = keyOf(receiverOf(mail.envelope));
        if (!byReceiver.has(key)) byReceiver.set(key, []);
        byReceiver.get(key)?.push({ ...mail, size: entry.text.length });
      }
      const offered = await Promise.all([...byReceiver.values()].map((mail) => this.offerAll(mail)));
      if (offered.includes(false)) return;
      const last = entries.at(-1)?.seq ?? read;
      from = (entries.length < BACKLOG_PAGE ? read : Math.min(last, read)) + 1;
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

  private async offerAll(mail: Sized[]): Promise<boolean> {
    while (mail[0])
      if (!(await this.offer(receiverOf(mail[0].envelope), mail.splice(0, nextBatch(mail).length)))) return false;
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

function nextBatch(mail: readonly Sized[]): Mail[] {
  let size = 0;
  const over = mail.findIndex((each, index) => {
    size += each.size;
    return index >= MAIL_PER_TURN || (index > 0 && size > SIZE_PER_TURN);
  });
  return over < 0 ? [...mail] : mail.slice(0, over);
}
