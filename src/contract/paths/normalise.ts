import { TroupeError } from '../../common/errors.js';

export type NormalisedPath = { path: string } | { problem: string };

const LONGEST_PATH = 1024;

/** One exact file, relative to the repository's root. A problem reads on from the path: `"/etc/x" is absolute…`. */
export function normalisePath(text: string): NormalisedPath {
  const result = normaliseSegments(text);
  if ('problem' in result) return result;
  if (/[*?]|\{[^{}]*,[^{}]*\}/.test(result.path)) {
    return { problem: 'has a wildcard. Name one exact file, and put globs under `allowed_paths`' };
  }
  if (result.path === '' || /[\\/]\s*$/.test(text)) {
    return { problem: 'is a folder. Name one exact file, and put folders under `allowed_paths`' };
  }
  return result;
}

/** A file, a folder or a glob, relative to the repository's root. */
export function normaliseGlob(text: string): NormalisedPath {
  const result = normaliseSegments(text);
  if ('problem' in result) return result;
  if (result.path.startsWith('!')) return { problem: 'is negated. List what is off limits under `forbidden_paths`' };
  if (result.path === '') return { path: '**' };
  const namesFolders = /[\\/]\s*$/.test(text) && /[*?][^/]*$/.test(result.path) && !result.path.endsWith('**');
  return namesFolders ? { path: `${result.path}/**` } : result;
}

/** As `normaliseGlob`, for a glob that comes from no contract. */
export function requireGlob(text: string): string {
  const normal = normaliseGlob(text);
  if ('path' in normal) return normal.path;
  throw new TroupeError('bad-path', `The path ${JSON.stringify(text)} ${normal.problem}.`);
}

/** Equal for two normalised paths that some file system takes for one file. */
export function pathKey(path: string): string {
  return path.normalize('NFD').toLowerCase();
}

function normaliseSegments(text: string): NormalisedPath {
  const typed = text.trim().replaceAll('\\', '/');
  if (typed === '') return { problem: 'is empty. Name a path in the repository' };
  if (typed.length > LONGEST_PATH) return { problem: `is longer than ${LONGEST_PATH} characters. Shorten it` };
  if (/\p{Cc}/u.test(typed)) return { problem: 'holds a control character. Remove it, and write folders with `/`' };
  const segments: string[] = [];
  for (const segment of typed.split('/')) {
    if (segment === '..' && segments.pop() === undefined) {
      return { problem: 'leaves the repository. Name a path inside it' };
    }
    if (!['', '.', '..'].includes(segment)) segments.push(segment);
  }
  const path = segments.join('/');
  if (typed.startsWith('/') || /^(~|[a-z]:)(\/|$)/i.test(path)) {
    return { problem: "is absolute. Write it from the repository's root" };
  }
  if (segments.some((segment) => segment.toLowerCase() === '.git')) {
    return { problem: 'enters `.git`, which no task may touch. Name a path outside it' };
  }
  return { path };
}
