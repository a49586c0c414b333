// Cutting text and lists. All of a task's evidence travels in one message, so whatever a worker can make long is cut.

/** Of the paths that a boundary refused. */
export const MOST_PATHS = 50;

/** The most characters that are kept of each kind of text. */
export const LONGEST = {
  path: 400,
  excerpt: 500,
  finding: 1000,
  sentence: 2000,
  reason: 4000,
  answer: 30_000,
} as const;

/** Cuts a text, and marks the cut. */
export function clip(text: string, max = 300): string {
  return text.length > max ? `${text.slice(0, max)}…` : text;
}

/** The first `max` items, and then how many more there are. */
export function capList(items: readonly string[], max: number): string[] {
  const shown = items.slice(0, max).map((item) => clip(item));
  return items.length > max ? [...shown, `and ${items.length - max} more`] : shown;
}

export function nameSome(items: readonly string[], max = 8): string {
  return capList(items, max).join(', ');
}

export function shortHash(hash: string): string {
  return hash.slice(0, 12);
}
