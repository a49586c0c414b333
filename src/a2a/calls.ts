// What callers have asked for, said and been shown. How a task stands is never kept here: its run or its reply says that.
import { z } from 'zod';
import type { Bus } from '../bus/bus.js';
import { clip, LONGEST } from '../common/caps.js';
import { chainSchema } from '../machines/talk/circle.js';

const saidSchema = z.object({
  messageId: z.string(),
  text: z.string(),
  /** The wait that it was for. The first message has none. */
  waitId: z.string().optional(),
});
export type Said = z.infer<typeof saidSchema>;

const callSchema = z.object({
  /** The task's id. For a goal it is the run's. */
  id: z.string(),
  contextId: z.string(),
  /** Who is asked. Without it the call is a goal. */
  member: z.string().optional(),
  /** How a question has come through other teams. */
  chain: chainSchema.optional(),
  at: z.string(),
  /** Its text is whole until the team has it, so that a restart can hand it over. */
  first: saidSchema,
  isHandedOver: z.boolean(),
  later: z.array(saidSchema),
  /** The wait that the caller was last asked about. */
  shown: z.string().optional(),
});
export type Call = z.infer<typeof callSchema>;

/** A record must fit in one message of the server's. */
const MOST_LATER = 50;

const keyOf = (id: string): string => `a2a.call.${id}`;
const shortened = (said: Said): Said => ({ ...said, text: clip(said.text, LONGEST.sentence) });

/** Whether these words are among the caller's replies. */
export function hasSaid({ later }: Call, words: string): boolean {
  return later.some(({ text }) => text === clip(words, LONGEST.sentence));
}

export class Calls {
  constructor(private readonly archive: Bus['archive']) {}

  /** `id` may be any text. */
  async get(id: string): Promise<Call | undefined> {
    return /^[\w-]{1,100}$/.test(id) ? (await this.archive.confirm(keyOf(id), callSchema)).value : undefined;
  }

  async list(): Promise<Call[]> {
    return [...(await this.archive.list(keyOf('*'), callSchema)).values()];
  }

  /** The run for a message: the one that it was given before, or else a new one. */
  async runFor(key: string, newRun: () => Promise<string>): Promise<string> {
    const [name, schema] = [`a2a.run.${key}`, z.object({ run: z.string() })];
    const run = (await this.archive.getOrConfirm(name, schema))?.run ?? (await newRun());
    return (await this.archive.update(name, schema, (old) => (old ? undefined : { run })))?.run ?? run;
  }

  /** Resolves with the call of that id that was stored first. */
  async add(call: Call): Promise<Call> {
    return (await this.archive.update(keyOf(call.id), callSchema, (old) => (old ? undefined : call))) ?? call;
  }

  remove({ id }: Call): Promise<void> {
    return this.archive.remove(keyOf(id));
  }

  noteHandedOver(call: Call): Promise<Call> {
    return this.change(call, ({ first }) => ({ first: shortened(first), isHandedOver: true }));
  }

  noteSaid(call: Call, said: Said): Promise<Call> {
    return this.change(call, ({ later }) => ({ later: [...later, shortened(said)].slice(-MOST_LATER) }));
  }

  noteShown(call: Call, shown: string): Promise<Call> {
    return this.change(call, () => ({ shown }));
  }

  private async change(call: Call, changes: (old: Call) => Partial<Call>): Promise<Call> {
    return (await this.archive.update(keyOf(call.id), callSchema, (old) => old && { ...old, ...changes(old) })) ?? call;
  }
}
