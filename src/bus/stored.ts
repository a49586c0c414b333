import type { z } from 'zod';
import { faultsOf, TroupeError } from '../common/errors.js';

/** The version of everything that Troupe stores. Raise it only together with a migration from the one before. */
export const FORMAT = 1;

export function encodeStored(value: object): string {
  return JSON.stringify({ format: FORMAT, ...value });
}

export function decodeStored<T>(what: string, text: string, schema: z.ZodType<T>): T {
  const json: unknown = JSON.parse(text);
  const format = typeof json === 'object' && json !== null && 'format' in json ? json.format : undefined;
  if (typeof format === 'number' && format > FORMAT) {
    const message = `The stored record "${what}" has format ${format}, and this Troupe reads format ${FORMAT}. It was left untouched; upgrade Troupe.`;
    throw new TroupeError('newer-format', message);
  }
  const parsed = schema.safeParse(json);
  if (parsed.success) return parsed.data;
  const message = `The stored record "${what}" cannot be read (${faultsOf(parsed.error)}). It was left untouched; restore it from a backup.`;
  throw new TroupeError('damaged-record', message);
}
