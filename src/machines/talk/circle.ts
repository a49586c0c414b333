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

export function describeCircle([first, ...others]: readonly string[]): string {
  return `${first} waits for ${[...others, first].join(', who waits for ')}`;
}
