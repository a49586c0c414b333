// How many worktrees to get ready while a job waits for something slow.
import type { Plan } from '../../machines/plan.js';
import { needsWorktree, reviewerAgent } from '../../machines/staffing.js';
import { hasEnded } from '../../machines/steering/standing.js';
import { logFile } from '../../store/home.js';
import type { AheadWishes, Worktree } from '../../workspace/lease.js';
import type { JobWorkspace } from './job-workspace.js';
import type { Runtime } from './runtime.js';

/** What ends sooner leaves no time in which to gain anything, and would only be slowed. */
const IDLE_AFTER_MS = 1000;
const MOST_SPARES = 8;

/**
 * For while an agent works. A review and the search for its cautions take a worktree each, as do a merge that is not the
 * last and a task that starts early. One of them gets the worker's own. Call what it returns once the agent has ended.
 */
export function aheadOfAgent(runtime: Runtime, plan: Plan, index: number, worktree: Worktree): () => void {
  const isReviewed = reviewerAgent(plan.task(index), plan.settings, true) !== undefined;
  const isFollowed = index < plan.tasks.length - 1 || plan.dependantsOf(index).length > 0;
  const isOvertaken = plan.settings.startEarly === true && plan.dependantsOf(index).length > 0;
  const spares = [isReviewed, isReviewed, isFollowed, isOvertaken].filter(Boolean).length - 1;
  return onceIdle(runtime, plan, worktree, { spares, cleanRoom: true });
}

/** For while the base is checked: the tasks that will start together, but for the one that gets this worktree. */
export function aheadOfTasks(runtime: Runtime, plan: Plan, { worktree }: JobWorkspace): () => void {
  const first = plan.tasks.filter(
    (task, index) =>
      needsWorktree(task) && !plan.isCarried(index) && plan.dependenciesOf(index).every((each) => plan.isCarried(each)),
  );
  const spares = Math.min(first.length, plan.settings.concurrency) - 1;
  return worktree && spares > 0 ? onceIdle(runtime, plan, worktree, { spares, cleanRoom: false }) : () => {};
}

function onceIdle(
  { ahead, session }: Runtime,
  { run }: Plan,
  worktree: Worktree,
  { spares, cleanRoom }: Omit<AheadWishes, 'log' | 'signal'>,
): () => void {
  const work = async (signal: AbortSignal): Promise<void> => {
    const log = logFile(session.home, run, 'ahead');
    await worktree.workAhead({ spares: Math.min(spares, MOST_SPARES), cleanRoom, log, signal });
  };
  const timer = setTimeout(() => ahead.begin(run, ({ state }) => hasEnded(state), work), IDLE_AFTER_MS);
  return () => clearTimeout(timer);
}
