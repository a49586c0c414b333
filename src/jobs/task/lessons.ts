// What a failed check or a person's review taught is kept, whether or not a worker says so.

import { clip, nameSome } from '../../common/caps.js';
import { printableLine } from '../../common/printable.js';
import type { CommandEvidence } from '../../evidence/command.js';
import type { Failure, StepReport, Work } from '../../machines/step.js';
import { commandsOf } from '../shared/task-checks.js';
import { keepRules } from './feedback.js';
import { latestRejection } from './steered-call.js';
import type { TaskStep } from './task-step.js';

const LONGEST_OUTPUT = 200;

export async function keepLessons(step: TaskStep, { outcome, work, summary }: StepReport): Promise<void> {
  const { runtime, task, order, source } = step;
  if (!order.agent) return;
  const about = `"${clip(printableLine(task.description), 80)}"`;
  const reason = latestRejection(step)?.text;
  const origin = { source: `a person's review of ${about}, ${source}`, lesson: true, byPerson: true };
  if (reason) await runtime.memory.keep(task.owner, [reason], origin);
  if (outcome === 'passed') await keepRules(step, work);

  const failed = failedCheckIn(order.failure);
  if (outcome !== 'passed' || !failed || !work || !order.from) return;
  const before = await pathsIn(step, order.from);
  const missed = (await pathsIn(step, work)).filter((path) => !before.includes(path));
  // A test of its own that failed, and was mended in the same files, is ordinary work.
  if (missed.length === 0 && commandsOf(task.checks).includes(failed.command)) return;
  const output = printableLine(failed.output.trim()).slice(-LONGEST_OUTPUT);
  const lesson = [
    `A change to ${nameSome(before, 4) || 'nothing'} for ${about} failed \`${clip(failed.command, 120)}\`.`,
    missed.length > 0 && `It also had to change ${nameSome(missed, 4)}.`,
    summary ? `The repair: ${clip(summary)}` : output && `Its output ended: ${output}`,
  ];
  await step.learn([lesson.filter(Boolean).join(' ')], work);
}

function failedCheckIn(failure: Failure | undefined): CommandEvidence | undefined {
  if (failure?.unjudged) return undefined;
  return failure?.evidence.flatMap((item) => (item.kind === 'command' && !item.passed ? item : []))[0];
}

async function pathsIn({ runtime }: TaskStep, { base, commit }: Work): Promise<string[]> {
  return (await (await runtime.repository()).changes(base, commit)).map(({ path }) => path);
}
