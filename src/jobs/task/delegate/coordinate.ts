import { randomBytes } from 'node:crypto';
import { createActor, fromPromise, toPromise } from 'xstate';
import { noUsage } from '../../../common/usage.js';
import type { Delegation } from '../../../contract/result-leaf.js';
import type { Facts } from '../../../machines/delegate/judge.js';
import { coordinationMachine, type DirectiveOf } from '../../../machines/delegate/machine.js';
import { afterRound, type Ran } from '../../../machines/delegate/outcomes.js';
import { newProgress, type Progress, progressSchema } from '../../../machines/delegate/progress.js';
import { leavesOf } from '../../../machines/delegate/round.js';
import { reviewerAgent } from '../../../machines/staffing.js';
import { type StepReport, stepReport } from '../../../machines/step.js';
import { outcomeOf } from '../result-leaf/results.js';
import { startingFiles } from '../starting-files.js';
import type { TaskStep } from '../task-step.js';
import { askCoordinator } from './coordinator.js';

interface Position {
  /** The work so far, on the run's head. */
  commit: string;
  facts: Facts;
}

/** Does what the chart of a delegated task asks for, and stores how far that came. */
export async function coordinate(step: TaskStep, delegation: Delegation): Promise<StepReport> {
  const { runtime, plan, order } = step;
  const { commit, facts } = await positionOf(step);
  const machine = coordinationMachine.provide({
    actors: {
      askCoordinator: fromPromise(({ input }) => askCoordinator(step, input, facts)),
      run: fromPromise(({ input }) => run(step, commit, input)),
      planRound: fromPromise(({ input }) => planRound(step, commit, input)),
    },
  });
  const input = { facts, progress: await progressSoFar(step, delegation) };
  const { progress, ending } = await toPromise(createActor(machine, { input }).start());
  const blob = `course-${plan.id}-${order.launch}-${randomBytes(3).toString('hex')}`;
  await runtime.session.bus.blobs.put(blob, progress);
  return stepReport(ending.outcome, { ...ending, course: blob });
}

async function positionOf(step: TaskStep): Promise<Position> {
  const { runtime, plan, task, order } = step;
  const repository = await runtime.repository();
  const { base, files } = await startingFiles(step);
  const hasChange = files !== undefined && files !== (await repository.treeOf(base));
  const { agents, protectedPaths } = plan.settings;
  return {
    commit: hasChange ? await repository.commit(files, [base], 'The work so far') : base,
    facts: {
      hasChange,
      protectedPaths,
      answers: order.answers,
      isReviewed: reviewerAgent(task, plan.settings, true) !== undefined,
      specialists: Object.keys(agents).filter((name) => agents[name]?.description),
    },
  };
}

async function progressSoFar({ runtime, task, order }: TaskStep, delegation: Delegation): Promise<Progress> {
  const named = task.inputs.map(({ file }) => file);
  if (!order.course) return newProgress(task.description, delegation, named);
  const { answer, ...progress } = await runtime.session.bus.blobs.get(order.course, progressSchema);
  // It had finished, and was not accepted. The repair may start in any phase.
  if (answer !== undefined) return { ...progress, phase: undefined };
  const { plan = '', dispatches = [] } = progress.pending ?? {};
  return afterRound(progress, await Promise.all(dispatches.map((_, index) => outcomeOf(runtime, { plan, index }))));
}

async function run({ workspace, task }: TaskStep, commit: string, command: string): Promise<Ran> {
  const [seen] = await workspace.check(commit, [{ kind: 'test_passes', command }], { timeoutMs: task.timeoutMs });
  return seen?.kind === 'command' ? seen : { exitCode: null, output: '' };
}

async function planRound(
  step: TaskStep,
  commit: string,
  { progress, phase, dispatches }: { progress: Progress } & DirectiveOf<'dispatch'>,
): Promise<{ leaves: string; paths: string[] }> {
  const { runtime, plan, task, order } = step;
  const agent = order.standsInFor ?? order.agent;
  const tasks = leavesOf(progress, phase, dispatches, { task, agent, commit, notes: await step.notes() });
  const paths = tasks.flatMap(({ allowedPaths }) => allowedPaths);
  const id = `${plan.id}-r${progress.rounds}-${randomBytes(3).toString('hex')}`;
  // The whole is reviewed, and meets the project's checks, once. Only `write` may touch the shared files.
  const sharedPaths = phase === 'write' ? plan.settings.sharedPaths : [];
  const settings = { ...plan.settings, checks: [], review: false, sharedPaths };
  await runtime.plans.put({
    id,
    run: plan.run,
    source: plan.stored.source,
    carried: [],
    spent: noUsage,
    contract: { project: plan.stored.contract.project, tasks, settings },
    git: paths.length > 0 ? { base: commit, start: commit, ref: `refs/troupe/${id}/@head` } : null,
    mission: { plan: plan.id, index: order.index, id: task.id, owner: task.owner },
  });
  return { leaves: id, paths };
}
