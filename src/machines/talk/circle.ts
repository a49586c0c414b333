import { z } from 'zod';
import { digest } from '../../common/slug.js';
import { type Letter, MOST_MARKS, viaSchema } from './letter.js';
import type { OpenQuestion } from './questions.js';

/** The names on a way that leads from `start` back to it, by who waits for whom. Undefined if there is none. */
export function circleThrough(start: string, waits: ReadonlyMap<string, readonly string[]>): string[] | undefined {
  const ways = new Map([[start, [start]]]);
  for (const [name, way] of ways) {
    for (const next of waits.get(name) ?? []) {
      if (next === start) return way;
      if (!ways.has(next)) ways.set(next, [...way, next]);
    }
  }
  return undefined;
}

/** Named for its members, so that the same circle is not put to a person twice at once. */
export function questionOn(circle: string[]): OpenQuestion {
  const text = `Members would have waited in a circle: ${describeCircle(circle)}. ${circle[0]} went on without an answer. Who should decide?`;
  return { id: digest(`circle ${JSON.stringify(circle.toSorted())}`, 6), asker: 'leader', text, parties: circle };
}

export function describeCircle([first, ...others]: readonly string[]): string {
  return `${first} waits for ${[...others, first].join(', who waits for ')}`;
}

type InHand = Pick<Letter, 'thread' | 'via'>;

/** Under this key an A2A message's metadata has what lets a circle through several teams be seen, or else be capped. */
export const CHAIN_KEY = 'troupe';
export const chainSchema = z.object({ hops: z.int().min(0).optional(), via: viaSchema });

/** The `via` of a question that a member asks while it has this letter in hand. */
export function chainFrom(member: string, letter: InHand): string[] {
  return [...(letter.via ?? []), markOf(member, letter)].slice(-MOST_MARKS);
}

/** Whether the member, in dealing with the letter in hand, is what led to this question. */
export function closesCircle(member: string, inHand: InHand | undefined, { via = [] }: InHand): boolean {
  return inHand !== undefined && via.includes(markOf(member, inHand));
}

function markOf(member: string, { thread }: InHand): string {
  return digest(`${member} ${thread}`);
}
