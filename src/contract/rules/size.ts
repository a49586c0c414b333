import type { Task } from '../model.js';
import { type Fault, fault, quote } from '../source/source.js';

const TASKS_PER_DISPATCHER = 12;

export function* tooFewFaults(count: number, solo: boolean): Generator<Fault> {
  if (count === 0) {
    const advice = 'List two or more under `tasks`, or one and run it with `--solo`.';
    yield fault('too-few-tasks', ['tasks'], 'the contract has no tasks', advice);
  } else if (count === 1 && !solo) {
    const advice = 'Run it anyway with `--solo`, or cut it into deliverables.';
    yield fault('too-few-tasks', ['tasks'], 'the contract has one task, which needs no team', advice);
  }
}

export function* tooManyFaults(tasks: Task[], most = TASKS_PER_DISPATCHER): Generator<Fault> {
  const counts = new Map<string, number>();
  for (const { owner } of tasks) counts.set(owner, (counts.get(owner) ?? 0) + 1);
  const tooMany = (what: string, count: number): Fault =>
    fault(
      'too-many-tasks',
      ['tasks'],
      `${what}, and one dispatcher takes ${most} at most`,
      `Merge tasks that make one deliverable, share them out with \`owner\`, or set \`max_tasks: ${count}\`.`,
    );
  if (counts.size > most) {
    yield tooMany(`the contract has ${counts.size} ${counts.size === tasks.length ? 'tasks' : 'owners'}`, counts.size);
  }
  for (const [owner, count] of counts) if (count > most) yield tooMany(`${quote(owner)} owns ${count} tasks`, count);
}
