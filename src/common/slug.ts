import { createHash } from 'node:crypto';

const PLAIN = /^[a-z0-9][a-z0-9_-]{0,59}$/;

export function digest(text: string, length = 12): string {
  return createHash('sha256').update(text).digest('hex').slice(0, length);
}

/**
 * Any id as a short name that is safe in a file name and a git ref. Only a plain id stands as it is: the digest keeps
 * the others apart, on a file system that ignores case too.
 */
export function slug(id: string): string {
  if (PLAIN.test(id)) return id;
  const readable = [...id.replace(/[^\p{L}\p{N}_]+/gu, '-')].slice(0, 40).join('').replace(/^-|-$/g, '');
  return `${readable || 'id'}-${digest(id, 8)}`;
}
