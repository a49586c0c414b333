import type { Job } from '../../actors/job.js';
import { clip, LONGEST } from '../../common/caps.js';
import { TroupeError } from '../../common/errors.js';
import type { Check } from '../../contract/model.js';
import type { Evidence } from '../../evidence/evidence.js';
import type { Plan } from '../../machines/plan.js';
import type { PrepareOrder } from '../../machines/run/context.js';
import { announcing } from '../shared/check-progress.js';
import { isCheckedEarly, showingEarly, untilCheckedEarly } from '../shared/early-check.js';
import { JobWorkspace } from '../shared/job-workspace.js';
import { aheadOfTasks } from '../shared/next-worktrees.js';
import type { Runtime } from '../shared/runtime.js';
import { brief } from '../shared/task-checks.js';
import { checkBase } from './check-base.js';

/** Makes a plan's ref, and runs the project's checks on its base before any worker starts. */
export async function prepare(
  runtime: Runtime,
  job: Job<PrepareOrder>,
): Promise<{ evidence: Evidence[]; red: Check[]; baseline?: string; why?: string }> {
  const { input, name } = job;
  const plan = await runtime.plans.get(input.plan);
  const { git } = plan.stored;
  if (!git) return { evidence: [], red: [] };
  const made = await (await runtime.repository()).moveRef(git.ref, undefined, git.start);
  if (!made.moved) throw new TroupeError('branch-taken', made.why);
  if (input.checks.length === 0) return { evidence: [], red: [] };

  const settings = { ...plan.settings, checks: input.checks };
  await afterEarlyChecks(runtime, plan, job, git.base);
  const { evidence, baseline, red } = await JobWorkspace.lendFor(runtime, plan, job, (workspace) => {
    let endWait: (() => void) | undefined;
    const beforeCommands = (): void => {
      endWait ??= aheadOfTasks(runtime, plan, workspace);
    };
    return checkBase(runtime, workspace, git.base, settings, { recalls: true, beforeCommands }).finally(() =>
      endWait?.(),
    );
  });
  const blob = Object.keys(baseline).length > 0 ? `baseline-${plan.id}-${name}` : undefined;
  if (blob) await runtime.bus.blobs.put(blob, { baseline });
  const why = red.flatMap((each) => each.why ?? []).join('\n\n') || undefined;
  return { evidence: brief(evidence), red: red.map(({ check }) => check), baseline: blob, why };
}

/** A check that began while a planner thought, this run's or another's, is waited for and not begun again. */
async function afterEarlyChecks(
  { session, ahead }: Runtime,
  { id, run, stored }: Plan,
  { input, name, signal, resumed }: Job<PrepareOrder>,
  base: string,
): Promise<void> {
  // This run's own says what it is doing.
  const isShown = ahead.endOf(run) !== undefined;
  for (const check of input.checks) {
    if (!('command' in check) || !isCheckedEarly(session, base, check)) continue;
    const wait = (): Promise<void> => untilCheckedEarly(session, base, check, signal);
    const doing = { stage: 'running', command: clip(check.command, LONGEST.excerpt) } as const;
    await (isShown ? wait() : announcing(session, { run, job: `${id}-${name}`, on: 'base', resumed })(doing, wait));
  }
  if (!isShown && stored.aim) showingEarly(session, run, true);
}
