// A forge refuses a text of over 65,536 characters. Only whole parts are left out, so that no block is left open.
import { paragraphs } from '../../contract/manifest/markup.js';

export const LONGEST_POST = 60_000;

/** The parts that fit, in their order, and then what `more` says of the number left out. */
export function fitted(parts: readonly string[], room: number, more: (count: number) => string): string[] {
  const size = (part: string): number => part.length + 2;
  if (parts.reduce((sum, part) => sum + size(part), 0) <= room) return [...parts];
  let left = room - size(more(parts.length));
  const kept = parts.filter((part) => {
    if (size(part) > left) return false;
    left -= size(part);
    return true;
  });
  return [...kept, more(parts.length - kept.length)];
}

/** What `write` makes of as much of the text's start as fits. */
export function shortened(text: string, room: number, write: (text: string) => string): string {
  for (let length = room; ; length = Math.floor(length * 0.8)) {
    const written = write(text.length > length ? `${text.slice(0, length).replace(/\p{Cs}$/u, '')}…` : text);
    if (written.length <= room || length === 0) return written;
  }
}

/** `summary` is HTML, and so only Troupe's own words. */
export function folded(summary: string, ...parts: string[]): string {
  return paragraphs(`<details>\n<summary>${summary}</summary>`, ...parts, '</details>');
}
