// What a coordinator may say in one round.
import { z } from 'zod';
import { optional } from '../../common/optional.js';

export const phases = ['read', 'gather', 'process', 'verify', 'write', 'validate', 'test', 'report', 'review'] as const;
export type Phase = (typeof phases)[number];

export const kinds = ['bug-fix', 'change', 'question'] as const;

export function mayEdit(phase: Phase): boolean {
  return phase === 'write' || phase === 'test';
}

export function comesBefore(a: Phase, b: Phase): boolean {
  return phases.indexOf(a) < phases.indexOf(b);
}

const text = optional(z.string().max(20_000));
const texts = z
  .preprocess((value) => (typeof value === 'string' ? [value] : (value ?? [])), z.array(z.string()))
  .default([]);

export const dispatchSchema = z.object({
  name: z.string().min(1).max(500),
  /** The definition of success. */
  goal: z.string().min(1).max(20_000),
  /** A specialist. */
  agent: text,
  observations: text,
  context: text,
  /** The exact edit, or what to do. No specialist sees it. */
  steps: text,
  files: texts,
  check: text,
  /** It stands for one dispatch for each of these, with `{}` replaced. */
  targets: texts,
  gap: text,
});
export type Dispatch = z.infer<typeof dispatchSchema>;

export const moveSchema = z.object({
  kind: optional(z.enum(kinds)),
  phase: optional(z.enum(phases)),
  dispatches: z.preprocess((value) => value ?? [], z.array(dispatchSchema)).default([]),
  /** Why it goes back to an earlier phase. */
  fault: text,
  pattern: text,
  reproduction: text,
  /** `if_passes` is the report that is right if the check exits 0. */
  settle: optional(z.object({ check: z.string().min(1), if_passes: z.string(), if_fails: z.string() })),
  question: text,
  done: text,
});
export type Move = z.infer<typeof moveSchema>;
export type Settlement = NonNullable<Move['settle']>;

/** One for each target. In a phase that edits, a target is its own scope unless files are named. */
export function fannedOut(dispatch: Dispatch, phase: Phase): Dispatch[] {
  if (dispatch.targets.length === 0) return [dispatch];
  return [...new Set(dispatch.targets)].map((target) => {
    const fill = (words: string): string => words.split('{}').join(target);
    const { name, goal, observations, context, steps, check, files } = dispatch;
    return {
      ...dispatch,
      name: `${name} ${target}`,
      goal: goal.includes('{}') ? fill(goal) : `${goal}\n\nYour target: ${target}`,
      observations: observations && fill(observations),
      context: context && fill(context),
      steps: steps && fill(steps),
      // The check is a shell command, and the target a name in it.
      check: check?.split('{}').join(/^[\w./-]+$/.test(target) ? target : `'${target.replaceAll("'", `'\\''`)}'`),
      files: files.length === 0 && mayEdit(phase) ? [target] : files.map(fill),
      targets: [target],
    };
  });
}
