import type { OpenQuestion } from '../../../machines/talk/questions.js';
import { describeRunHold, holdOf, standing, tasksInNeed } from '../../../views/needs.js';
import type { RunHead, TaskRow } from '../../protocol.js';
import type { Live } from '../live.js';
import type { Choice } from '../widgets/controls.js';
import type { State } from '../widgets/parts.js';
import { questionChoices, runChoices, taskChoices } from './choices.js';

/** Something that waits for a person. */
export interface Need {
  /** Another for each wait, so that a form does not outlive what it was opened for. */
  key: string;
  state: State;
  task?: TaskRow;
  title: string;
  reason?: string;
  choices: Choice[];
  /** The goal whose plan is to be approved. */
  goal?: RunHead['goal'];
}

const INTERRUPTED = 'No host is doing its work. Resume it to go on here; accepted work is not repeated.';

/** The run's own need, then questions, tasks that wait, and tasks that failed. */
export function needsOf({ run, questions, tasks }: Live): Need[] {
  const asked = questions.map(ofQuestion);
  return run ? [...ofRun(run), ...asked, ...ofTasks(run, [...tasks.values()])] : asked;
}

function ofRun(run: RunHead): Need[] {
  const choices = runChoices(run);
  if (choices.length === 0) return [];
  if (run.status === 'interrupted')
    return [{ key: run.run, state: 'interrupted', title: 'The run is interrupted', reason: INTERRUPTED, choices }];
  const { waitsFor, waitId, reason } = holdOf(run);
  const title = describeRunHold(waitsFor);
  const goal = waitsFor === 'approval' ? run.goal : undefined;
  return [{ key: `${run.run} ${waitId ?? waitsFor}`, state: 'waiting', title, reason, choices, goal }];
}

function ofQuestion(question: OpenQuestion): Need {
  const { id, asker, text } = question;
  return { key: id, state: 'waiting', title: `${asker} asks`, reason: text, choices: questionChoices(question) };
}

function ofTasks(run: RunHead, tasks: TaskRow[]): Need[] {
  return tasksInNeed(run, tasks).map((task) => ({
    key: `${run.run} ${task.key} ${task.waitId ?? task.waitsFor}`,
    state: task.state,
    task,
    title: standing(task),
    reason: task.reason,
    choices: taskChoices(run, task),
  }));
}
