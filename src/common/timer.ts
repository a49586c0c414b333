/** A delay that a timer can hold. Node fires a longer one, of about 25 days or more, at once. */
export function timerMs(ms: number): number {
  return Math.min(ms, 2 ** 31 - 1);
}
