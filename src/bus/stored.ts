import type { z } from 'zod';
import { codeOf, faultsOf, TroupeError } from '../common/errors.js';
import { jsonOf } from '../common/json.js';

/** The version of everything that Troupe stores. `src/machines/migrations` has the way up from each earlier one. */
export const FORMAT = 2;

export function encodeStored(value: object): string {
  return JSON.stringify({ format: FORMAT, ...value });
}

export function decodeStored<T>(name: string, text: string, schema: z.ZodType<T>, stream?: string): T {
  const json = jsonOf(text);
  const format = typeof json === 'object' && json !== null && 'format' in json ? json.format : undefined;
  if (typeof format === 'number' && format > FORMAT) {
    const message = `The stored record "${name}" has format ${format}, and this Troupe reads format ${FORMAT}. It was left untouched; upgrade Troupe.`;
    throw new TroupeError('newer-format', message);
  }
  const parsed = schema.safeParse(json);
  if (parsed.success) return parsed.data;
  const why = json === undefined ? 'it is not JSON' : faultsOf(parsed.error);
  const message = `The stored record "${name}"${stream ? ` in the stream ${stream}` : ''} cannot be read (${why}). It was left untouched; restore it from a backup.`;
  throw new TroupeError('damaged-record', message);
}

/** For whoever can do without a record that cannot be read. */
export function unlessDamaged(error: unknown): undefined {
  if (codeOf(error) !== 'damaged-record') throw error;
  return undefined;
}
