import { randomBytes } from 'node:crypto';
import { z } from 'zod';
import { workReportSchema } from '../../agents/report.js';
import { clip, LONGEST } from '../../common/caps.js';
import { noUsage } from '../../common/usage.js';
import { bullets, code } from '../../contract/manifest/markup.js';
import type { Contract, Settings, Task } from '../../contract/model.js';
import { isInside, matchesAny, pathsOf } from '../../contract/paths/boundary.js';
import { isRecord, objectSource } from '../../contract/source/source.js';
import { validate } from '../../contract/validation/validate.js';
import { judgeClaim } from '../../machines/claims.js';
import { type StepReport, stepReport } from '../../machines/step.js';
import { queueState } from '../../store/machine-state.js';
import { consult, type Judged } from '../shared/agent-call.js';
import { describeAnswers, located, prompt } from '../shared/prompts.js';
import { commandsOf } from '../shared/task-checks.js';
import { MOST_NEEDS, negotiateAll } from './negotiate.js';
import { pointOf } from './point.js';
import { endingInSteers, withSteers } from './steered-call.js';
import { agentCallOf } from './step-agent.js';
import type { TaskStep } from './task-step.js';

const MOST_FAULTS = 30;

// Not a union of the three forms, whose fault would name no field.
const answerSchema = workReportSchema.pick({ summary: true, needs: true, learned: true }).extend({
  contract: z.looseObject({ tasks: z.array(z.unknown()) }).nullish(),
  question: z.string().nullish(),
  status: workReportSchema.shape.status.nullish(),
});
type Answer = z.infer<typeof answerSchema>;

/** The owner cuts its mission into leaves. They pass the same checks as any contract, inside the mission's boundary. */
export async function planMission(step: TaskStep): Promise<StepReport> {
  const { runtime, plan, task, order, workspace } = step;
  const { head } = await queueState(runtime, plan);
  if (order.leaves) {
    const { contract } = (await runtime.plans.get(order.leaves)).stored;
    return stepReport('passed', { leaves: await storeLeaves(step, head, contract) });
  }
  const { dir } = await workspace.open({ base: head });
  const brief = step.describe(task);
  const call = await agentCallOf(step, {
    cwd: dir,
    prompt: async ({ reportFile, scratch }) =>
      prompt('mission', {
        ...(await pointOf(step, scratch)),
        owner: task.owner,
        mission: brief.slice(brief.indexOf('# Task'), brief.lastIndexOf('## Steps')).trim(),
        boundary: describeBoundary(step),
        projectChecks: bullets(commandsOf(await step.projectChecks()).map(code)),
        notes: bullets(await step.notes()),
        answers: describeAnswers(step.order.answers),
        reportFile,
      }),
  });
  const answer = await withSteers(step, (line) =>
    consult(runtime, line.attach(endingInSteers(step, call)), answerSchema, (report) => judge(step, head, report)),
  );
  const report = 'verdict' in answer ? stepReport(answer.verdict.outcome, answer.verdict) : answer.result;
  return { ...report, paths: [...(report.paths ?? []), ...step.gained] };
}

async function judge(step: TaskStep, head: string, answer: Answer): Promise<Judged<StepReport>> {
  await step.learn(answer.learned);
  if (answer.question) return { result: stepReport('asks', { reason: clip(answer.question, LONGEST.reason) }) };
  if (!answer.contract) {
    if (!answer.status) return { problem: 'Give a `contract` with `tasks`, a `status` for one leaf, or a `question`.' };
    if (answer.status === 'BLOCKED')
      return {
        result: stepReport('hopeless', {
          reason: `Its owner cannot plan it: ${clip(answer.summary, LONGEST.sentence)}`,
        }),
      };
    // One leaf does the mission as it stands.
    const { paths, refusals, question } = await negotiateAll(step, answer.needs, answer.summary);
    if (question) return { result: stepReport('asks', { reason: question, finished: refusals.length === 0 }) };
    return refusals.length > 0 ? { problem: bullets(refusals) } : { result: stepReport('passed', { paths }) };
  }

  const reading = readLeaves(step, answer.contract.tasks);
  if (!reading.ok)
    return {
      problem: bullets(reading.errors.slice(0, MOST_FAULTS).map(located)),
    };
  const named = reading.contract.tasks.flatMap(pathsOf);
  const needs = [...new Set([...answer.needs, ...named.flatMap((path) => toBorrow(step, path) ?? [])])];
  const faults = reading.contract.tasks.flatMap((leaf) => faultsOf(step, leaf, needs));
  if (needs.length > MOST_NEEDS) faults.push(`It needs over ${MOST_NEEDS} paths beyond your boundary. Name folders.`);
  if (faults.length > 0) return { problem: bullets(faults.slice(0, MOST_FAULTS)) };
  const { paths: gained, refusals, question } = await negotiateAll(step, needs, answer.summary);
  if (refusals.length > 0 && !question) return { problem: bullets(refusals.slice(0, MOST_FAULTS)) };
  const paths = [...gained, ...(hasNoPaths(step) ? named.filter((path) => !matchesAny(needs, path)) : [])];
  // The plan is kept for a person's yes, which then costs no call.
  const leaves = refusals.length > 0 ? undefined : await storeLeaves(step, head, reading.contract);
  return { result: stepReport(question ? 'asks' : 'passed', { leaves, paths, reason: question }) };
}

