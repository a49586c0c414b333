// How a key of a task or a setting has changed, for a person and for a worker.
import { isDeepStrictEqual } from 'node:util';
import { clip } from '../../common/caps.js';
import { isRecord } from '../../contract/source/source.js';

const SHOWN_LENGTH = 300;
const MOST_ITEMS = 8;

const NAMES: Record<string, string> = {
  depends_on: 'dependencies',
  lands_with: 'tasks that it lands with',
  verification: 'checks',
  run: 'command',
};

/** One sentence or more. The values are in the form in which people write them, and undefined where absent. */
export function describeChange(key: string, from: unknown, to: unknown): string[] {
  const name = NAMES[key] ?? spaced(key);
  if (Array.isArray(from) || Array.isArray(to)) return describeItems(name, itemsOf(from), itemsOf(to));
  if (isRecord(from) && isRecord(to))
    return differingKeys(from, to).flatMap((inner) => describeChange(`${name} ${inner}`, from[inner], to[inner]));
  const [was, now] = fromWhereTheyPart(inWords(from), inWords(to));
  if (from === undefined) return [`The ${name} is now ${now}.`];
  return [to === undefined ? `The ${name} is no longer ${was}.` : `The ${name} was ${was}, and is now ${now}.`];
}

export function differingKeys(a: Record<string, unknown>, b: Record<string, unknown>): string[] {
  return Object.keys({ ...a, ...b }).filter((key) => !isDeepStrictEqual(a[key], b[key]));
}

function describeItems(name: string, from: string[], to: string[]): string[] {
  const only = (items: string[], others: string[], verb: string): string[] => {
    const known = new Set(others);
    const found = items.filter((item) => !known.has(item));
    const shown = found.slice(0, MOST_ITEMS).map((item) => clip(item, SHOWN_LENGTH));
    const more = found.length > MOST_ITEMS ? [`${found.length - MOST_ITEMS} more`] : [];
    return [...shown, ...more].map((item) => `${verb} the ${name}: ${item}`);
  };
  const lines = [...only(from, to, 'Dropped from'), ...only(to, from, 'Added to')];
  return lines.length > 0 ? lines : [`The ${name} are in another order.`];
}

/** Each export of an output is an item of its own, so that a changed signature stands out. */
function itemsOf(list: unknown): string[] {
  return [list ?? []].flat().flatMap((item) => {
    if (!isRecord(item)) return String(item);
    const { file, exports, ...rest } = item;
    if (file === undefined) return inWords(item);
    const declared = [exports ?? []].flat().filter(isRecord);
    return [
      Object.keys(rest).length > 0 ? `${file} (${inWords(rest)})` : String(file),
      ...declared.map(({ name, signature }) => `${name} in ${file}${signature ? `, as \`${signature}\`` : ''}`),
    ];
  });
}

function inWords(value: unknown): string {
  if (Array.isArray(value)) return value.map(inWords).join(' and ');
  if (!isRecord(value)) return typeof value === 'string' ? `"${value.replace(/\s*\n\s*/g, ' ')}"` : String(value);
  return Object.entries(value)
    .map(([key, each]) => (each === true ? spaced(key) : `${spaced(key)} ${inWords(each)}`))
    .join(', ');
}

function spaced(key: string): string {
  return key.replace(/_|(?=[A-Z])/g, ' ').toLowerCase();
}

/** Long values are shown from a little before where they part. */
function fromWhereTheyPart(a: string, b: string): string[] {
  let same = 0;
  while (same < a.length && a[same] === b[same]) same++;
  const start = Math.max(a.length, b.length) > SHOWN_LENGTH ? Math.max(0, same - SHOWN_LENGTH / 5) : 0;
  return [a, b].map((text) => `${start > 0 ? '…' : ''}${clip(text.slice(start), SHOWN_LENGTH)}`);
}
