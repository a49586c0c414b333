import { z } from 'zod';
import { NOTHING, type Store } from '../bus/store.js';
import { digest } from '../common/slug.js';
import { hasOwnId, type Mail } from './mail.js';
import type { ActorRecord } from './record.js';

const KEPT_IN_RECORD = 128;
const spilledSchema = z.object({ n: z.number() });

type Kept = Pick<ActorRecord, 'seen' | 'spilled'>;

/**
 * What a receiver has taken from each sender, for one turn. It is never forgotten, since a repeat can come days later.
 * To keep the receiver's record small, the senders that it has not heard from for longest get records in the archive.
 */
export class Seen {
  private readonly last: Map<string, number>;
  private readonly recalled = new Map<string, number>();
  private readonly heard = new Set<string>();

  constructor(
    private readonly store: Store,
    private readonly receiver: string,
    private readonly kept: Kept,
  ) {
    this.last = new Map(kept.seen);
  }

  /** Fetches what is known of these messages' senders. Call it before `admit`. */
  recall(mail: readonly Mail[]): Promise<void> {
    return this.recallSenders(mail.flatMap(sendersOf));
  }

  async hasTaken(id: string): Promise<boolean> {
    await this.recallSenders([idAsSender(id)]);
    return this.lastFrom(idAsSender(id)) > 0;
  }

  private async recallSenders(senders: readonly string[]): Promise<void> {
    if (!this.kept.spilled) return;
    const unknown = new Set(senders.filter((sender) => !this.last.has(sender)));
    const recall = async (sender: string): Promise<void> => {
      this.recalled.set(sender, (await this.store.confirm(this.keyOf(sender), spilledSchema)).value?.n ?? 0);
    };
    await Promise.all([...unknown].map(recall));
  }

  /** False for a repeat, and for a message that overtook an earlier one: its sender will send both again. */
  admit(mail: Mail): boolean {
    const { order, id } = mail.envelope;
    if (order) {
      const last = this.lastFrom(order.sender);
      if (order.n <= last || (order.after ?? 0) > last) return false;
      this.note(order.sender, order.n);
    }
    if (!hasOwnId(mail)) return true;
    if (this.lastFrom(idAsSender(id)) > 0) return false;
    this.note(idAsSender(id), 1);
    return true;
  }

  /** What the record should keep. Only what an earlier turn committed is moved out, as this turn may yet fail. */
  async settle(): Promise<Kept> {
    const excess = this.last.size - KEPT_IN_RECORD;
    const moved = excess > 0 ? [...this.last].slice(0, excess).filter(([sender]) => !this.heard.has(sender)) : [];
    const move = async ([sender, n]: [string, number]): Promise<void> => {
      await this.store.revise(
        this.keyOf(sender),
        spilledSchema,
        (old) => (old && old.n >= n ? undefined : { n }),
        NOTHING,
      );
      this.last.delete(sender);
    };
    await Promise.all(moved.map(move));
    return { seen: [...this.last], spilled: this.kept.spilled || moved.length > 0 };
  }

  private lastFrom(sender: string): number {
    return this.last.get(sender) ?? this.recalled.get(sender) ?? 0;
  }

  private note(sender: string, n: number): void {
    this.last.delete(sender);
    this.last.set(sender, n);
    this.heard.add(sender);
  }

  private keyOf(sender: string): string {
    return `seen.${digest(`${this.receiver} ${sender}`, 32)}`;
  }
}

function sendersOf(mail: Mail): string[] {
  const { order, id } = mail.envelope;
  return [...(order ? [order.sender] : []), ...(hasOwnId(mail) ? [idAsSender(id)] : [])];
}

/** An id is remembered as a sender that sends one message. */
function idAsSender(id: string): string {
  return `id ${digest(id, 24)}`;
}
