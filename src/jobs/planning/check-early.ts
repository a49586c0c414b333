// Runs the project's checks on the base while the planner thinks, so that the run finds their passes remembered.
import { runChecks } from '../../evidence/checks.js';
import { goalOf } from '../../machines/goal/context.js';
import type { Plan } from '../../machines/plan.js';
import { hasEnded, isOpen } from '../../machines/steering/standing.js';
import { logFile } from '../../store/home.js';
import { queueState } from '../../store/machine-state.js';
import type { RunView } from '../../views/run-view.js';
import { BasePasses } from '../shared/base-passes.js';
import { type CommandCheck, claimEarlyCheck, showingEarly } from '../shared/early-check.js';
import { JobWorkspace, PROJECT_TIMEOUT_MS } from '../shared/job-workspace.js';
import type { Runtime } from '../shared/runtime.js';

/** So that a red suite is not run again for each call of the planner. */
const begun = new WeakSet<Plan>();

/** It outlasts the planner's call. The checks are the person's own, since no planner has yet added any. */
export function checkEarly(runtime: Runtime, plan: Plan): void {
  const base = plan.stored.git?.base;
  if (!base || begun.has(plan) || !plan.settings.checks.some((check) => 'command' in check)) return;
  begun.add(plan);
  runtime.ahead.begin(
    plan.run,
    (view) => isOver(plan, view),
    async (signal) => {
      const claims = new Map<CommandCheck, () => void>();
      try {
        for (const check of await requiredChecks(runtime, plan)) {
          const release = claimEarlyCheck(runtime.session, base, check);
          if (release) claims.set(check, release);
        }
        if (claims.size > 0) await check(runtime, plan, base, [...claims.keys()], signal);
      } finally {
        for (const release of claims.values()) release();
      }
    },
  );
}

function isOver(plan: Plan, { goal, plan: current, state }: RunView): boolean {
  if (current === goalOf(plan).yields) return hasEnded(state);
  return goal?.plan === plan.id && !isOpen(goal) && goal.state !== 'approved';
}

/** An amendment keeps what the person chose about a red check. */
async function requiredChecks(runtime: Runtime, plan: Plan): Promise<CommandCheck[]> {
  const { amends } = goalOf(plan);
  const { checks } = amends ? (await queueState(runtime, await runtime.plans.get(amends))).standards : plan.settings;
  return checks.filter((check) => 'command' in check);
}

/**
 * Each gets one try, and the first failure ends it. The planner's own run of the tests may be the cause, and a verdict
 * takes what must wait for approval: a clean room's install, and trials with the person's untracked files.
 */
function check(
  runtime: Runtime,
  { id, run, settings }: Plan,
  base: string,
  checks: readonly CommandCheck[],
  signal: AbortSignal,
): Promise<void> {
  const { session } = runtime;
  const use = async (workspace: JobWorkspace): Promise<void> => {
    workspace.mayInstall = false;
    const passes = await BasePasses.of(runtime, workspace, settings, base);
    const subject = await workspace.subject(base, { timeoutMs: PROJECT_TIMEOUT_MS });
    for (const each of checks)
      if (!passes?.recall(each) && !passes?.note(each, (await runChecks([each], subject))[0])) return;
  };
  const log = logFile(session.home, run, `${id}-base`);
  return JobWorkspace.lend(runtime, settings, log, signal, use, showingEarly(session, run, false));
}
