// Remarks on a run's work, and what their owners have replied.
import { z } from 'zod';
import type { Bus } from '../bus/bus.js';
import { digest } from '../common/slug.js';
import type { Task } from '../contract/model.js';

export const remarkSchema = z.object({
  id: z.string().min(1),
  kind: z.enum(['comment', 'ci']),
  /** A person's login, or the name of the check. */
  from: z.string(),
  /** Their words, or its log. */
  text: z.string(),
  path: z.string().optional(),
  line: z.number().optional(),
  /** In place of `line`, for a line that was deleted. */
  oldLine: z.number().optional(),
  /** The run's head whose lines those are, if it is not the one at which its round came. */
  head: z.string().optional(),
  /** The id of its thread, if that is not its own. */
  thread: z.string().optional(),
  /** The part of the diff that it is on. */
  hunk: z.string().optional(),
  /** Its thread so far. */
  earlier: z.array(z.object({ from: z.string(), text: z.string() })).optional(),
});
export type Remark = z.infer<typeof remarkSchema>;

/** `remark` counts the task's remarks from 1. An empty `lesson` says that there is none. */
export const replySchema = z.object({
  remark: z.number(),
  text: z.string(),
  changed: z.boolean().optional(),
  lesson: z.string().optional(),
});
export type StoredReply = z.infer<typeof replySchema>;
const repliesSchema = z.object({ replies: z.array(replySchema) });

/** Resolves with the name of their blob. */
export async function storeRemarks(bus: Bus, run: string, remarks: readonly Remark[]): Promise<string> {
  const name = `remarks-${run}-${digest(JSON.stringify(remarks), 16)}`;
  await bus.blobs.put(name, { remarks });
  return name;
}

export async function remarksOf(bus: Bus, { feedback }: Task): Promise<Remark[]> {
  return feedback ? remarksIn(bus, feedback.remarks) : [];
}

export async function remarksIn(bus: Bus, blob: string): Promise<Remark[]> {
  return (await bus.blobs.get(blob, z.object({ remarks: z.array(remarkSchema) }))).remarks;
}

export async function repliesOf(bus: Bus, run: string, task: Task): Promise<StoredReply[]> {
  return (await bus.archive.confirm(keyOf(run, task), repliesSchema)).value?.replies ?? [];
}

/** Each takes the place of an earlier reply to its remark. Resolves with all that there are. */
export async function addReplies(
  bus: Bus,
  run: string,
  task: Task,
  added: readonly StoredReply[],
): Promise<StoredReply[]> {
  const stored = await bus.archive.update(keyOf(run, task), repliesSchema, (old) => ({
    replies: [...new Map([...(old?.replies ?? []), ...added].map((reply) => [reply.remark, reply])).values()],
  }));
  return stored?.replies ?? [];
}

function keyOf(run: string, { id }: Task): string {
  return `replies.${run}.${digest(id)}`;
}
