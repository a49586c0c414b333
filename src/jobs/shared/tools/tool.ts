import { z } from 'zod';
import type { Reply } from '../../../machines/talk/letter.js';
import type { AskPerson } from '../agent-call.js';

export const words = (what: string, most = 20_000): z.ZodString => z.string().trim().min(1).max(most).describe(what);

/** A peer's reply as a tool's result. What only a person can say is asked in the name of whoever waits. */
export async function resultOf(peer: string, { status, text }: Reply, askPerson: AskPerson): Promise<string> {
  if (status === 'needs-person') return `A person answered: ${await askPerson(`${peer} asks: ${text}`)}`;
  if (status === 'failed' || status === 'no-agent') throw new Error(`${peer} could not answer. ${text}`);
  return text;
}
