// A run's tasks, as those who work beside them are told of them.

import { capList, clip, LONGEST } from '../../common/caps.js';
import { printableLine } from '../../common/printable.js';
import { bullets, code, fenced, paragraphs } from '../../contract/manifest/markup.js';
import type { Task } from '../../contract/model.js';
import { everyTask } from '../../machines/steering/standing.js';
import type { RunView, TaskView } from '../../views/run-view.js';
import type { Runtime } from './runtime.js';

/** What the contract says of a task, and how it stands. */
export interface RunTask {
  run: string;
  task: Task;
  view: TaskView;
}

const MOST_OUTPUTS = 50;

/** With its missions' leaves. */
export function tasksOf({ plans }: Runtime, run: RunView): Promise<RunTask[]> {
  return Promise.all(
    everyTask(run).map(async (view) => ({ run: run.run, view, task: (await plans.get(view.plan)).task(view.index) })),
  );
}

/** One line: whose it is, what it is for, and the names that it declares. */
export function outline({ id, owner, description, outputs }: Task, state?: string): string {
  const names = outputs.flatMap(({ exports }) => exports.map(({ name }) => code(name)));
  const declares = names.length > 0 ? ` Declares ${capList(names, 8).join(', ')}.` : '';
  return `${code(id)} (${[owner, state].filter(Boolean).join(', ')}): ${clip(printableLine(description), 160)}${declares}`;
}

export function describeInterface({ task, view }: RunTask): string {
  const outputs = task.outputs.slice(0, MOST_OUTPUTS).map(({ file, exports }) => {
    const declared = exports.map(({ name, signature }) => signature ?? name);
    return declared.length > 0 ? `${code(file)} exports:\n${fenced(declared.join('\n'))}` : code(file);
  });
  const where = view.mission ? `, a leaf of ${code(view.mission)},` : '';
  const why = view.reason ? ` ${clip(view.reason)}` : '';
  return paragraphs(
    `${code(task.id)} of ${task.owner}${where} is ${view.state}.${why}`,
    clip(task.description, LONGEST.sentence),
    bullets(outputs),
  );
}
