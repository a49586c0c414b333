import { z } from 'zod';
import { parseArgument } from '../common/arguments.js';
import { TroupeError } from '../common/errors.js';
import { didYouMean } from '../common/nearest.js';

const text = z.string();
const flag = z.boolean();
const amount = z.number().positive();

/** The options of all of a team's calls. They are one set, so that a program may give the same object to several. */
const optionsSchema = z
  .object({
    agent: text,
    attach: z.array(text),
    attempt: z.number(),
    base: text,
    budget: z
      .strictObject({ tokens: amount, usd: amount }, 'expected { tokens: 500_000 }, { usd: 5 } or both')
      .partial(),
    check: text,
    concurrency: z.number().int().min(1),
    confirm: z.function(),
    cwd: text,
    done: flag,
    from: text,
    functions: z.record(text, z.function()),
    goalFile: text,
    id: text,
    itemTimeoutMs: amount,
    junit: text,
    keepPauses: flag,
    latestPlan: text,
    lookAfter: flag,
    mission: text,
    narrow: text,
    note: text,
    onEvent: z.function(),
    onSteered: z.function(),
    only: flag,
    parallel: flag,
    raises: flag,
    reason: text,
    repository: flag,
    reproduction: text,
    run: text,
    seen: z.object({ head: text, onto: text.nullish() }),
    stood: z.strictObject({ attempts: z.number(), status: text }).partial(),
    signal: z.instanceof(AbortSignal),
    skipsReply: flag,
    solo: flag,
    synthesis: text,
    task: text,
    text: flag,
    thread: text,
    uploads: z.array(z.object({ name: text, bytes: z.instanceof(Buffer) })),
    wait: flag,
    waitId: text,
    waveTimeoutMs: amount,
    yes: flag,
  })
  .partial();

const names = Object.keys(optionsSchema.shape);

/** An option that is dropped or misread lets a run spend without end, or steers the wrong one. */
export function checkOptions(options: object): void {
  parseArgument('The options', optionsSchema, options);
  const unknown = Object.keys(options).find((name) => !names.includes(name));
  if (unknown === undefined) return;
  const advice = didYouMean(unknown, names) || ' docs/library.md lists the options.';
  throw new TroupeError('bad-argument', `There is no option ${JSON.stringify(unknown)}.${advice}`);
}
