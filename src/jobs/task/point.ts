// What a task is for, as its worker and its reviewer are told.

import { bullets } from '../../contract/manifest/markup.js';
import { describeAim } from '../shared/aim.js';
import { outline } from '../shared/run-tasks.js';
import type { TaskStep } from './task-step.js';

const MOST_OTHERS = 12;

/** The person's words, and the tasks that do the rest of what they asked for. */
export async function pointOf(
  { runtime, plan, task }: TaskStep,
  scratch: string,
): Promise<{ aim: string; others: string }> {
  const { mission } = plan.stored;
  const outer = mission ? (await runtime.plans.get(mission.plan)).tasks : [];
  const others = [...plan.tasks, ...outer].filter((other) => other !== task);
  const more = others.length > MOST_OTHERS ? [`And ${others.length - MOST_OTHERS} more.`] : [];
  return {
    aim: await describeAim(runtime, plan, scratch),
    others: bullets([...others.slice(0, MOST_OTHERS).map((other) => outline(other)), ...more]),
  };
}
