import prettyMs from 'pretty-ms';

/** A span of time in words, with its end if its start is known. It reads no clock, so a machine may use it. */
export function describeSpan(ms: number, from: string | undefined): string {
  const length = prettyMs(ms, { unitCount: 2, secondsDecimalDigits: 0 });
  const end = new Date(Date.parse(from ?? '') + ms);
  return Number.isNaN(end.getTime()) ? length : `${length}, until ${end.toISOString().replace(/T(.*)\..*/, ' $1 UTC')}`;
}
