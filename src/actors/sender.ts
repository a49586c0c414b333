import type { AnyEventObject } from 'xstate';
import type { Bus } from '../bus/bus.js';
import { FORMAT } from '../bus/stored.js';
import type { Encoded } from '../bus/streams.js';
import type { Address } from '../bus/subjects.js';
import { Serial } from '../common/serial.js';
import { hosts } from './ask-router.js';
import type { Effect } from './effects.js';
import { type Identity, keyOf } from './identity.js';
import { CLIENT, envelopeFor, numberedId } from './mail.js';
import { seal } from './seal.js';

export interface SendOptions {
  /** The same id sent again has no further effect. */
  id?: string;
  from?: Address;
  thread?: string;
  /** Without that need, the router's own process commits it as direct mail, with whatever else is ready. */
  needsPlace?: boolean;
}

interface Batch {
  mail: Encoded[];
  lastTo: Map<string, number>;
  needsPlace: boolean;
  stored: Promise<number>;
}

/** What a process sends itself, outside any machine. It arrives once, in the order of the calls. */
export class Sender {
  private readonly name: string;
  private sent = 0;
  private waiting: Batch | undefined;
  private readonly posting = new Serial();
  private place = 0;

  constructor(private readonly bus: Bus) {
    this.name = CLIENT + bus.clock.newId();
  }

  /** Resolves once the mail is stored: if it `needsPlace`, with a place in the log that is at or after it. */
  send(to: Identity, event: AnyEventObject, options: SendOptions = {}): Promise<number> {
    const { id, from = 'user', thread, needsPlace = true } = options;
    const n = this.sent + 1;
    const receiver = keyOf(to);
    const order = { sender: this.name, n, after: this.waiting?.lastTo.get(receiver) };
    const envelope = envelopeFor(from, to, event, { id: id ?? numberedId(this.name, n), time: this.bus.clock.now() });
    // At once, so that a caller who changes the event afterwards does not change the mail.
    const encoded = this.bus.encode(Object.assign(envelope, { thread, order }));
    this.sent = n;
    const batch = this.waiting ?? this.openBatch();
    batch.mail.push(encoded);
    batch.lastTo.set(receiver, n);
    batch.needsPlace ||= needsPlace;
    return batch.stored;
  }

  /** Announces events in a machine's name, outside any turn of it. */
  async perform(identity: Identity, ...events: Effect[]): Promise<void> {
    this.mention(identity, ...events);
    await this.bus.outlet.flush();
  }

  /** As `perform`, for what nothing waits for. */
  mention(identity: Identity, ...events: Effect[]): void {
    const { bus } = this;
    this.sent += events.length;
    const at = new Date(bus.clock.now()).toISOString();
    const author = { identity, sender: this.name, sent: this.sent, at, format: FORMAT };
    bus.outlet.add(seal(author, events).events.flatMap((event) => bus.encodeEvent(event)));
  }

  /** The place of the last mail that it has put in the log, once all that was sent so far is stored. */
  async lastPlace(): Promise<number> {
    await this.posting.idle();
    return this.place;
  }

  async drain(): Promise<void> {
    await Promise.allSettled([this.posting.idle(), this.bus.outlet.flush()]);
  }

  /** One batch is on its way at a time, so only mail within a batch can overtake other mail. */
  private openBatch(): Batch {
    const stored = this.posting.run(() => this.store(batch));
    const batch: Batch = { mail: [], lastTo: new Map(), needsPlace: false, stored };
    this.waiting = batch;
    return batch;
  }

  /** If the router is deposed meanwhile, the mail may go both ways. Its receiver knows the repeat. */
  private async store({ mail, needsPlace }: Batch): Promise<number> {
    this.waiting = undefined;
    const router = needsPlace ? undefined : hosts.get(this.bus)?.near;
    const envelopes = router && mail.map(([, text]) => JSON.parse(text));
    if (!envelopes || !(await router.hand(envelopes, this.place))) this.place = await this.bus.append(mail);
    return this.place;
  }
}
