// Amounts as people type them. Each reader gives undefined for anything else.

const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const DURATION_PART = /(\d+(?:\.\d+)?) *(ms|s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:(?:ou)?rs?)?|d(?:ays?)?) */gy;
/** A timer holds no more than 2^31 ms. */
const LONGEST_MS = 24 * 86_400_000;
/** A smaller number with no unit is as likely to mean dollars. */
export const FEWEST_BARE_TOKENS = 1000;

/** Such as `90s`, `20m` or `1h 30m`. */
export function durationMs(text: string): number | undefined {
  const parts = [...text.trim().toLowerCase().matchAll(DURATION_PART)];
  if (parts.map(([part]) => part).join('').length !== text.trim().length) return undefined;
  const unitMs = (unit = ''): number => UNIT_MS[unit] ?? UNIT_MS[unit.charAt(0)] ?? 0;
  const total = Math.round(parts.reduce((sum, [, count, unit]) => sum + Number(count) * unitMs(unit), 0));
  return total > 0 && total <= LONGEST_MS ? total : undefined;
}

/** Such as `500000`, `500,000`, `500k` or `1.5m`. */
export function tokenCount(text: string): number | undefined {
  const match = /^(?:(\d{1,3}(?:[,_]\d{3})+|\d+)|(\d+(?:\.\d+)?) *([km]))(?: *tokens)?$/.exec(
    text.trim().toLowerCase(),
  );
  if (!match) return undefined;
  const [, whole, scaled, unit] = match;
  return positive(whole ? Number(whole.replace(/[,_]/g, '')) : Math.round(Number(scaled) * (unit === 'k' ? 1e3 : 1e6)));
}

/** Such as `5`, `2.50`, `$5` or `5usd`. */
export function dollars(text: string): number | undefined {
  const match = /^\$? *(\d+(?:\.\d+)?|\.\d+) *(k)? *(?:usd|\$)?$/.exec(text.trim().toLowerCase());
  return match ? positive(Number(match[1]) * (match[2] ? 1000 : 1)) : undefined;
}

/** Such as `500k` or `5usd`. A bare number is tokens. */
export function tokensOrDollars(text: string): { tokens: number } | { usd: number } | undefined {
  const isMoney = /\$|usd/i.test(text);
  const amount = isMoney ? dollars(text) : tokenCount(text);
  if (amount === undefined) return undefined;
  return isMoney ? { usd: amount } : { tokens: amount };
}

function positive(amount: number): number | undefined {
  return amount > 0 && amount <= Number.MAX_SAFE_INTEGER ? amount : undefined;
}
