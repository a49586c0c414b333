// What the browser keeps for this team, over a reload and a restart of the server.
import { teamKey } from './token.js';

const KEPT_MS = 30 * 24 * 3600_000;
const prefix = `troupe ${teamKey} `;
/** Stands in where the browser's storage is full or turned off. */
const unstored = new Map<string, string>();

export function kept(key: string): string | undefined {
  return unstored.get(key) ?? entryAt(prefix + key)?.text;
}

/** Empty text removes it. */
export function keep(key: string, text: string): void {
  try {
    localStorage.removeItem(prefix + key);
    if (text) localStorage.setItem(prefix + key, JSON.stringify({ text, at: Date.now() }));
    unstored.delete(key);
  } catch {
    unstored.set(key, text);
  }
}

function entryAt(key: string): { text: string; at: number } | undefined {
  try {
    return JSON.parse(localStorage.getItem(key) ?? '');
  } catch {
    return undefined;
  }
}

function forgetOld(): void {
  for (const key of Object.keys(localStorage))
    if (key.startsWith('troupe ') && (entryAt(key)?.at ?? 0) < Date.now() - KEPT_MS) localStorage.removeItem(key);
}

try {
  forgetOld();
} catch {
  // With no storage there is nothing old.
}
