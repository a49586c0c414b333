import { z } from 'zod';
import { NOTHING, type Store } from '../../bus/store.js';
import { digest } from '../../common/slug.js';
import { CLIENT, hasOwnId, type Mail } from '../mail.js';
import type { ActorRecord } from '../stored/record.js';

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
  private spilled: boolean;

  constructor(
    private readonly store: Store,
    private readonly receiver: string,
    before: Kept | undefined,
  ) {
    this.last = new Map(before?.seen);
    this.spilled = before?.spilled ?? false;
  }

  /** What the record should keep. */
  get kept(): Kept {
    return { seen: [...this.last], spilled: this.spilled };
  }

  get isFull(): boolean {
    return this.last.size > KEPT_IN_RECORD;
  }

  /** Fetches what is known of these messages' senders. Call it before `admit`. */
  async recall(mail: readonly Mail[]): Promise<void> {
    if (!this.spilled) return;
    const senders = mail.filter(mayRepeat).flatMap(sendersOf);
    const unknown = new Set(senders.filter((sender) => !this.last.has(sender)));
    const recall = async (sender: string): Promise<void> => {
      this.recalled.set(sender, (await this.store.confirm(this.keyOf(sender), spilledSchema)).value?.n ?? 0);
    };
    await Promise.all([...unknown].map(recall));
  }

  /** False for a repeat, and for a message that overtook an earlier one: its sender will send both again. */
  admit(mail: Mail): boolean {
    if (!mayRepeat(mail)) return true;
    const { order, id } = mail.envelope;
    if (order) {
      const last = this.lastFrom(order.sender);
      if (mail.direct === undefined && (order.n <= last || (order.after ?? 0) > last)) return false;
      this.note(order.sender, Math.max(order.n, last));
    }
    if (!hasOwnId(mail)) return true;
    if (this.lastFrom(idAsSender(id)) > 0) return false;
    this.note(idAsSender(id), 1);
    return true;
  }

  /** The earlier turns must be committed. Only what they took is moved out, as this turn may yet fail. */
  async spill(): Promise<void> {
    const excess = this.last.size - KEPT_IN_RECORD;
    const moved = [...this.last].slice(0, excess).filter(([sender]) => !this.heard.has(sender));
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
    this.spilled ||= moved.length > 0;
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

/** What a machine or a job sends is committed with its cause, and comes once. A process may send its mail again. */
function mayRepeat({ direct, envelope: { order } }: Mail): boolean {
  return direct === undefined || order?.sender.startsWith(CLIENT) === true;
}

function sendersOf(mail: Mail): string[] {
  const { order, id } = mail.envelope;
  return [...(order ? [order.sender] : []), ...(hasOwnId(mail) ? [idAsSender(id)] : [])];
}

/** An id is remembered as a sender that sends one message. */
function idAsSender(id: string): string {
  return `id ${digest(id, 24)}`;
}
