import { z } from 'zod';

export const TAKEN = 'message.taken';

/** What a member did about a person's message. It is announced on that message's thread. */
export const takenSchema = z.object({
  member: z.string(),
  steered: z.array(z.object({ run: z.string(), task: z.string(), text: z.string(), outcome: z.string() })),
  /** The runs of the leaves that it started. */
  dispatched: z.array(z.string()),
  /** The id of the note that the message has become. */
  note: z.string().optional(),
});
export type Taken = z.infer<typeof takenSchema>;
