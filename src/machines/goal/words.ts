import { clip, LONGEST } from '../../common/caps.js';
import { TroupeError } from '../../common/errors.js';

/** These travel in mail and events. */
const LONGEST_WORDS = 20_000;
/** A goal is stored with its plan, and only its start travels. */
export const LONGEST_GOAL = 1_000_000;

/** Why the tasks of a plan that is replaced are cancelled. */
export const AMENDED = 'The run was amended.';

/** What a person typed for the planner. */
export function checkedWords(what: string, typed: string, longest = LONGEST_WORDS): string {
  if (typeof typed !== 'string') throw new TroupeError('bad-argument', `Give the ${what} as a string.`);
  const text = typed.trim();
  if (text === '') throw new TroupeError('usage', `The ${what} is empty. Say in a sentence what you want.`);
  if (text.length <= longest) return text;
  const advice =
    'Say it in short, and give the long text as a file: commit it, or use --attach with a goal or `amend`.';
  throw new TroupeError(
    'too-large',
    `The ${what} has ${text.length} characters, and the limit is ${longest}. ${advice}`,
  );
}

/** A goal as events and reports have it. */
export function startOfGoal(text: string): string {
  return text.length > LONGEST_WORDS ? clip(text, LONGEST.sentence) : text;
}
