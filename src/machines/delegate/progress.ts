// How far a delegated request has come. It is stored between rounds, and every rule is decided on it.
import { z } from 'zod';
import type { Check } from '../../contract/model.js';
import type { Delegation } from '../../contract/result-leaf.js';
import { migrating } from '../migrations/migrate.js';
import { type Dispatch, dispatchSchema, kinds, moveSchema, type Phase, phases, type Settlement } from './move.js';

const strings = z.array(z.string());
const phase = z.enum(phases);

const reportSchema = z.object({
  id: z.string(),
  phase,
  plan: z.string(),
  index: z.number(),
  /** `FAILED` is the runtime's word, and `REFUTED` a check's. */
  status: z.enum(['DONE', 'PARTIAL', 'BLOCKED', 'FAILED', 'REFUTED']),
  summary: z.string(),
  target: z.string().optional(),
  /** What it states of the code. An edit empties these, since they may no longer hold. */
  claims: strings,
});
export type Report = z.infer<typeof reportSchema>;

const gapSchema = z.object({
  name: z.string(),
  why: z.string(),
  /** Dispatches for it since it opened. */
  tries: z.number(),
  /** For work that is unfinished. With `remaining`, it was reported as PARTIAL. */
  work: z.object({ phase, dispatch: dispatchSchema, remaining: strings.optional() }).optional(),
  /** For a conflict: the reports on each side. */
  sides: z.array(strings).optional(),
});
export type Gap = z.infer<typeof gapSchema>;

export const progressSchema = migrating(
  'delegation',
  z.object({
    kind: z.enum(kinds).optional(),
    rounds: z.number(),
    /** The coordinator's moves, and its steps back to an earlier phase. */
    moves: z.number(),
    stepsBack: z.number(),
    phase: phase.optional(),
    /** The round that is out. */
    pending: z.object({ plan: z.string(), phase, dispatches: z.array(dispatchSchema) }).optional(),
    reports: z.array(reportSchema),
    gaps: z.array(gapSchema),
    reproduction: z.object({ command: z.string(), state: z.enum(['named', 'failed', 'refused']) }).optional(),
    settled: z.array(
      z.object({ check: z.string(), exitCode: z.number(), output: z.string(), upheld: z.string(), refuted: strings }),
    ),
    /** Commands that the whole must pass, by what each checks. */
    checks: z.record(z.string(), z.string()),
    /** `search` is set until the module of a fault's instance has been searched for more. */
    scope: z.object({ only: z.boolean(), files: strings, declined: strings, search: z.string().optional() }),
    /** A move that waits for a person's consent. */
    held: z.object({ question: z.string(), files: strings, move: moveSchema }).optional(),
    /** Set once the coordinator has finished. */
    answer: z.string().optional(),
  }),
);
export type Progress = z.infer<typeof progressSchema>;

export type Directive =
  | { do: 'dispatch'; phase: Phase; dispatches: Dispatch[] }
  | { do: 'reproduce'; command: string }
  | { do: 'settle'; settlement: Settlement }
  | { do: 'ask'; question: string }
  | { do: 'block'; reason: string }
  | { do: 'finish' };

export interface Decision {
  progress: Progress;
  directive: Directive;
}

export const REPRODUCTION = 'reproduction';

const BUG = /\b(bugs?|crash\w*|regressions?)\b|^\W*(please )?(fix|repair)\b|修复/i;
const NO_BUG = /\b(typos?|spelling|grammar|lint\w*|format\w*|comments?|docs?|documentation|readme)\b|\?\s*$/i;
const ONLY = /\b(only|just) (this|that) (one|file|instance|case|place)\b|只改这/i;

/** `named` are the repository's files that the request names, tests aside. */
export function newProgress(request: string, { only, reproduction: command }: Delegation, named: string[]): Progress {
  const isBug = command !== undefined || (BUG.test(request) && !NO_BUG.test(request));
  return {
    rounds: 0,
    moves: 0,
    stepsBack: 0,
    reports: [],
    gaps: [],
    settled: [],
    checks: {},
    kind: isBug ? 'bug-fix' : undefined,
    reproduction: command === undefined ? undefined : { command, state: 'named' },
    scope: { only: only || ONLY.test(request), files: named, declined: [] },
  };
}

export function hasWritten({ reports }: Progress): boolean {
  return reports.some(({ phase, status }) => phase === 'write' && status !== 'FAILED');
}

/** The reports that later phases may build on. */
export function standing({ reports }: Progress): Report[] {
  return reports.filter(({ status }) => status !== 'FAILED' && status !== 'REFUTED');
}

export function finalChecks({ reproduction, checks }: Progress): Check[] {
  const commands = [...new Set(Object.values(checks))].filter((command) => command !== reproduction?.command);
  return [
    ...commands.map((command): Check => ({ kind: 'test_passes', command })),
    ...(reproduction ? [{ kind: 'reproduces', command: reproduction.command } as const] : []),
  ];
}

export function charged(progress: Progress, names: readonly (string | undefined)[]): Progress {
  const gaps = progress.gaps.map((gap) => (names.includes(gap.name) ? { ...gap, tries: gap.tries + 1 } : gap));
  return { ...progress, gaps };
}

/** A gap that is already open keeps its count. */
export function withGap(progress: Progress, gap: Omit<Gap, 'tries'>): Progress {
  const tries = progress.gaps.find(({ name }) => name === gap.name)?.tries ?? 0;
  return { ...progress, gaps: [...withoutGap(progress, gap.name).gaps, { ...gap, tries }] };
}

export function withoutGap(progress: Progress, name: string | undefined): Progress {
  return { ...progress, gaps: progress.gaps.filter((gap) => gap.name !== name) };
}

/** Only a person's `retry` gets past a block, and that starts the counts again. */
export function blocked(progress: Progress, reason: string): Decision {
  const gaps = progress.gaps.map((gap) => ({ ...gap, tries: 0 }));
  return { progress: { ...progress, gaps, moves: 0, stepsBack: 0 }, directive: { do: 'block', reason } };
}
