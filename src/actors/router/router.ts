import type { Bus } from '../../bus/bus.js';
import type { Entry } from '../../bus/tail.js';
import { unlessDeposed } from '../commit/committer.js';
import type { Halts } from '../halts.js';
import { type Identity, keyOf } from '../identity.js';
import { type Mail, receiverOf, setAside } from '../mail.js';
import type { Sender } from '../sender.js';
import type { Progress } from '../stored/lease.js';
import { Intake } from './intake.js';
import { Parking } from './parking.js';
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

/** Gives each receiver its mail in order, and wakes it by name. A sleeper costs it nothing. */
export class Router {
  readonly intake: Intake;
  readonly parking: Parking;
  private readonly mailboxes = new Map<string, Mail[]>();
  private readonly queued = new Set<Identity>();
  private readonly working = new Set<Promise<void>>();
  private closed = false;

  constructor(
    private readonly parts: RouterParts,
    from: Progress,
  ) {
    const { bus, onRead, onProgress } = parts;
    this.intake = new Intake(bus, from, {
      onRead,
      onMail: (mail) => this.enqueue(mail),
      onUnreadable: (entry, problem) => this.track(this.setAside(entry, problem)),
      onProgress,
    });
    const offer = (mail: Mail[]): Promise<boolean> => this.offerAll(mail);
    this.parking = new Parking({ bus, intake: this.intake, offer, track: (work) => this.track(work) }, from);
    this.parking.unpark();
  }

  get isQuiet(): boolean {
    return this.working.size === 0 && this.intake.isEmpty;
  }

  get progress(): Progress {
    const { floor, readUntil } = this.intake;
    return { floor, readUntil, ...this.parking.progress };
  }

  /** Whether all mail up to a place has been handled, but for that which is parked. */
  hasReached(place: number): boolean {
    return this.intake.hasReached(place) && !this.parking.isCatchingUp;
  }

  /** Gives a machine a turn with no mail, be it parked or not. */
  prompt(identity: Identity): Promise<unknown> {
    const turn = this.parts.turns.deliver(identity, []);
    this.track(turn);
    return turn;
  }

  /** Stops reading, and resolves once the turns under way have ended. */
  async close(): Promise<void> {
    this.closed = true;
    this.intake.close();
    this.parking.close();
    await Promise.all(this.working);
  }

  private async setAside(entry: Entry, problem: string): Promise<void> {
    const address = this.parts.bus.subjects.addressAt(entry.subject);
    await this.parts.sender.perform({ address }, setAside(address, problem, entry));
    this.intake.settle([entry]);
  }

  private enqueue(mail: Mail): void {
    const identity = receiverOf(mail.envelope);
    const mailbox = this.mailboxes.get(keyOf(identity));
    if (mailbox) return void mailbox.push(mail);
    // It must not queue for a turn, or the later mail that is read again from the stream could overtake it.
    if (this.parking.putsBehind(identity, [mail]) || this.parking.keeps(identity, [mail]))
      return void this.intake.settle([mail]);
    this.mailboxes.set(keyOf(identity), [mail]);
    this.queued.add(identity);
    this.startDraining();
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
      if (!this.parking.putsBehind(identity, batch) && !(await this.offer(identity, batch))) return;
      this.intake.settle(mailbox.splice(0, batch.length));
    }
    this.mailboxes.delete(keyOf(identity));
  }

  private async offerAll(mail: Mail[]): Promise<boolean> {
    while (mail[0]) if (!(await this.offer(receiverOf(mail[0].envelope), mail.splice(0, MAIL_PER_TURN)))) return false;
    return true;
  }

  /** Delivers mail, or parks its receiver. False if the router was closed first. */
  private async offer(identity: Identity, mail: readonly Mail[]): Promise<boolean> {
    const { parking } = this;
    const { turns, halts } = this.parts;
    for (let left = mail; !this.closed; ) {
      if (parking.keeps(identity, left)) return true;
      const { openings } = parking;
      const { taken, halted } = await turns.deliver(identity, left);
      left = left.slice(taken);
      if (!left[0]) return halts.end(identity).then(() => true);
      if (halted) await halts.begin(identity, halted, left[0].envelope);
      // If a host has joined meanwhile, or a person has asked, it is tried once more.
      if (openings !== parking.openings || this.closed) continue;
      if (!parking.keeps(identity, left)) parking.park(identity, left);
      return true;
    }
    return false;
  }
}
