import { nameSome } from '../../common/caps.js';
import { shellWord } from '../../common/shell-word.js';
import type { Contract, Task } from '../../contract/model.js';
import { boundaryOf, isInside } from '../../contract/paths/boundary.js';
import { readEntry } from '../../contract/validation/entry.js';
import type { Plan } from '../../machines/plan.js';
import { landings } from '../shared/landings.js';
import type { Runtime } from '../shared/runtime.js';

const PREFIX = 'troupe-undo-';

/** Troupe's own tasks are no part of the contract that a person or a planner amends. */
export function withoutOwnTasks(contract: Contract): Contract {
  return { ...contract, tasks: contract.tasks.filter(({ id, feedback }) => !feedback && !id.startsWith(PREFIX)) };
}

/**
 * For each task that an amendment removes, a task that takes its files back, through the same checks as any change.
 * A file that other work has changed since, or that a remaining task delivers, stays, and a warning says so. The files of
 * `dropped` feedback were there before it, so they go back whoever delivers them.
 */
export async function undoing(
  runtime: Runtime,
  old: Plan,
  head: string | null,
  after: Contract,
  dropped: readonly Task[],
): Promise<{ tasks: Task[]; warnings: string[] }> {
  const ids = new Set(after.tasks.map(({ id }) => id));
  const removed = [...withoutOwnTasks(old.stored.contract).tasks.filter(({ id }) => !ids.has(id)), ...dropped];
  const found = { tasks: [] as Task[], warnings: droppedOutputs(old.tasks, after.tasks) };
  if (!head || removed.length === 0) return found;
  const history = await changedPaths(runtime, old, head);
  const delivered = new Set(after.tasks.flatMap(({ outputs }) => outputs.map(({ file }) => file)));

  for (const { id, feedback } of removed) {
    const start = history.findIndex(({ task }) => task === id);
    const since = start < 0 ? [] : history.slice(start);
    const own = new Set(since.flatMap(({ task, paths }) => (task === id ? paths : [])));
    const others = new Set(since.flatMap(({ task, paths }) => (task === id ? [] : paths)));
    const staying = [...own].filter((path) => others.has(path) || (!feedback && delivered.has(path)));
    const going = [...own].filter((path) => !staying.includes(path));
    if (staying.length > 0)
      found.warnings.push(
        `What ${id} changed in ${nameSome(staying)} stays on the branch: other work uses those files.`,
      );
    if (going.length > 0) found.tasks.push(undoTask(old, id, since[0]?.parent ?? '', going, [...ids]));
  }
  return found;
}

/** Those that an earlier amendment added and that are still to do. They wait for the new plan's tasks. */
export function unfinishedUndoing(old: Plan, accepted: ReadonlySet<string>, after: Contract): Task[] {
  const isWanted = (path: string): boolean =>
    after.tasks.some(({ outputs }) => outputs.some(({ file }) => file === path));
  return old.tasks
    .filter(({ id, allowedPaths }) => id.startsWith(PREFIX) && !accepted.has(id) && !allowedPaths.some(isWanted))
    .map((task) => ({ ...task, dependsOn: after.tasks.map(({ id }) => id) }));
}

async function changedPaths(
  runtime: Runtime,
  plan: Plan,
  head: string,
): Promise<{ task: string | undefined; parent: string; paths: string[] }[]> {
  const repository = await runtime.repository();
  const history = [];
  for (const { commit, previous: parent, index } of await landings(runtime, plan, head)) {
    const paths = (await repository.changes(parent, commit)).map(({ path }) => path);
    history.push({ task: index === undefined ? undefined : plan.task(index).id, parent, paths });
  }
  return history;
}

/** It comes last, since the other tasks may first have to stop using the files. */
function undoTask(old: Plan, id: string, source: string, paths: string[], others: string[]): Task {
  const written = {
    id: `${PREFIX}${id}`,
    description: `Take back the files of ${id}, which was removed`,
    run: `git --literal-pathspecs restore --source=${source} -- ${paths.map(shellWord).join(' ')}`,
  };
  const { task } = readEntry(written, 0, () => old.task(old.indexOf(id) ?? 0).owner);
  return { ...task, allowedPaths: paths, dependsOn: others };
}

function droppedOutputs(before: readonly Task[], after: readonly Task[]): string[] {
  const present = new Map(after.map((task) => [task.id, task]));
  return before.flatMap(({ id, outputs }) => {
    const task = present.get(id);
    const dropped = task ? outputs.map(({ file }) => file).filter((file) => !isInside(boundaryOf(task), file)) : [];
    return dropped.length > 0
      ? `${id} no longer delivers ${nameSome(dropped)}. What it wrote there stays, unless a task is told to delete it.`
      : [];
  });
}
