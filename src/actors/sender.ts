import type { AnyEventObject } from 'xstate';
import type { Bus } from '../bus/bus.js';
import { FORMAT } from '../bus/stored.js';
import type { Encoded } from '../bus/streams.js';
import type { Address } from '../bus/subjects.js';
import type { Effect } from './effects.js';
import { type Identity, keyOf } from './identity.js';
import { envelopeFor, numberedId } from './mail.js';
import { seal } from './outbox.js';

export interface SendOptions {
  /** The same id sent again has no further effect. */
  id?: string;
  from?: Address;
  thread?: string;
}

/** What a process sends itself, outside any machine. It arrives once, in the order of the calls. */
export class Sender {
  private readonly name: string;
  private sent = 0;
  private waiting: { mail: Encoded[]; lastTo: Map<string, number>; stored: Promise<number> } | undefined;
  private posting: Promise<unknown> = Promise.resolve();
  private readonly announcing = new Set<Promise<void>>();

  constructor(private readonly bus: Bus) {
    this.name = `client-${bus.clock.newId()}`;
  }

  /** Resolves, once the mail is stored, with a place in the log that is at or after it. */
  send(to: Identity, event: AnyEventObject, { id, from = 'user', thread }: SendOptions = {}): Promise<number> {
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
    return batch.stored;
  }

  /** Announces events in a machine's name, outside any turn of it. */
  perform(identity: Identity, ...events: Effect[]): Promise<void> {
    this.sent += events.length;
    const at = new Date(this.bus.clock.now()).toISOString();
    const author = { identity, sender: this.name, sent: this.sent, at, format: FORMAT };
    const announced = this.bus.announce(seal(author, events).events).finally(() => this.announcing.delete(announced));
    this.announcing.add(announced);
    return announced;
  }

  async drain(): Promise<void> {
    await Promise.allSettled([this.posting, ...this.announcing]);
  }

  /** One batch is on its way at a time, so only mail within a batch can overtake other mail. */
  private openBatch(): NonNullable<Sender['waiting']> {
    const mail: Encoded[] = [];
    const stored = this.posting.then(() => {
      this.waiting = undefined;
      return this.bus.append(mail);
    });
    this.posting = stored.catch(() => {});
    this.waiting = { mail, lastTo: new Map(), stored };
    return this.waiting;
  }
}
