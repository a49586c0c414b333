// Which tasks can be steered, with how much, and how what came of it is put.

import { TroupeError } from '../../common/errors.js';
import type { Task } from '../../contract/model.js';
import type { Fate, TaskState } from '../events.js';
import type { Steer } from '../step.js';

/** It ends the request for approval of a task that no words can send back to work. */
export const FINAL_REJECTION = 'Nothing can redo it, so any rejection fails it.';

/** All of a task's steers go into each of its prompts. */
const MOST = { steers: 50, characters: 40_000 };

/** Throws unless a task that has had `earlier` can take these words as well. */
export function checkedSteer(typed: string, earlier: readonly Steer[]): string {
  if (typeof typed !== 'string') throw new TroupeError('bad-argument', 'Give the words for the task as a string.');
  const text = typed.trim();
  if (text === '') throw new TroupeError('usage', 'The words for the task are empty. Say in a sentence what you want.');
  const excess = whyTooMuch(earlier, text);
  if (excess) throw new TroupeError('too-large', excess);
  return text;
}

export function whyTooMuch(earlier: readonly Steer[], text: string): string | undefined {
  const characters = earlier.reduce((sum, steer) => sum + steer.text.length, text.length);
  if (earlier.length < MOST.steers && characters <= MOST.characters) return undefined;
  const limit = `A task takes ${MOST.steers} steers, of ${MOST.characters} characters together`;
  return `${limit}, and with this it would have ${earlier.length + 1}, of ${characters}. Say less, or rewrite the task with \`troupe amend\`.`;
}

/** Undefined for a task whose worker can read. */
export function whyDeaf({ id, worker, sideEffect }: Task): string | undefined {
  const advice = 'Change it with `troupe amend`, or stop it with `troupe cancel`.';
  if (sideEffect) return `The task ${id} is a side effect, which is never started again unasked. ${advice}`;
  if (worker.type === 'agent') return undefined;
  return `The task ${id} is done by a ${worker.type}, which reads no words. ${advice}`;
}

export function tooLate(id: string, state: TaskState): string {
  if (state === 'accepted')
    return `It is too late: the task ${id} has ended, and was accepted. Change its result with \`troupe amend TEXT\`.`;
  return `The task ${id} has ended (${state}). Take it up again with \`troupe retry\` and steer it then, or change it with \`troupe amend TEXT\`.`;
}

const FATES: Record<Fate, string> = {
  kept: 'has it for its next start.',
  sent: 'has it, and its worker is told as soon as it can be.',
  live: 'was told at work.',
  restarted: 'was started again from its files, with these words.',
  rework: 'goes back to work with it, at no attempt.',
  leaves: 'has passed it on to its leaves.',
  recalled: 'is called back from the merge queue, unless it has just landed.',
  late: 'had ended.',
  refused: 'did not take it.',
};

export function describeFate(task: string, fate: Fate): string {
  return `${task} ${FATES[fate]}`;
}
