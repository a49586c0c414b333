import { z } from 'zod';
import type { Access } from '../../common/access.js';
import { hostRule, isLoopback, LOWEST_OWN_PORT, spellHost } from '../hosts.js';
import { isRecord, quote } from '../source/source.js';
import { expected, list, mapping, text } from './values.js';

const MOST_ENTRIES = 200;

/** A text for which `faultOf` finds nothing. */
function without(faultOf: (value: string) => string | undefined): z.ZodType<string> {
  return text.superRefine((value, context) => {
    const fault = faultOf(value);
    if (fault) context.addIssue(fault);
  });
}

const path = without((value) => {
  if (/[*?\0]/.test(value)) return `is ${quote(value)}, not a path\0Name a file or a whole folder, with no wildcard.`;
  if (/^~[^/]|\$/.test(value))
    return `is ${quote(value)}, which would not be expanded\0Begin it with \`~/\` or \`/\`, or at the top of the repository.`;
  return undefined;
});

const host = without((value) => {
  const rule = hostRule(value);
  if (!rule)
    return `is ${quote(value)}, not a host\0Write it like \`example.com\`, \`"*.example.com"\` or \`localhost:5432\`, one for each item; \`"*"\` is any public host.`;
  if (isLoopback(rule.host) && (rule.port ?? 0) < LOWEST_OWN_PORT)
    return `is this machine, with no port from ${LOWEST_OWN_PORT} up\0Write it like \`localhost:5432\`. Lower ports cannot be passed on.`;
  return undefined;
}).transform((value) => spellHost(hostRule(value) ?? { host: value }));

// The value is not shown: it may hold a key.
const variable = without((value) =>
  /^([a-z_]\w*\*?|\*)$/i.test(value)
    ? undefined
    : 'is no variable name\0Write the name alone, such as `DATABASE_URL`, or a beginning, such as `APP_*`.',
);

const some = (item: z.ZodType<string>): z.ZodOptional<z.ZodType<string[]>> =>
  list(item)
    .refine((items) => items.length <= MOST_ENTRIES, `has over ${MOST_ENTRIES} entries\0Name fewer.`)
    .optional();

const widened = mapping({
  read: some(path).describe('Further files and folders that commands may read.'),
  write: some(path).describe('Further files and folders that they may write.'),
  network: some(host).describe('Further hosts, such as `example.com`, `*.example.com` or `localhost:5432`.'),
  env: some(variable).describe('Further variables that they inherit.'),
});

/** False stays false, so that a contract which says so can be told from one that says nothing. */
export const sandbox: z.ZodType<Access | false> = z
  .unknown()
  .transform((value, context): Access | false => {
    if (typeof value === 'boolean') return value && {};
    const advice = 'Write `true`, `false`, or what to allow, such as `{ network: [example.com] }`.';
    if (!isRecord(value)) {
      context.addIssue(expected('true, false or a mapping', advice).error({ input: value }));
      return z.NEVER;
    }
    const parsed = widened.safeParse(value);
    for (const issue of parsed.error?.issues ?? []) context.addIssue({ ...issue });
    return parsed.data ?? z.NEVER;
  })
  .meta({
    anyOf: [
      { type: 'boolean' },
      { ...z.toJSONSchema(widened, { io: 'input', unrepresentable: 'any' }), $schema: undefined },
    ],
  });
