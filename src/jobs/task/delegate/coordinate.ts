import { randomBytes } from 'node:crypto';
import { noUsage } from '../../../common/usage.js';
import type { Delegation } from '../../../contract/result-leaf.js';
import { type Act, type Course, courseSchema, type Decision, newCourse } from '../../../machines/delegate/course.js';
import { afterConsent, due } from '../../../machines/delegate/due.js';
import type { Facts } from '../../../machines/delegate/judge.js';
import { afterReproduction, afterRound, afterSettling, type Ran } from '../../../machines/delegate/outcomes.js';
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

/** Takes a delegated task from the end of one round to the start of the next, or to its end. */
export async function coordinate(step: TaskStep, delegation: Delegation): Promise<StepReport> {
  const { commit, facts } = await positionOf(step);
  let next: Decision | { course: Course } = afterConsent(await courseSoFar(step, delegation), facts);
  for (;;) {
    const known: Decision | undefined = 'act' in next ? next : due(next.course);
    const answer = known ? { result: known } : await askCoordinator(step, next.course, facts);
    if ('verdict' in answer) return report(step, next.course, answer.verdict);
    const { course, act }: Decision = answer.result;
    switch (act.do) {
      case 'reproduce':
        next = { course: afterReproduction(course, act.command, await run(step, commit, act.command)) };
        break;
      case 'settle':
        next = { course: afterSettling(course, act.settlement, await run(step, commit, act.settlement.check)) };
        break;
      case 'dispatch':
        return dispatch(step, { ...course, rounds: course.rounds + 1 }, act, commit);
      case 'ask':
        return report(step, course, { outcome: 'asks', reason: act.question });
      case 'block':
        return report(step, course, { outcome: 'blocked', reason: act.reason });
      case 'finish':
        return report(step, course, { outcome: 'passed' });
    }
  }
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

async function courseSoFar({ runtime, task, order }: TaskStep, delegation: Delegation): Promise<Course> {
  const named = task.inputs.map(({ file }) => file);
  if (!order.course) return newCourse(task.description, delegation, named);
  const { answer, ...course } = await runtime.session.bus.blobs.get(order.course, courseSchema);
  // It had finished, and was not accepted. The repair may start in any phase.
  if (answer !== undefined) return { ...course, phase: undefined };
  const { plan = '', dispatches = [] } = course.pending ?? {};
  return afterRound(course, await Promise.all(dispatches.map((_, index) => outcomeOf(runtime, { plan, index }))));
}

async function run({ workspace, task }: TaskStep, commit: string, command: string): Promise<Ran> {
  const [seen] = await workspace.check(commit, [{ kind: 'test_passes', command }], { timeoutMs: task.timeoutMs });
  return seen?.kind === 'command' ? seen : { exitCode: null, output: '' };
}

async function dispatch(
  step: TaskStep,
  course: Course,
  { phase, dispatches }: Extract<Act, { do: 'dispatch' }>,
  commit: string,
): Promise<StepReport> {
  const { runtime, plan, task, order } = step;
  const tasks = leavesOf(course, phase, dispatches, { task, agent: order.agent, commit, notes: await step.notes() });
  const paths = tasks.flatMap(({ allowedPaths }) => allowedPaths);
  const id = `${plan.id}-r${course.rounds}-${randomBytes(3).toString('hex')}`;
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
  const pending = { plan: id, phase, dispatches };
  return report(step, { ...course, pending }, { outcome: 'passed', leaves: id, paths });
}

async function report(
  { runtime, plan, order }: TaskStep,
  course: Course,
  { outcome, ...more }: Pick<StepReport, 'outcome'> & Partial<StepReport>,
): Promise<StepReport> {
  const name = `course-${plan.id}-${order.launch}-${randomBytes(3).toString('hex')}`;
  await runtime.session.bus.blobs.put(name, course);
  return stepReport(outcome, { ...more, course: name });
}
