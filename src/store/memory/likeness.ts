// Whether two notes say the same or the opposite, as far as their words show. No model is asked.

import { termsOf } from './terms.js';

const NEGATION = /\b(?:no|not|never|none|nor|cannot|without)\b|n['’]t\b/giu;
/** Words that only give emphasis, or carry a negation. */
const FILLER = new Set(['alway', 'must', 'should', 'ca', 'wo']);
/** How much of the longer note's words a repeat has. */
const REPEAT_SHARE = 0.75;
const LEAST_SHARED_WORDS = 3;
const MOST_DIFFERING_WORDS = 2;

/** Whether `text` says all that `other` does, and little more. One more number or path makes another fact. */
export function covers(text: string, other: string): boolean {
  return (
    isDenial(text) === isDenial(other) && isWithin(gistOf(other), gistOf(text)) && figuresIn(text) === figuresIn(other)
  );
}

/** Whether `text` has most of the words of `other`, in any order. That is enough only for two that one worker wrote together. */
export function echoes(text: string, other: string): boolean {
  const [has, wanted] = [new Set(gistOf(text)), [...new Set(gistOf(other))]];
  return wanted.length > 1 && wanted.filter((term) => has.has(term)).length >= REPEAT_SHARE * wanted.length;
}

export function contradict(a: string, b: string): boolean {
  if (isDenial(a) !== isDenial(b)) return isWithin(gistOf(a), gistOf(b)) || isWithin(gistOf(b), gistOf(a));
  return isDenial(a) ? isSwapped(wordsOf(a), wordsOf(b)) : endsOtherwise(wordsOf(a), wordsOf(b));
}

/** As "Use tabs, not spaces" and "Use spaces, not tabs". */
function isSwapped(a: readonly string[], b: readonly string[]): boolean {
  const denied = (words: readonly string[]): string | undefined => words[words.indexOf('not') + 1];
  return a.includes('not') && denied(a) !== denied(b) && a.toSorted().join(' ') === b.toSorted().join(' ');
}

function gistOf(text: string): string[] {
  return termsOf(text.replace(NEGATION, ' ')).filter((term) => !FILLER.has(term));
}

function isDenial(text: string): boolean {
  return (text.match(NEGATION) ?? []).length % 2 === 1;
}

/** Whether `long` has all the words of `short`, in their order, and few more. */
function isWithin(short: readonly string[], long: readonly string[]): boolean {
  let found = 0;
  for (const term of long) if (term === short[found]) found++;
  return short.length > 1 && found === short.length && short.length >= REPEAT_SHARE * long.length;
}

function figuresIn(text: string): string {
  return wordsOf(text)
    .filter((word) => /[\d./<>=!+-]/.test(word))
    .join(' ');
}

/** The same subject with another value, as in "Amounts are in cents" and "Amounts are in euros". */
function endsOtherwise(a: readonly string[], b: readonly string[]): boolean {
  const shared = a.findIndex((word, at) => word !== b[at]);
  const rests = [a.length - shared, b.length - shared];
  return shared >= LEAST_SHARED_WORDS && rests.every((rest) => rest > 0 && rest <= MOST_DIFFERING_WORDS);
}

function wordsOf(text: string): string[] {
  return text
    .toLowerCase()
    .split(/\s+/)
    .map((word) => word.replace(/^[`"'(]+|[`"'),.;:!]+$/g, ''))
    .filter(Boolean);
}
