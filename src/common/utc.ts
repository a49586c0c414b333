// Times to and from text. These read no clock, so a machine may use them.

/** Of a date, its first moment. */
export function msOf(iso: string): number {
  return Date.parse(iso);
}

export function isoOf(ms: number): string {
  return new Date(ms).toISOString();
}
