import { TroupeError } from '../../common/errors.js';

const LONGEST = 20_000;

/** Why the tasks of a plan that is replaced are cancelled. */
export const AMENDED = 'The run was amended.';

/** What a person typed for the planner. */
export function checkedWords(what: string, typed: string): string {
  if (typeof typed !== 'string') throw new TroupeError('bad-argument', `Give the ${what} as a string.`);
  const text = typed.trim();
  if (text === '') throw new TroupeError('usage', `The ${what} is empty. Say in a sentence what you want.`);
  if (text.length <= LONGEST) return text;
  const advice = 'Commit the long text as a file, and name that file instead.';
  throw new TroupeError(
    'too-large',
    `The ${what} has ${text.length} characters, and the limit is ${LONGEST}. ${advice}`,
  );
}
