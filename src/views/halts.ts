// A machine that has halted announces nothing, so how its run stands is worked out here.
import { parsePart } from '../machines/plan.js';
import { everyTask, isOpen } from '../machines/steering/standing.js';
import type { RunView, TaskView } from './run-view.js';
import { isUnderWay } from './status.js';

const ADVICE =
  'No work is lost: `troupe resume` goes on once the cause is gone, and `troupe retry` starts what is unfinished afresh.';

/** `causes` are by the name of the part. A task's machine stops only that task, and any other the whole run. */
export function withHalts(view: RunView, causes: ReadonlyMap<string, string>): RunView {
  const ofTasks = new Map<string, string>();
  const ofRun: string[] = [];
  let { goal } = view;
  for (const [name, cause] of causes) {
    const part = parsePart(name) ?? { machine: 'run', plan: view.plan };
    if (part.machine === 'goal' && goal?.plan === part.plan && isOpen(goal))
      goal = { ...goal, state: 'failed', waitsFor: undefined, reason: cause };
    if (part.plan !== view.plan && !new RegExp(`^${view.plan}-[mr]\\d`).test(part.plan)) continue;
    if ('index' in part) ofTasks.set(`${part.plan} ${part.index}`, cause);
    else ofRun.push(cause);
  }
  const halts = [...ofRun];
  const marked = (task: TaskView): TaskView => {
    const reason = ofTasks.get(`${task.plan} ${task.index}`);
    if (reason === undefined || task.state === 'accepted') return task;
    halts.push(`The machine of the task ${task.id} has halted. ${reason}`);
    return { ...task, state: 'failed', reason, waitsFor: undefined };
  };
  const leaves = Object.fromEntries(Object.entries(view.leaves).map(([plan, tasks]) => [plan, tasks.map(marked)]));
  const shown = { ...view, goal, tasks: view.tasks.map(marked), leaves, halts };
  const goesOn =
    ofRun.length === 0 &&
    (view.state === 'waiting' ||
      everyTask(shown).some((task, _, all) => isUnderWay(task, all) || task.state === 'waiting'));
  if (halts.length === 0 || goesOn || view.state === 'accepted') return shown;
  return { ...shown, state: 'failed', waitsFor: 'amendment', reason: `${halts[0]} ${ADVICE}` };
}
