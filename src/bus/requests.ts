import { createInbox, headers, type Msg, type MsgHdrs, type NatsConnection, NatsError, nuid } from 'nats';
import { z } from 'zod';

const errorSchema = z.object({ code: z.number(), err_code: z.number().optional(), description: z.string() });
const replySchema = z.object({
  error: errorSchema.optional(),
  seq: z.number().optional(),
  message: z.object({ seq: z.number(), data: z.string().optional() }).optional(),
});
type Reply = z.infer<typeof replySchema>;

export type Header = [name: string, value: string];

interface Pending {
  resolve(reply: Reply): void;
  reject(error: unknown): void;
  timer: NodeJS.Timeout;
}

const NO_MESSAGE = 10037;

/**
 * The two JetStream requests that every turn makes. The client's own cost several times as much: each builds an error
 * with a stack trace even when it succeeds, and most get a write to the socket of their own.
 */
export class Requests {
  private readonly inbox = `${createInbox()}.`;
  private readonly pending = new Map<string, Pending>();
  private unsent: (() => void)[] = [];
  private made = 0;

  constructor(
    private readonly nc: NatsConnection,
    private readonly timeoutMs: number,
  ) {
    nc.subscribe(`${this.inbox}*`, { callback: (error, reply) => (error ? this.failAll(error) : this.take(reply)) });
  }

  /** Stores a message in the stream that has its subject, and resolves with its place. */
  async publish(subject: string, text: string, given: readonly Header[] = []): Promise<number> {
    const { error, seq } = await this.request(subject, text, given);
    if (error || seq === undefined) throw failure(error);
    return seq;
  }

  /** As `publish`, for messages of one stream that is set to take atomic batches. Only the last is answered. */
  publishBatch(messages: readonly (readonly [subject: string, text: string])[]): Promise<number> {
    const id = nuid.next();
    const headersAt = (index: number): Header[] => [
      ['Nats-Batch-Id', id],
      ['Nats-Batch-Sequence', String(index + 1)],
    ];
    const last = messages.length - 1;
    this.soon(() => {
      try {
        for (const [index, [subject, text]] of messages.slice(0, last).entries())
          this.nc.publish(subject, Buffer.from(text), { headers: headersOf(headersAt(index)) });
      } catch {
        // The server then refuses the batch as incomplete.
      }
    });
    const [subject = '', text = ''] = messages[last] ?? [];
    return this.publish(subject, text, [...headersAt(last), ['Nats-Batch-Commit', '1']]);
  }

  async newest(stream: string, subject: string): Promise<{ seq: number; text: string } | undefined> {
    const question = JSON.stringify({ last_by_subj: subject });
    const { error, message } = await this.request(`$JS.API.STREAM.MSG.GET.${stream}`, question);
    if (error?.err_code === NO_MESSAGE) return undefined;
    if (!message) throw failure(error);
    return { seq: message.seq, text: Buffer.from(message.data ?? '', 'base64').toString() };
  }

  failAll(error: unknown): void {
    for (const reply of [...this.pending.keys()]) this.settle(reply)?.reject(error);
  }

  private request(subject: string, text: string, given: readonly Header[] = []): Promise<Reply> {
    return new Promise((resolve, reject) => {
      const reply = this.inbox + this.made++;
      const timer = setTimeout(() => this.settle(reply)?.reject(new NatsError('TIMEOUT', 'TIMEOUT')), this.timeoutMs);
      this.pending.set(reply, { resolve, reject, timer });
      const options = { reply, headers: given.length > 0 ? headersOf(given) : undefined };
      this.soon(() => {
        try {
          this.nc.publish(subject, Buffer.from(text), options);
        } catch (error) {
          this.settle(reply)?.reject(error);
        }
      });
    });
  }

  /** Once the promises that are ready have all run, so that whatever they send shares one write. */
  private soon(send: () => void): void {
    if (this.unsent.push(send) > 1) return;
    process.nextTick(() => {
      const sends = this.unsent;
      this.unsent = [];
      for (const each of sends) each();
    });
  }

  private take(reply: Msg): void {
    const pending = this.settle(reply.subject);
    try {
      if (reply.data.length === 0 && reply.headers?.code === 503) throw new NatsError('no responders', '503');
      pending?.resolve(replySchema.parse(reply.json()));
    } catch (error) {
      pending?.reject(error);
    }
  }

  private settle(reply: string): Pending | undefined {
    const pending = this.pending.get(reply);
    this.pending.delete(reply);
    clearTimeout(pending?.timer);
    return pending;
  }
}

function headersOf(given: readonly Header[]): MsgHdrs {
  const all = headers();
  for (const header of given) all.set(...header);
  return all;
}

/** As the client would report it. */
function failure(error: Reply['error']): NatsError {
  const failed = new NatsError(error?.description ?? 'the answer is not from JetStream', String(error?.code));
  return Object.assign(failed, { api_error: error });
}