function readLeaves({ plan, task, order }: TaskStep, written: unknown[]): ReturnType<typeof validate> {
  const defaults = {
    agent: task.agent ?? order.standsInFor ?? order.agent,
    risk_level: task.risk,
    timeout: `${task.timeoutMs}ms`,
    retries: task.retries,
    allow_empty: task.allowEmpty,
  };
  const tasks = written.map((leaf) =>
    isRecord(leaf) ? { ...defaults, ...leaf, owner: task.owner, kind: 'pack' } : leaf,
  );
  // The mission is reviewed, and meets the project's checks, once and as a whole.
  const settings: Settings = { ...plan.settings, checks: [], review: false };
  // Any leaf may be the one that has the mission's effect.
  if (task.sideEffect) settings.startEarly = false;
  const reading = validate(objectSource({ tasks }, 'contract'), {
    solo: true,
    base: { settings, errors: [], agentsKnown: true },
  });
  if (!reading.ok) return reading;
  const bounded = reading.contract.tasks.map((leaf) => ({
    ...leaf,
    forbiddenPaths: [...leaf.forbiddenPaths, ...task.forbiddenPaths],
  }));
  return { ...reading, contract: { ...reading.contract, tasks: bounded } };
}

/** A leaf's file or folder, if the mission lacks it and a peer could lend it. */
function toBorrow(step: TaskStep, path: string): string | undefined {
  const claim = isAllowed(step, path)
    ? undefined
    : judgeClaim(step.plan, step.order.index, path.replace(/\/\*\*$/, ''));
  return claim && 'held' in claim ? claim.held?.path : undefined;
}

function isAllowed(step: TaskStep, path: string): boolean {
  const { boundary, plan, task } = step;
  const others = plan.settings.members.filter(({ name }) => name !== task.owner).flatMap(({ paths }) => paths);
  if (isInside(boundary, path) || boundary.allowed.includes(path)) return true;
  return hasNoPaths(step) && !matchesAny([...plan.settings.protectedPaths, ...others], path);
}

function faultsOf(step: TaskStep, leaf: Task, needs: readonly string[]): string[] {
  return [
    ...pathsOf(leaf).flatMap((path) =>
      isAllowed(step, path) || matchesAny(needs, path)
        ? []
        : `The leaf ${leaf.id} would change ${path}, which is outside your boundary.`,
    ),
    ...(leaf.sideEffect
      ? [`The leaf ${leaf.id} is a side effect, which only a person may approve. Give it outputs, or leave it out.`]
      : []),
    ...(leaf.checks.some(({ kind }) => kind === 'manual')
      ? [`The leaf ${leaf.id} has a manual check. Use checks that a command can make.`]
      : []),
  ];
}

async function storeLeaves(
  { runtime, plan, task, order }: TaskStep,
  head: string,
  contract: Contract,
): Promise<string> {
  const id = `${plan.id}-m${order.index}-${randomBytes(3).toString('hex')}`;
  const mission = { plan: plan.id, index: order.index, id: task.id, owner: task.owner };
  const git = { base: head, start: head, ref: `refs/troupe/${id}/@head` };
  await runtime.plans.put({
    id,
    run: plan.run,
    contract,
    git,
    mission,
    source: plan.stored.source,
    carried: [],
    spent: noUsage,
  });
  return id;
}

function describeBoundary(step: TaskStep): string {
  const { files, allowed, forbidden } = step.boundary;
  if (hasNoPaths(step) && step.task.allowEmpty)
    return 'The mission names no paths, and may rightly change nothing. Name paths only for what you find missing: they become its boundary.';
  if (hasNoPaths(step))
    return 'The mission names no paths. The paths that you name become its boundary, so name all that the work needs, and no more.';
  const never = forbidden.length > 0 ? `\n\nNever: ${forbidden.map(code).join(', ')}.` : '';
  return `Every path of every leaf must be a peer's file to borrow, or lie within: ${[...files, ...allowed].map(code).join(', ')}.${never}`;
}

function hasNoPaths({ task }: TaskStep): boolean {
  return pathsOf(task).length === 0;
}
