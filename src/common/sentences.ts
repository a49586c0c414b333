/** For a text that is shown on one line: a paragraph that has no stop, as a subject has none, is given one. */
export function withStops(text: string): string {
  return text.trim().replace(/(?<=[^\s.,:;!?…])(?=[ \t\r]*\n[ \t\r]*\n)/g, '.');
}
