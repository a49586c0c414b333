/** Whole cents, unless that would show a cost as none. */
export function inDollars(usd: number): string {
  return `$${usd.toFixed(usd > 0 && usd < 0.01 ? Math.min(Math.ceil(-Math.log10(usd)), 10) : 2)}`;
}
