import leven from 'leven';

// Edit distance is quadratic, and a slip shows within the start of a name.
const COMPARED_LENGTH = 64;

/** The known names that `typed` could be a slip for, closest first. */
function nearest(typed: string, known: Iterable<string>, most = 3): string[] {
  const comparable = (name: string): string => name.slice(0, COMPARED_LENGTH).toLowerCase();
  const wanted = comparable(typed);
  const tolerance = Math.max(2, Math.floor(wanted.length / 2));
  return [...known]
    .map((name) => ({ name, distance: leven(wanted, comparable(name), { maxDistance: tolerance + 1 }) }))
    .filter(({ distance }) => distance <= tolerance)
    .sort((a, b) => a.distance - b.distance)
    .slice(0, most)
    .map(({ name }) => name);
}

/** A sentence to append to an error, with its leading space; empty when nothing is near. */
export function didYouMean(typed: string, known: Iterable<string>, most = 3): string {
  const names = nearest(typed, known, most).map((name) => JSON.stringify(name));
  return names.length > 0 ? ` Did you mean ${names.join(' or ')}?` : '';
}
