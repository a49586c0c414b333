// Globs as a contract spells them. Callers pass text in one Unicode form.
import picomatch from 'picomatch';

type Matcher = (path: string) => boolean;

const SPECIAL = /[*?[{]|[+@!]\(/;
const EXTGLOB = /[?*+@!]\(/;
// The `s` flag: a line break in a file's name must not hide it from a protected path.
const OPTIONS = { dot: true, nonegate: true, windows: false, flags: 's' };
const CACHED_MATCHERS = 20_000;
const matchers = new Map<string, Matcher>();

export function matchesGlob(glob: string, path: string): boolean {
  const folder = plainFolder(glob);
  if (folder !== undefined) return isUnder(folder, path);
  if (!isUnder(baseOf(glob), path)) return false;
  return isUnder(glob, path) || matcherOf(glob)(path) || (mayBeFolder(glob) && matcherOf(`${glob}/**`)(path));
}

/** False only when no path can match both. */
export function globsMeet(a: string, b: string): boolean {
  const [baseA, baseB] = [baseOf(a), baseOf(b)];
  return (isUnder(baseA, baseB) || isUnder(baseB, baseA)) && segmentsMeet(segmentsOf(a), segmentsOf(b));
}

/** The leading folders that hold no wildcard; empty for the repository's root. */
export function baseOf(glob: string): string {
  const special = glob.search(SPECIAL);
  return special < 0 ? glob.replace(/\/$/, '') : glob.slice(0, Math.max(0, glob.lastIndexOf('/', special)));
}

/** The folder, where the glob means all of one and nothing else. */
export function plainFolder(glob: string): string | undefined {
  const folder = glob.replace(/(^|\/)\*\*$|\/$/, '');
  return SPECIAL.test(folder) ? undefined : folder;
}

export function isUnder(folder: string, path: string): boolean {
  return folder === '' || path === folder || path.startsWith(`${folder}/`);
}

/** `src/*.ts` names files; a glob that ends in a name may name a folder. */
function mayBeFolder(glob: string): boolean {
  return !/[*?]/.test(glob.slice(glob.lastIndexOf('/') + 1));
}

function matcherOf(glob: string): Matcher {
  const cached = matchers.get(glob);
  if (cached) return cached;
  if (matchers.size >= CACHED_MATCHERS) matchers.clear();
  const tidy = glob.replace('//', '/');
  const pattern = EXTGLOB.test(tidy) ? tidy : tidy.replace(/[()|"+]/g, '\\$&');
  const match = picomatch([pattern, pattern.replace(/[[\]]/g, '\\$&')], OPTIONS);
  const matcher: Matcher = (path) => match(path);
  matchers.set(glob, matcher);
  return matcher;
}

/** From a segment that may reach across folders, the rest counts as `**`. */
function segmentsOf(glob: string): string[] {
  const segments = (EXTGLOB.test(glob) ? `${baseOf(glob)}/**` : glob).split('/').filter(Boolean);
  const open = segments.findIndex((part) => part !== '**' && /\*\*|\{[^}]*($|\{)|\[[^\]]*$/.test(part));
  if (open >= 0) return [...segments.slice(0, open), '**'];
  return mayBeFolder(glob) ? [...segments, '**'] : segments;
}

function segmentsMeet(a: string[], b: string[]): boolean {
  const tried = new Set<number>();
  const meetFrom = (i: number, j: number): boolean => {
    const place = i * (b.length + 1) + j;
    if (tried.has(place)) return false;
    tried.add(place);
    const [x, y] = [a[i], b[j]];
    if (x === '**' || y === '**') {
      return (x !== undefined && meetFrom(i + 1, j)) || (y !== undefined && meetFrom(i, j + 1));
    }
    if (x === undefined || y === undefined) return x === y;
    return namesMeet(x, y) && meetFrom(i + 1, j + 1);
  };
  return meetFrom(0, 0);
}

function namesMeet(a: string, b: string): boolean {
  if (a === b) return true;
  if (!SPECIAL.test(a)) return SPECIAL.test(b) && matcherOf(b)(a);
  if (!SPECIAL.test(b)) return matcherOf(a)(b);
  const [x, y] = [fixedEnds(a), fixedEnds(b)];
  return (
    (x.start.startsWith(y.start) || y.start.startsWith(x.start)) && (x.end.endsWith(y.end) || y.end.endsWith(x.end))
  );
}

function fixedEnds(name: string): { start: string; end: string } {
  const parts = name.split(/[*?[\]{}]/);
  return { start: parts[0] ?? '', end: parts.at(-1) ?? '' };
}
