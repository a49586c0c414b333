import type { Bus } from '../../bus/bus.js';
import type { Address } from '../../bus/subjects.js';
import type { Entry } from '../../bus/tail.js';
import { sleep } from '../../common/clock.js';
import { groupBy } from '../../common/group-by.js';
import { type Identity, keyOf } from '../identity.js';
import { isCopy, type Mail, readMail, receiverOf } from '../mail.js';
import type { Parked, Progress } from '../stored/lease.js';
import type { Intake } from './intake.js';

interface ParkingParts {
  bus: Bus;
  intake: Pick<Intake, 'read' | 'floor'>;
  /** Delivers one receiver's mail, or parks it again. False if the router was closed first. */
  offer(mail: Mail[]): Promise<boolean>;
  track(work: Promise<void>): void;
}

/** By the key of a machine, or by `allAt` for a whole address. */
type Receivers = Map<string, Parked>;

const BACKLOG_PAGE = 1000;
const LAG = { tries: 100, ms: 100 };

/**
 * The receivers that cannot take mail now. Their mail in the stream is left there, and read again when they may have
 * become able to. Their direct mail is held here meanwhile.
 */
export class Parking {
  /** Counts the times that the parked may have become able to take their mail. */
  openings = 0;
  private readonly parked: Receivers = new Map();
  /** The parked whose mail is being read again. */
  private readonly catchingUp = new Map<Address, Receivers>();
  private readonly held = new Map<Address, Mail[]>();
  private readonly stopped: Set<Address>;
  private closed = false;

  constructor(
    private readonly parts: ParkingParts,
    from: Progress,
  ) {
    this.stopped = new Set(from.stopped);
    for (const each of from.parked) this.note(each);
  }

  get progress(): Pick<Progress, 'parked' | 'stopped'> {
    const parked = [this.parked, ...this.catchingUp.values()].flatMap((each) => structuredClone([...each.values()]));
    return { parked, stopped: [...this.stopped] };
  }

  get isCatchingUp(): boolean {
    return this.catchingUp.size > 0;
  }

  park(identity: Identity, mail: readonly Mail[]): void {
    this.note({ identity, ...this.hold(mail) });
  }

  /** True if the mail must wait, because its receiver is parked already or is stopped. */
  keeps(identity: Identity, mail: readonly Mail[]): boolean {
    const { address } = identity;
    const waiting = entryFor(identity, this.parked);
    if (waiting) this.note({ ...waiting, ...this.hold(mail) });
    else if (this.stopped.has(address)) this.note({ identity: { address }, all: true, ...this.hold(mail) });
    else return false;
    return true;
  }

  /** True if earlier mail of its receiver is being read again. This mail then follows by the same way. */
  putsBehind(identity: Identity, mail: readonly Mail[]): boolean {
    const earlier = entryFor(identity, this.catchingUp.get(identity.address));
    if (earlier) earlier.to = Math.max(earlier.to, this.hold(mail).to);
    return earlier !== undefined;
  }

  setStopped(address: Address, stopped: boolean): void {
    if (stopped) this.stopped.add(address);
    else if (this.stopped.delete(address)) this.unpark();
  }

  /** Offers the parked their mail again. */
  unpark(): void {
    this.openings++;
    const waking = new Map<Address, Receivers>();
    for (const [key, each] of this.parked) {
      const { address } = each.identity;
      if (this.closed || this.stopped.has(address) || this.catchingUp.has(address)) continue;
      // Some of the address's mail may be read and not yet offered.
      if (each.all) each.from = Math.min(each.from, this.parts.intake.floor + 1);
      waking.set(address, (waking.get(address) ?? new Map()).set(key, each));
      this.parked.delete(key);
    }
    for (const [address, receivers] of waking) {
      this.catchingUp.set(address, receivers);
      this.parts.track(this.catchUp(address, receivers));
    }
  }

  close(): void {
    this.closed = true;
  }

  private note(each: Parked): void {
    const key = each.all ? allAt(each.identity.address) : keyOf(each.identity);
    const { from, to } = this.parked.get(key) ?? each;
    this.parked.set(key, { ...each, from: Math.min(each.from, from), to: Math.max(each.to, to) });
  }

  /** Keeps what is direct of some mail, and returns the places between which the stream has the rest. */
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

  private unhold(address: Address, isDue: (mail: Mail) => boolean): Mail[] {
    const held = this.held.get(address) ?? [];
    const rest = held.filter((mail) => !isDue(mail));
    if (rest.length > 0) this.held.set(address, rest);
    else this.held.delete(address);
    return held.filter(isDue);
  }

  /** Reads an inbox again, once for all its receivers, a page at a time. */
  private async catchUp(address: Address, receivers: Receivers): Promise<void> {
    const { bus, intake, offer } = this.parts;
    const { openings } = this;
    const filter = bus.subjects.inbox(address);
    const isTheirs = ({ envelope }: Mail): boolean => !!entryFor(receiverOf(envelope), receivers);
    // What is held for one that is parked again stays held. Offering it anew would never end.
    const isFree = (mail: Mail): boolean => isTheirs(mail) && !entryFor(receiverOf(mail.envelope), this.parked);
    let from = [...receivers.values()].reduce((lowest, each) => Math.min(lowest, each.from), Infinity);
    while (receivers.size > 0 && (from <= intake.read || this.held.get(address)?.some(isFree))) {
      const { read } = intake;
      const known = [...receivers.values()].reduce((highest, { to }) => Math.max(highest, to), 0);
      const entries = from <= read ? await readPage(bus, { filter, from }, known) : [];
      const upTo = entries.length < BACKLOG_PAGE ? read : Math.min(entries.at(-1)?.seq ?? read, read);
      const posted = entries.flatMap((entry) => {
        const mail = entry.seq > read || isCopy(entry.text) ? undefined : readMail(bus.subjects, entry);
        return mail && 'envelope' in mail && isTheirs(mail) ? mail : [];
      });
      const page = posted.concat(this.unhold(address, (mail) => mail.seq <= upTo && isFree(mail)));
      page.sort((a, b) => a.seq - b.seq || (a.direct ?? 0) - (b.direct ?? 0));
      const byReceiver = groupBy(page, ({ envelope }) => keyOf(receiverOf(envelope)));
      if ((await Promise.all([...byReceiver.values()].map(offer))).includes(false)) return;
      from = upTo + 1;
      for (const [key, each] of receivers) {
        each.from = Math.max(each.from, from);
        const again = this.parked.get(key);
        if (again && receivers.delete(key)) again.to = Math.max(again.to, each.to);
      }
    }
    this.catchingUp.delete(address);
    if (openings !== this.openings) this.unpark();
  }
}

function allAt(address: Address): string {
  return `all ${address}`;
}

function entryFor(identity: Identity, receivers: Receivers | undefined): Parked | undefined {
  return receivers?.size ? (receivers.get(keyOf(identity)) ?? receivers.get(allAt(identity.address))) : undefined;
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
