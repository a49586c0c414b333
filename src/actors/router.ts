import { z } from 'zod';
import type { Bus } from '../bus/bus.js';
import type { Address } from '../bus/subjects.js';
import type { Entry, Tail } from '../bus/tail.js';
import { type Identity, identitySchema, keyOf } from './identity.js';
import { type Mail, readMail, receiverOf, setAside } from './mail.js';
import type { Placement } from './placement.js';
import type { Sender } from './sender.js';

/** How far the mail log has been dealt with. */
export const progressSchema = z.object({
  /** All mail up to this place has been handled and its effects carried out, but for that of the parked. */
  floor: z.number(),
  /** Receivers whose mail waits, from a place on: they are stopped, or no host has their machine. */
  parked: z.array(z.object({ identity: identitySchema, from: z.number() })),
  stopped: z.array(z.string()),
});
export type Progress = z.infer<typeof progressSchema>;

interface Mailbox {
  identity: Identity;
  mail: (Mail & { size: number })[];
  /** Where its mail starts that must be read from the log again. */
  backlogFrom?: number;
  state: 'parked' | 'queued' | 'draining';
}

const MAIL_PER_TURN = 256;
// In UTF-16 units, so that a turn sent to another host stays within the server's default payload.
const SIZE_PER_TURN = 200_000;
const TURNS_AT_ONCE = 256;

/** Reads the one mail log in order, and wakes each receiver by name. A sleeper costs it nothing. */
export class Router {
  private readonly mailboxes = new Map<string, Mailbox>();
  private readonly queued = new Set<Mailbox>();
  private readonly draining = new Set<Promise<void>>();
  /** The places of the mail that was read and is not yet handled, lowest first. */
  private readonly unhandled = new Set<number>();
  private readonly stopped: Set<Address>;
  private readonly reading: Tail;
  private read: number;
  /** Counts the times that a parked receiver may have become able to take its mail. */
  private openings = 0;
  private closed = false;

  constructor(
    private readonly bus: Bus,
    private readonly placement: Placement,
    private readonly sender: Sender,
    from: Progress,
    private readonly onProgress: () => void,
  ) {
    this.read = from.floor;
    this.stopped = new Set(from.stopped);
    for (const { identity, from: backlogFrom } of from.parked) {
      this.mailboxes.set(keyOf(identity), { identity, mail: [], backlogFrom, state: 'parked' });
    }
    this.unpark();
    this.reading = bus.tail('mail', { from: from.floor + 1 }, (entry) => this.accept(entry));
  }

  get floor(): number {
    const [lowest] = this.unhandled;
    return lowest === undefined ? this.read : lowest - 1;
  }

  get quiet(): boolean {
    return this.draining.size === 0 && this.unhandled.size === 0;
  }

  get progress(): Progress {
    const parked = [...this.mailboxes.values()].flatMap(({ identity, backlogFrom: from }) =>
      from ? [{ identity, from }] : [],
    );
    return { floor: this.floor, parked, stopped: [...this.stopped] };
  }

  setStopped(address: Address, stopped: boolean): void {
    if (stopped) this.stopped.add(address);
    else if (this.stopped.delete(address)) this.unpark();
  }

  unpark(): void {
    this.openings++;
    for (const mailbox of this.mailboxes.values()) if (mailbox.state === 'parked') this.enqueue(mailbox);
  }

  /** Stops reading, and resolves once the turns under way have ended. */
  async close(): Promise<void> {
    this.closed = true;
    this.reading.stop();
    await Promise.all(this.draining);
  }

  private accept(entry: Entry): void {
    const { seq, subject, text } = entry;
    this.read = seq;
    const mail = readMail(this.bus.subjects, entry);
    if ('problem' in mail) {
      const address = this.bus.subjects.addressAt(subject);
      this.unhandled.add(seq);
      this.track(
        this.sender
          .perform({ address }, setAside(address, mail.problem, entry))
          .then(() => void this.unhandled.delete(seq)),
      );
      return;
    }
    const identity = receiverOf(mail.envelope);
    const known = this.mailboxes.get(keyOf(identity));
    // A leaf is no durable machine: it reads its own inbox while it lives.
    if (known?.state === 'parked' || identity.address.startsWith('leaf.')) {
      this.onProgress();
      return;
    }
    const mailbox: Mailbox = known ?? { identity, mail: [], state: 'queued' };
    mailbox.mail.push({ ...mail, size: text.length });
    this.unhandled.add(seq);
    if (known) return;
    this.mailboxes.set(keyOf(identity), mailbox);
    this.enqueue(mailbox);
  }

  private enqueue(mailbox: Mailbox): void {
    mailbox.state = 'queued';
    this.queued.add(mailbox);
    this.startDraining();
  }

  private startDraining(): void {
    for (const mailbox of this.queued) {
      if (this.closed || this.draining.size >= TURNS_AT_ONCE) return;
      this.queued.delete(mailbox);
      mailbox.state = 'draining';
      this.track(this.drain(mailbox));
    }
  }

  private track(work: Promise<void>): void {
    const tracked: Promise<void> = work
      .catch((error: unknown) => this.bus.fail(error))
      .then(() => {
        this.draining.delete(tracked);
        this.startDraining();
        this.onProgress();
      });
    this.draining.add(tracked);
  }

  private async drain(mailbox: Mailbox): Promise<void> {
    // Even with nothing to read again, this lets the mail that came in one packet share a turn.
    await this.readBacklog(mailbox);
    while (mailbox.mail.length > 0) {
      if (this.closed) return;
      const openings = this.openings;
      const batch = nextBatch(mailbox);
      const delivered =
        !this.stopped.has(mailbox.identity.address) &&
        (await this.placement.deliver(mailbox.identity, batch, () => !this.closed));
      if (!delivered && openings === this.openings) return this.park(mailbox);
      if (delivered) for (const { seq } of mailbox.mail.splice(0, batch.length)) this.unhandled.delete(seq);
      this.onProgress();
    }
    this.mailboxes.delete(keyOf(mailbox.identity));
  }

  private park(mailbox: Mailbox): void {
    mailbox.state = 'parked';
    mailbox.backlogFrom = mailbox.mail[0]?.seq;
    for (const { seq } of mailbox.mail.splice(0)) this.unhandled.delete(seq);
  }

  private async readBacklog(mailbox: Mailbox): Promise<void> {
    const { identity, backlogFrom: from } = mailbox;
    if (from === undefined) return;
    const end = mailbox.mail[0]?.seq ?? this.read + 1;
    const entries = await this.bus.scan('mail', { filter: this.bus.subjects.inbox(identity.address), from });
    const backlog = entries.flatMap((entry) => {
      const mail = readMail(this.bus.subjects, entry);
      const mine = 'envelope' in mail && entry.seq < end && mail.envelope.part === identity.part;
      return mine ? [{ ...mail, size: entry.text.length }] : [];
    });
    mailbox.mail = [...backlog, ...mailbox.mail];
  }
}

function nextBatch({ mail }: Mailbox): Mail[] {
  let size = 0;
  const over = mail.findIndex((each, index) => {
    size += each.size;
    return index >= MAIL_PER_TURN || (index > 0 && size > SIZE_PER_TURN);
  });
  return over < 0 ? [...mail] : mail.slice(0, over);
}
