// The kinds of value in a contract as written. A message reads on from the key: what is wrong, a NUL, what to do.
import { z } from 'zod';
import { didYouMean } from '../../common/nearest.js';
import { dollars, durationMs, tokenCount } from '../amounts.js';
import { isRecord, quote } from '../source/source.js';

type ErrorMap = { error: (issue: { input?: unknown }) => string };

export function expected(what: string, advice: string): ErrorMap {
  return {
    error: ({ input }) =>
      input === undefined ? `is missing\0${advice}` : `is ${shown(input)}, not ${what}\0${advice}`,
  };
}

function shown(value: unknown): string {
  if (typeof value === 'string') return value === '' ? 'empty' : quote(value);
  if (typeof value === 'function') return 'a function';
  if (value === null) return 'empty';
  return Array.isArray(value) ? 'a list' : isRecord(value) ? 'a mapping' : String(value);
}

/** YAML reads the id `7` as a number, and the command `true` as a boolean. */
function spelt(value: unknown): unknown {
  return typeof value === 'number' || typeof value === 'boolean' ? String(value) : value;
}

const asText = expected('text', 'Write text there, in quotes if it holds ": " or starts with a bracket.');
const scalar = { type: ['string', 'number', 'boolean'] };

export const verbatim = z.preprocess(spelt, z.string(asText)).meta(scalar);

export const text = z
  .preprocess(spelt, z.string(asText).trim().min(1, 'is empty\0Fill it in, or remove it.'))
  .meta(scalar);

/** An id or a member's name. Two that look the same are the same. */
export const name = text.transform((value) => value.normalize());

export const flag = z.boolean(expected('true or false', 'Write `true` or `false`.'));

export function whole(least: number, most: number): z.ZodType<number> {
  const error = expected(`a whole number from ${least} to ${most}`, 'Write a number in that range.');
  const numeric = (value: unknown): unknown =>
    typeof value === 'string' && /^\d+(\.0+)?$/.test(value) ? Number(value) : value;
  return z.preprocess(
    numeric,
    z
      .int({ ...error, abort: true })
      .min(least, error)
      .max(most, error),
  );
}

export function oneOf<const T extends readonly string[]>(values: T): z.ZodType<T[number]> {
  const error = expected('a known value', `Write one of: ${values.join(', ')}.`);
  return z.preprocess(
    (value) => (typeof value === 'string' ? value.trim().toLowerCase() : value),
    z.enum(values, error),
  );
}

export const duration = amount(durationMs, 'a duration', (typed) =>
  /^[1-9][\d.]*$/.test(typed)
    ? `Add a unit, such as \`${typed}s\` or \`${typed}m\`.`
    : 'Write it like `90s`, `20m` or `1h30m`, up to `24d`.',
).meta({ type: 'string' });
export const tokens = amount(tokenCount, 'a number of tokens', () => 'Write it like `500000`, `500k` or `2m`.');
export const usd = amount(dollars, 'an amount in US dollars', () => 'Write it like `5` or `2.50`.');

function amount(
  read: (typed: string) => number | undefined,
  what: string,
  advice: (typed: string) => string,
): z.ZodType<number> {
  return z
    .unknown()
    .transform((input, context) => {
      const typed = typeof input === 'string' || typeof input === 'number' ? String(input) : '';
      const value = read(typed);
      if (value === undefined) context.addIssue(expected(what, advice(typed)).error({ input }));
      return value ?? z.NEVER;
    })
    .meta({ type: ['string', 'number'] });
}

/** One item may stand for a list of one. */
export function list<T>(item: z.ZodType<T>): z.ZodType<T[]> {
  return z
    .preprocess((value) => (Array.isArray(value) ? value : [value]), z.array(item))
    .meta({ type: ['array', 'string', 'number', 'object'] });
}

export type Fields<Shape extends z.ZodRawShape> = z.output<z.ZodObject<Shape>>;

const OF_AGENT = "It belongs in an agent's entry under `agents`, beside `use`.";
const OF_BUDGET = 'It belongs under `budget` in troupe.yaml, as in `budget: { per_day: 20usd }`.';
const OF_TOKEN = 'Keep the token in an environment variable, and name that in `token_env`.';

/** For keys that people put in the wrong place, where the nearest known key would mislead. */
const HOMES = new Map([
  ['fallback', OF_AGENT],
  ['stall_timeout', OF_AGENT],
  ['per_day', OF_BUDGET],
  ['budget.per_day', OF_BUDGET],
]);

/** Keys with no value count as absent, and `x-` keys are ignored. Plain text stands for the `short` key alone. */
export function mapping<Shape extends z.ZodRawShape>(
  shape: Shape,
  short?: keyof Shape & string,
): z.ZodType<Fields<Shape>> {
  const keys = Object.keys(shape);
  const fields = z
    .looseObject(shape, expected('a mapping', `Write \`key: value\` lines, with keys from: ${keys.join(', ')}.`))
    .superRefine(
      (value, context) => {
        for (const key of Object.keys(value).filter((key) => !Object.hasOwn(shape, key))) {
          const advice =
            (key === 'token' && 'token_env' in shape ? OF_TOKEN : HOMES.get(key)) ??
            (didYouMean(key, keys, 1).trim() || `Use one of: ${keys.join(', ')}; or start your own with \`x-\`.`);
          context.addIssue({
            code: 'custom',
            path: [key],
            message: `is not a known key\0${advice}`,
            params: { isKey: true },
          });
        }
      },
      { when: ({ value }) => isRecord(value) },
    );
  const isMeant = ([key, value]: [string, unknown]): boolean =>
    Object.hasOwn(shape, key) ? value !== null && value !== undefined : !key.startsWith('x-');
  const tidy = (value: unknown): unknown => {
    if (short && typeof spelt(value) === 'string') return { [short]: value };
    return isRecord(value) ? Object.fromEntries(Object.entries(value).filter(isMeant)) : value;
  };
  return z.preprocess(tidy, fields).meta({
    type: short ? ['object', 'string'] : 'object',
    additionalProperties: false,
    patternProperties: { '^x-': {} },
  }) as z.ZodType<Fields<Shape>>;
}
