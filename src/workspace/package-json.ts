import { isDeepStrictEqual } from 'node:util';
import { isRecord } from '../contract/source/source.js';

type JsonObject = Record<string, unknown>;

export const DEPENDENCY_LISTS = ['dependencies', 'devDependencies', 'optionalDependencies', 'peerDependencies'];
const CONFLICT = Symbol('conflict');

/** Whether two versions of a `package.json` agree on all but their dependency lists. False if one is absent or broken. */
export function onlyDependenciesDiffer(before: Buffer | undefined, after: Buffer | undefined): boolean {
  const [old, current] = [parsePackageJson(before), parsePackageJson(after)];
  return old !== undefined && current !== undefined && withoutDependencies(old) === withoutDependencies(current);
}

/** The three-way merge by entries, laid out like `ours`. Undefined if both sides changed one entry differently. */
export function mergePackageJson(base: Buffer, ours: Buffer, theirs: Buffer): string | undefined {
  const [original, left, right] = [base, ours, theirs].map(parsePackageJson);
  if (!original || !left || !right) return undefined;
  const merged = mergeValues(original, left, right);
  if (!isRecord(merged)) return undefined;
  for (const name of DEPENDENCY_LISTS) {
    const list = merged[name];
    if (isRecord(list) && !isDeepStrictEqual(list, left[name])) merged[name] = sorted(list);
  }
  const layout = ours.toString();
  const text = JSON.stringify(merged, null, /^[ \t]+(?=")/m.exec(layout)?.[0]) + (layout.endsWith('\n') ? '\n' : '');
  return layout.includes('\r\n') ? text.replaceAll('\n', '\r\n') : text;
}

export function parsePackageJson(bytes: Buffer | undefined): JsonObject | undefined {
  try {
    const value: unknown = JSON.parse(new TextDecoder().decode(bytes));
    return isRecord(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

/** Only the top level is sorted: deeper down, as in `exports`, order has meaning. */
function withoutDependencies(manifest: JsonObject): string {
  return JSON.stringify(Object.entries(sorted(manifest)).filter(([key]) => !DEPENDENCY_LISTS.includes(key)));
}

function mergeValues(base: unknown, ours: unknown, theirs: unknown): unknown {
  if (JSON.stringify(base) === JSON.stringify(theirs) || isDeepStrictEqual(ours, theirs)) return ours;
  if (JSON.stringify(base) === JSON.stringify(ours)) return theirs;
  // A package manager drops a list with its last entry, so an absent list counts as an empty one.
  const sides = [base, ours, theirs].map((side) => (side === undefined ? {} : side));
  if (!sides.every(isRecord)) return CONFLICT;
  const [original, left, right] = sides.map((side) => new Map(Object.entries(side)));
  const entries = Object.keys({ ...sides[1], ...sides[2] })
    .map((key) => [key, mergeValues(original?.get(key), left?.get(key), right?.get(key))] as const)
    .filter(([, value]) => value !== undefined);
  return entries.some(([, value]) => value === CONFLICT) ? CONFLICT : Object.fromEntries(entries);
}

function sorted(object: JsonObject): JsonObject {
  return Object.fromEntries(Object.entries(object).sort(([a], [b]) => a.localeCompare(b, 'en')));
}
