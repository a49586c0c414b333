import { z } from 'zod';
import { type Check, checkSchema } from '../../contract/model.js';
import type { Plan } from '../plan.js';
import { type RunMail, updateSchema } from '../protocol.js';
import { failureSchema, type Standards, standardsSchema, withDeferred } from '../step.js';

type ReportedState = Extract<RunMail, { type: 'report' }>['state'];

const MARKS: Record<ReportedState, string> = { open: '.', accepted: 'a', failed: 'f', blocked: 'b', cancelled: 'c' };

export const runSchema = z.object({
  /** One letter for each task, which keeps this small for the largest plan. */
  standings: z.string(),
  head: z.string().optional(),
  standards: standardsSchema,
  /** The project's checks that fail on the base. */
  red: z.array(checkSchema),
  /** Why they do, and what mends it. */
  why: z.string().optional(),
  preparations: z.number(),
  issued: z.boolean(),
  /** How often a map's time limit was begun. */
  clocks: z.number().optional(),
  /** Tasks that had failed before an update, and that it has not reopened. Its commits may be what mends them. */
  untried: z.array(z.number()).optional(),
  /** The last one that it took. */
  update: updateSchema.optional(),
  /** For a mission: the fewest of its steers that an accepted leaf has followed. */
  heard: z.number().optional(),
  /** For a mission: the agents that wrote its leaves' changes. */
  writers: z.array(z.string()).optional(),
  /** Set once the run is being brought to an end. */
  ending: z.object({ as: z.enum(['failed', 'cancelled']), reason: z.string() }).optional(),
  failure: failureSchema.optional(),
});
export type Run = z.infer<typeof runSchema>;

export function newRun(plan: Plan): Run {
  return {
    standings: plan.tasks.map((_, index) => MARKS[plan.isCarried(index) ? 'accepted' : 'open']).join(''),
    head: plan.stored.git?.start,
    standards: plan.stored.amended?.standards ?? { checks: plan.settings.checks, deferred: [] },
    red: [],
    preparations: 0,
    issued: false,
  };
}

export function withStanding(standings: string, index: number, standing: ReportedState): string {
  return index < standings.length
    ? standings.slice(0, index) + MARKS[standing] + standings.slice(index + 1)
    : standings;
}

export function opened({ standings }: Run, indexes: readonly number[]): Pick<Run, 'standings'> {
  return { standings: indexes.reduce((marks, index) => withStanding(marks, index, 'open'), standings) };
}

export function tasksThatAre({ standings }: Run, ...wanted: ReportedState[]): number[] {
  const marks = wanted.map((standing) => MARKS[standing]);
  return [...standings].flatMap((mark, index) => (marks.includes(mark) ? index : []));
}

export function someTaskIs({ standings }: Run, ...wanted: ReportedState[]): boolean {
  return wanted.some((standing) => standings.includes(MARKS[standing]));
}

/** The tasks that depend on a failed one, however indirectly. */
export function doomed(plan: Plan, run: Run): Set<number> {
  const found = new Set(tasksThatAre(run, 'failed'));
  for (const index of found)
    for (const dependant of plan.dependantsOf(index)) if (!plan.task(dependant).errand?.gathers) found.add(dependant);
  return found;
}

/** Between a changed signature and the repair of its users the project's checks cannot pass, so integration has them. */
export function queueStandards({ stored }: Plan, { standards }: Run): Standards {
  if (!stored.amended?.breaking.length) return standards;
  return { ...standards, checks: [], deferred: withDeferred(standards) };
}

/** Applies a person's choice about the checks that are red on the base. */
export function afterDecision(
  { standards, red }: Run,
  { command, junit }: { command?: string; junit?: string },
): Standards {
  const isAmong = (checks: Check[], check: Check): boolean =>
    checks.some((other) => JSON.stringify(other) === JSON.stringify(check));
  if (command === undefined && junit === undefined) {
    return {
      ...standards,
      checks: standards.checks.filter((check) => !isAmong(red, check)),
      deferred: [...standards.deferred, ...red],
    };
  }
  const changed = (check: Check): Check => ({
    ...('command' in check && check),
    kind: 'test_passes',
    command: command ?? ('command' in check ? check.command : ''),
    junit,
  });
  return {
    ...standards,
    checks: standards.checks.map((check) => (isAmong(red.slice(0, 1), check) ? changed(check) : check)),
  };
}

export const prepareOrderSchema = z.object({ plan: z.string(), checks: z.array(checkSchema) });
export type PrepareOrder = z.infer<typeof prepareOrderSchema>;
