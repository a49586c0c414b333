import type { Check } from '../../contract/model.js';
import { ranOutOfTime } from '../../evidence/command.js';
import type { Evidence } from '../../evidence/evidence.js';
import { type FoundCaution, findCautions, type Judge } from '../../evidence/find-cautions.js';
import { finalChecks, progressSchema } from '../../machines/delegate/progress.js';
import { type Work, withDeferred } from '../../machines/step.js';
import { queueState } from '../../store/machine-state.js';
import { JobWorkspace } from '../shared/job-workspace.js';
import { repeatableChecks } from '../shared/task-checks.js';
import { amidGroup } from './group-view.js';
import { showingOf, stepLog } from './step-log.js';
import type { TaskStep } from './task-step.js';

// Without its repair a test may hang, and the task must not then wait out its whole timeout for a caution.
const PATIENCE_FACTOR = 10;
const LEAST_PATIENCE_MS = 60_000;

/**
 * The cautions of a change that has passed its checks with `evidence`, found in a worktree of their own. It never
 * rejects: what could not be run gives no caution. Undefined if `signal` cut the search short.
 */
export function cautionsOf(
  step: TaskStep,
  work: Work,
  evidence: readonly Evidence[],
  signal: AbortSignal,
): Promise<FoundCaution[] | undefined> {
  const { runtime, plan, task, order } = step;
  const find = async (workspace: JobWorkspace): Promise<FoundCaution[]> => {
    const {
      work: { base, commit },
      view,
    } = await amidGroup(step, work, workspace);
    const [checks, { standards, accepted }] = await Promise.all([ownChecks(step), queueState(runtime, plan)]);
    const ofTask = commandChecks(checks).map((check) => {
      const timeoutMs = Math.min(check.timeoutMs ?? task.timeoutMs, patienceWith(check.command, evidence));
      return judge(check, signal, (at) => workspace.check(at, [{ ...check, timeoutMs }], { timeoutMs }));
    });
    const ofProject = commandChecks(withDeferred(standards))
      .filter(({ command }) => !ofTask.some(({ check }) => check.command === command))
      .map((check) => judge(check, signal, (at) => workspace.checkProject(at, [check], standards)));
    const mendsProject = order.mends === null;
    return findCautions({
      repository: await runtime.repository(),
      base,
      commit,
      // Without all of its group's work, its own commands may never pass either.
      own: view?.missing.length ? [] : mendsProject ? [...ofTask, ...ofProject] : ofTask,
      project: view?.missing.length ? [...ofTask, ...ofProject] : mendsProject ? [] : ofProject,
      skipsBase:
        (accepted.includes(order.index) && order.mends === undefined) ||
        evidence.some((item) => item.kind === 'command' && item.on === 'base' && item.passed),
    });
  };
  const lend = async (): Promise<FoundCaution[]> =>
    JobWorkspace.lend(
      runtime,
      plan.settings,
      stepLog(runtime, plan, order, 'cautions'),
      signal,
      find,
      showingOf(runtime, plan, step.job, 'cautions'),
    );
  return lend().catch(() => (signal.aborted ? undefined : []));
}

/** With those that a delegated task's rounds named, and those that a repair was sent to mend. */
async function ownChecks({ runtime, plan, task, order: { course, mends } }: TaskStep): Promise<Check[]> {
  return [
    ...task.checks,
    ...(course ? finalChecks(await runtime.session.bus.blobs.get(course, progressSchema)) : []),
    ...(typeof mends === 'number' ? repeatableChecks(plan.task(mends)) : []),
  ];
}

function commandChecks(checks: readonly Check[]): Judge['check'][] {
  const commands = checks.flatMap((check) => ('command' in check ? { ...check, kind: 'test_passes' as const } : []));
  return [...new Map(commands.map((check) => [check.command, check])).values()];
}

function judge(check: Judge['check'], signal: AbortSignal, run: (commit: string) => Promise<Evidence[]>): Judge {
  return {
    check,
    async run(commit) {
      const evidence = await run(commit).catch((): Evidence[] => []);
      signal.throwIfAborted();
      const seen = evidence.find((item) => item.kind === 'command');
      // A runner that is stopped at its time limit may still exit with a code of its own.
      return seen && !ranOutOfTime(seen) ? seen : undefined;
    },
  };
}

function patienceWith(command: string, evidence: readonly Evidence[]): number {
  const took = evidence.map((item) => (item.kind === 'command' && item.command === command ? item.durationMs : 0));
  return Math.max(LEAST_PATIENCE_MS, PATIENCE_FACTOR * Math.max(...took));
}
