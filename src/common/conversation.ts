import { z } from 'zod';
import { usageSchema } from './usage.js';

/** A conversation that an agent has kept, on the machine where it worked. */
export const conversationSchema = z.object({
  /** The agent's name, and its own id for the conversation. */
  agent: z.string(),
  id: z.string(),
  /** Who was spoken to, and about which plan's form of the task. Any other worker begins anew. */
  role: z.string(),
  plan: z.string(),
  /** Where the agent last worked. */
  folder: z.string(),
  /** What has been counted of it, since some agents report the total of all its calls. */
  spent: usageSchema,
});
export type Conversation = z.infer<typeof conversationSchema>;
