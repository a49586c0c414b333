// The part of a long log that says what failed. A job's log ends with its clean-up, so the end alone is not that.
import { clip } from './caps.js';

/** How test runners list what passed, which blames nobody. */
export const PASSED = /^\s*(✓|✔|ok\s|PASS\s)|\sPASSED\b|\.py \.+\s+\[/;

const FAILED =
  /\b(errors?|err!?|fail(s|ed|ures?|ing)?|fatal|panic(ked)?|traceback|not ok)\b|[a-z](Error|Exception)\b|[✗✘✖×]/i;
const NONE_FAILED = /\b0 (errors?|fail\w*)\b|\b(errors?|fail\w*)[:=]? ?0\b/i;
const TIME = /^\uFEFF?\d{4}-\d\d-\d\dT[\d:.]+Z ?/;
const AROUND = { before: 4, after: 12 };
const LONGEST_LINE = 400;

/** The lines around the first sign of a failure, and around as many of the last as fit. With no sign, the end. */
export function failingPart(log: string, room: number): string {
  const lines = log
    .trimEnd()
    .split('\n')
    .map((line) => line.replace(TIME, ''));
  if (log.length <= room) return lines.join('\n');
  const shown = lines.map((line) => clip(line, LONGEST_LINE));
  const signs = shown.flatMap((line, at) =>
    FAILED.test(line) && !PASSED.test(line) && !NONE_FAILED.test(line) ? at : [],
  );
  const kept = new Set<number>();
  let used = 0;
  const keep = (at: number, limit = room): boolean => {
    const line = shown[at];
    if (line === undefined || kept.has(at)) return true;
    if (used + line.length >= limit) return false;
    used += line.length + 1;
    kept.add(at);
    return true;
  };
  const keepAround = (sign: number, limit?: number): boolean => {
    for (let at = sign; at <= sign + AROUND.after; at++) if (!keep(at, limit)) return false;
    for (let at = sign - 1; at >= sign - AROUND.before; at--) if (!keep(at, limit)) return false;
    return true;
  };
  if (signs[0] !== undefined) keepAround(signs[0], room / 4);
  else for (let at = shown.length - 1; at >= 0 && keep(at); ) at--;
  signs.toReversed().every((sign) => keepAround(sign));
  return shown.flatMap((line, at) => (kept.has(at) ? line : at === 0 || kept.has(at - 1) ? '[…]' : [])).join('\n');
}
