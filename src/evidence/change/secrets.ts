import { createHash } from 'node:crypto';
import { clip } from '../../common/caps.js';
import { SUBMODULE_MODE } from '../../workspace/trees.js';
import type { PathChange, Repository } from '../../workspace/workspace.js';
import type { Evidence } from '../evidence.js';
import { type Blob, countLines, listBlobs, scanBlobs, type Window } from './blobs.js';
import { isPlaceholder, matchSecrets } from './secret-patterns.js';
import { lintWords } from './secretlint.js';

const MAX_ITEMS = 20;
/** Of secrets, and of words that may be one, held in memory. */
const MAX_KEPT = 50_000;
const WORD = /(?<![\w.-])[\w-][\w.-]{22,300}[\w-](?![\w-])/g;
/** A prefix, a separator, and then something random. */
const TOKEN_LIKE = /[_.-](?=[A-Za-z\d]{16})[A-Za-z]*\d|^dapi/;

interface Place {
  path: string;
  line: number;
}
type Secret = Place & { rule: string; digest: string };

/** Secrets in the changed files that none of them held before, so one that only moves does not count. */
export async function addedSecrets(
  repository: Repository,
  base: string,
  changes: readonly PathChange[],
  tree: string,
): Promise<Evidence[]> {
  const written = changes.flatMap(({ path, newMode: mode, newId: id }) =>
    mode && mode !== SUBMODULE_MODE ? { path, mode, id } : [],
  );
  const after = await findSecrets(repository, written);
  if (after.length === 0) return [];
  const paths = new Set(changes.map(({ path }) => path));
  const before = await listBlobs(repository, base, ({ path }) => paths.has(path));
  const old = new Set((await findSecrets(repository, before)).map(({ digest }) => digest));
  const added = after.filter(({ digest }) => !old.has(digest));
  return added.slice(0, MAX_ITEMS).map(({ path, line, rule }, index) => {
    const more =
      index === MAX_ITEMS - 1 && added.length > MAX_ITEMS ? `, and ${added.length - MAX_ITEMS} more follow` : '';
    const problem = `${clip(path)}:${line} adds a secret (${rule})${more}: read it from the environment instead.`;
    return { kind: 'secret', path, line, rule, tree, passed: false, problem };
  });
}

async function findSecrets(repository: Repository, blobs: readonly Blob[]): Promise<Secret[]> {
  const secrets: Secret[] = [];
  const words = new Map<string, Place>();
  await scanBlobs(repository, blobs, (window) => {
    const placeOf = placesIn(window);
    for (const { rule, index, value } of matchSecrets(window.text)) {
      const place = secrets.length < MAX_KEPT && placeOf(index);
      if (place) secrets.push({ ...place, rule, digest: digestOf(value) });
    }
    for (const { 0: word, index } of window.text.matchAll(WORD)) {
      const place = words.size < MAX_KEPT && TOKEN_LIKE.test(word) && !words.has(word) && placeOf(index);
      // Copied, because a slice of a string keeps the whole window alive.
      if (place && !isPlaceholder(word)) words.set(Buffer.from(word).toString(), place);
    }
  });
  for (const [word, rule] of await lintWords([...words.keys()].filter((each) => matchSecrets(each).next().done))) {
    const place = words.get(word);
    if (place) secrets.push({ ...place, rule, digest: digestOf(word) });
  }
  return secrets;
}

/** Counts lines on from the last place asked for. Gives none for what belongs to another window. */
function placesIn(window: Window): (index: number) => Place | undefined {
  let last = { index: 0, line: window.line };
  return (index) => {
    if (index < window.from || index >= window.to) return undefined;
    const start = index >= last.index ? last : { index: 0, line: window.line };
    last = { index, line: start.line + countLines(window.text.slice(start.index, index)) };
    return { path: window.path, line: last.line };
  };
}

function digestOf(value: string): string {
  return createHash('sha256').update(value).digest('base64');
}
