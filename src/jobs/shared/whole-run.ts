import type { Boundary } from '../../contract/model.js';
import { boundaryOf } from '../../contract/paths/boundary.js';
import type { Evidence } from '../../evidence/evidence.js';
import type { Plan } from '../../machines/plan.js';
import { type Standards, withDeferred } from '../../machines/step.js';
import type { JobWorkspace } from './job-workspace.js';
import { checkAgain } from './task-checks.js';

/** One part of what the whole of a plan's work must pass. */
export interface Clause {
  /** The task whose checks these are. Null for the install and the project's checks. */
  index: number | null;
  name: string;
  check(commit: string): Promise<Evidence[]>;
}

/** The commit before a plan's work. `upstream` is the user's commit that was last merged in. */
function beforeWork({ stored: { git, mission } }: Plan, upstream: string | undefined): string {
  return upstream ?? (mission ? git?.start : git?.base) ?? '';
}

/**
 * Takes the workspace to a clean room, and gives the clauses in the order in which they are checked there. The leaves
 * of a mission stay in a worktree: on the run's head their work meets the mission's own checks. A repair answers for
 * rewrites `within` its boundary alone.
 */
export async function wholeRun(
  workspace: JobWorkspace,
  plan: Plan,
  { standards, upstream }: { standards: Standards; upstream?: string },
  within?: Boundary,
): Promise<{ install: Clause; tasks: Clause[]; project: Clause }> {
  const since = beforeWork(plan, upstream);
  await workspace.useCleanRoom(plan.stored.mission ? undefined : since);
  const checks = withDeferred(standards);
  return {
    install: { index: null, name: 'the install', check: (commit) => workspace.install(commit) },
    tasks: plan.tasks.map((task, index) => ({
      index,
      name: `a check of ${task.id}`,
      check: (commit) => checkAgain(workspace, commit, task, { since, within: within ?? boundaryOf(task) }),
    })),
    project: {
      index: null,
      name: "the project's check",
      check: (commit) => workspace.checkProject(commit, checks, standards, { since, within }),
    },
  };
}
