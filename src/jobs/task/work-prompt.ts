import { bullets, code, fenced, paragraphs } from '../../contract/manifest/markup.js';
import { describeEvidence } from '../../evidence/describe.js';
import type { Evidence } from '../../evidence/evidence.js';
import type { Failure } from '../../machines/step.js';
import { describeAnswers, prompt } from '../shared/prompts.js';
import { commandsOf, listExclusive } from '../shared/task-checks.js';
import type { WorkerSetup } from '../shared/worker-setup.js';
import { hasLanded } from './feedback.js';
import { pointOf } from './point.js';
import { steersBesideFailure } from './steered-call.js';
import type { TaskStep } from './task-step.js';

/** A leaf's prompt, or the owner's when it does the task itself. No two calls get the same one. */
export async function workPrompt(step: TaskStep, setup: WorkerSetup, conflicts: readonly string[]): Promise<string> {
  const { order, task, progress } = step;
  const brief = step.describe({ ...task, allowedPaths: step.boundary.allowed });
  const projectChecks = await step.projectChecks();
  const isOwner = order.role === 'member';
  const opening = isOwner
    ? `${prompt('repair', { owner: task.owner })}\n${brief.slice(brief.indexOf('# Task'))}`
    : brief;
  const isContinued = progress.value.starts > 1 || (order.from !== undefined && !order.failure);
  const failure = order.failure ? describeFailure(order.failure) : '';
  const isReopened =
    conflicts.length > 0 &&
    order.failure?.evidence.length === 0 &&
    failure.startsWith('It conflicts') &&
    (await hasLanded(step));
  return `${opening}\n${paragraphs(
    steersBesideFailure(step).trimEnd(),
    prompt('work', {
      ...(await pointOf(step, setup.scratch)),
      attempt: String(order.attempt),
      start: `${order.launch}.${progress.value.starts}`,
      continued: isContinued
        ? 'Work on this task has begun. Its files are in your folder: look at them with `git status`, and go on from there.'
        : '',
      projectChecks: bullets(commandsOf(projectChecks).map(code)),
      exclusiveChecks: listExclusive([...projectChecks, ...task.checks]),
      notes: bullets(await step.notes()),
      failure: isReopened ? '' : failure,
      reopened: isReopened ? failure : '',
      conflicts: bullets(conflicts.map(code)),
      claimant: order.mayClaim ? task.owner : '',
      answers: describeAnswers(step.order.answers),
      reportFile: setup.reportFile,
    }),
  )}`;
}

export function describeFailure({ reason, evidence, remaining = [] }: Failure): string {
  const unfinished = remaining.length > 0 ? `Left unfinished:\n${bullets(remaining)}` : '';
  const isReview = evidence.length > 0 && evidence.every(({ kind }) => kind === 'review');
  const details = evidence.map((item) => detailOf(item, reason));
  return paragraphs(isReview ? 'The review found:' : reason, ...new Set(details), unfinished);
}

/** What the reason has not said of it. */
function detailOf(item: Evidence, reason: string): string {
  const line = describeEvidence(item);
  const more = reason.includes(line) ? '' : line;
  if (item.kind === 'command') return paragraphs(more, item.output.trim() && fenced(item.output.trimEnd()));
  if (item.kind !== 'review') return more;
  return bullets(
    item.findings.map(({ file, line, text }) => `${file ? `${code(line ? `${file}:${line}` : file)}: ` : ''}${text}`),
  );
}
