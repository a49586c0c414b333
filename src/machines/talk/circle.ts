import { digest } from '../../common/slug.js';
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
