import { z } from 'zod';
import { TroupeError } from '../common/errors.js';
import { faultOf, faultsInWords } from '../common/in-words.js';
import { limits } from '../common/limits.js';

export const ENVELOPE_VERSION = 1;

/**
 * A message's place among its sender's. `n` only grows, so a receiver knows a repeat. `after` names an earlier message
 * to the same receiver that may still be on its way, so a receiver never takes this one first.
 */
const orderSchema = z.object({ sender: z.string(), n: z.number(), after: z.number().optional() });

const addressSchema = z
  .string()
  .regex(/^(leader$|user$|(member|leaf)\.[\s\S])/, 'must be leader, user, member.NAME or leaf.ID');

// Far less than would overflow the stack of whoever stores or sends it on.
const DEEPEST = 200;

export const envelopeSchema = z.object({
  v: z.literal(ENVELOPE_VERSION),
  id: z.string().min(1),
  from: addressSchema,
  to: addressSchema,
  type: z.string().min(1),
  at: z.string(),
  body: z.record(z.string(), z.unknown()),
  thread: z.string().optional(),
  /** Which of the receiver's separately stored machines this is for, such as the one for a task. */
  part: z.string().optional(),
  order: orderSchema.optional(),
  /** The stored format in which Troupe wrote the body. Without it, the first. */
  format: z.number().optional(),
});
export type Envelope = z.infer<typeof envelopeSchema>;

export type Parsed = { envelope: Envelope } | { text: string } | { problem: string };

/** Reads what arrived in an inbox. Whatever does not claim to be an envelope is a person's text. */
export function parseMail(text: string): Parsed {
  const bytes = Buffer.byteLength(text);
  if (bytes > limits.messageBytes) return { problem: tooLarge(bytes) };
  if (text.trim() === '') return { problem: 'it is empty' };
  if (!/^\s*\{\s*"/.test(text)) return /[\0\ufffd]/.test(text) ? { problem: 'it is not UTF-8 text' } : { text };
  let json: unknown;
  try {
    json = JSON.parse(text);
  } catch {
    return { problem: 'it starts like an envelope but is not JSON' };
  }
  if (!nestsWithin(json, DEEPEST)) return { problem: `it is nested more than ${DEEPEST} deep` };
  const parsed = envelopeSchema.safeParse(json, { error: faultOf });
  if (parsed.success) return { envelope: parsed.data };
  const advice = 'Send plain text, or an envelope as docs/protocol.md describes it';
  return { problem: `it is not an envelope: ${faultsInWords(parsed.error)}. ${advice}` };
}

export function encodeMail(envelope: Envelope): string {
  const text = JSON.stringify(envelope);
  const bytes = Buffer.byteLength(text);
  if (bytes <= limits.messageBytes) return text;
  throw new TroupeError(
    'message-too-large',
    `The "${envelope.type}" message to ${envelope.to} was not sent: ${tooLarge(bytes)}. Put the content in a file and send its path.`,
  );
}

function nestsWithin(json: unknown, depth: number): boolean {
  if (typeof json !== 'object' || json === null) return true;
  return depth > 0 && Object.values(json).every((inner) => nestsWithin(inner, depth - 1));
}

function tooLarge(bytes: number): string {
  return `it is ${Math.ceil(bytes / 1024)} KB, and the limit for a message is ${limits.messageBytes / 1024} KB`;
}
