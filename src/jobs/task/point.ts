// What a task is for, as its worker and its reviewer are told.

import { clip, LONGEST } from '../../common/caps.js';
import { bullets, code, paragraphs } from '../../contract/manifest/markup.js';
import type { Task } from '../../contract/model.js';
import { taskState } from '../../store/machine-state.js';
import { describeAim } from '../shared/aim.js';
import { describeAnswers } from '../shared/prompts.js';
import { outline } from '../shared/run-tasks.js';
import type { TaskStep } from './task-step.js';

const MOST_OTHERS = 12;
/** Of the tasks whose answers from a person are read, so that nobody asks the same again. */
const MOST_ASKED = 30;

/** The person's words, and the tasks that do the rest of what they asked for. */
export async function pointOf(
  { runtime, plan, task }: TaskStep,
  scratch: string,
): Promise<{ aim: string; others: string }> {
  const { mission } = plan.stored;
  const outer = mission ? (await runtime.plans.get(mission.plan)).tasks.filter(({ id }) => id !== mission.id) : [];
  // Feedback is on the finished tasks, which leave it nothing to keep away from.
  const isPast = (other: Task, index: number): boolean =>
    Boolean(task.feedback ?? other.feedback) && plan.isCarried(index);
  const others = [...plan.tasks.filter((other, index) => !isPast(other, index)), ...outer].filter(
    (other) => other !== task,
  );
  const more = others.length > MOST_OTHERS ? [`And ${others.length - MOST_OTHERS} more.`] : [];
  const answers = await Promise.all(
    plan.tasks.slice(0, MOST_ASKED).map(async (other, index) => {
      const said = other === task ? [] : ((await taskState(runtime, plan, index))?.answers ?? []);
      return said.length > 0
        ? `They answered the task ${code(other.id)}:\n\n${clip(describeAnswers(said), LONGEST.sentence)}`
        : '';
    }),
  );
  return {
    aim: paragraphs(await describeAim(runtime, plan, scratch), ...answers),
    others: bullets([...others.slice(0, MOST_OTHERS).map((other) => outline(other)), ...more]),
  };
}
