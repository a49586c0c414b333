import { createHash } from 'node:crypto';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, posix } from 'node:path';
import { Recent } from '../common/recent.js';
import { type Git, OWN_INDEX, operand } from './git.js';
import type { PathChange } from './workspace.js';

export interface TreeEntry {
  mode: string;
  id: string;
  path: string;
}

export const SUBMODULE_MODE = '160000';
const ABSENT_MODE = '000000';

/** Git's defaults, for those settings of the user's that even its plumbing heeds in a diff. */
export const AS_GIT_HAS_IT = [
  'core.attributesFile=/dev/null',
  'core.bigFileThreshold=512m',
  'core.quotePath=false',
  'diff.indentHeuristic=true',
  'diff.suppressBlankEmpty=false',
];
export const RENAMES = ['-M', '-l1000'];

// Tasks that start together start from one commit, and an id means the same in every repository.
const listings = new Recent<readonly TreeEntry[]>(2);

/** Unlike a ref, an id always names the same content. */
export function isObjectId(revision: string): boolean {
  return /^([0-9a-f]{40}|[0-9a-f]{64})$/.test(revision);
}

export async function listEntries(git: Git, treeish: string): Promise<TreeEntry[]> {
  const list = (): Promise<TreeEntry[]> => readEntries(git, treeish);
  return [...(await (isObjectId(treeish) ? listings.get(treeish, list) : list()))];
}

export async function readBlob(git: Git, treeish: string, path: string): Promise<Buffer | undefined> {
  const chunks: Buffer[] = [];
  return (await streamBlob(git, treeish, path, (chunk) => chunks.push(chunk))) ? Buffer.concat(chunks) : undefined;
}

export async function hashBlob(git: Git, treeish: string, path: string): Promise<string | undefined> {
  const hash = createHash('sha256');
  return (await streamBlob(git, treeish, path, (chunk) => hash.update(chunk))) ? hash.digest('hex') : undefined;
}

export async function listChanges(git: Git, from: string, to: string): Promise<PathChange[]> {
  const options = ['-r', '-z', '--no-renames', '--ignore-submodules=none'];
  const records = await git.records(['diff-tree', ...options, operand(from), operand(to), '--']);
  const changes: PathChange[] = [];
  for (let at = 0; at < records.length; at += 2) {
    const [summary = '', path = ''] = records.slice(at, at + 2);
    const [oldMode = '', newMode = '', , newId = ''] = summary.slice(1).split(' ');
    changes.push({ path, oldMode: modeOrNull(oldMode), newMode: modeOrNull(newMode), newId });
  }
  return changes;
}

export async function unifiedDiff(git: Git, from: string, to: string, maxBytes: number): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  await git.bytes(['diff-tree', '-p', ...RENAMES, '--ignore-submodules=none', operand(from), operand(to), '--'], {
    config: AS_GIT_HAS_IT,
    onData(chunk) {
      chunks.push(chunk);
      size += chunk.length;
      return size <= maxBytes;
    },
  });
  const diff = Buffer.concat(chunks);
  if (size <= maxBytes) return diff.toString();
  // Decoding as a stream drops a letter that the cut went through.
  const start = new TextDecoder().decode(diff.subarray(0, maxBytes), { stream: true });
  return `${start}\n[The diff is cut here, at ${maxBytes} bytes.]\n`;
}

export async function replacePaths(
  git: Git,
  treeish: string,
  source: string,
  paths: readonly string[],
): Promise<string> {
  const [current, wanted] = await Promise.all([listEntries(git, treeish), listEntries(git, source)]);
  const chosen = new Set(paths);
  const isChosen = (entry: TreeEntry): boolean => isWithin(entry.path, chosen);
  const removals = current.filter(isChosen).map((entry) => ({ ...entry, mode: ABSENT_MODE }));
  return editTree(git, treeish, [...removals, ...wanted.filter(isChosen)]);
}

/** The tree of `treeish` with `entries` put in. */
export async function editTree(git: Git, treeish: string, entries: readonly TreeEntry[]): Promise<string> {
  const dir = await mkdtemp(join(tmpdir(), 'troupe-index-'));
  const options = { env: { GIT_INDEX_FILE: join(dir, 'index') }, config: OWN_INDEX };
  try {
    await git.bytes(['read-tree', operand(treeish)], options);
    const input = entries.map(({ mode, id, path }) => `${mode} ${id}\t${path}\0`).join('');
    await git.bytes(['update-index', '-z', '--index-info'], { ...options, input });
    return await git.text(['write-tree'], options);
  } finally {
    await rm(dir, { recursive: true, force: true });
  }
}

/** Whether `path`, or a folder above it, is one of `paths`. */
export function isWithin(path: string, paths: ReadonlySet<string>): boolean {
  return paths.has(path) || parentsOf(path).some((parent) => paths.has(parent));
}

/** For `a/b/c`: `a` and `a/b`. */
export function parentsOf(path: string): string[] {
  const parents: string[] = [];
  for (let at = path.indexOf('/'); at !== -1; at = path.indexOf('/', at + 1)) parents.push(path.slice(0, at));
  return parents;
}

async function readEntries(git: Git, treeish: string): Promise<TreeEntry[]> {
  const records = await git.records(['ls-tree', '-r', '-z', '--full-tree', operand(treeish)]);
  return records.map((record) => {
    const tab = record.indexOf('\t');
    return {
      mode: record.slice(0, 6),
      id: record.slice(record.lastIndexOf(' ', tab) + 1, tab),
      path: record.slice(tab + 1),
    };
  });
}

async function streamBlob(git: Git, treeish: string, path: string, take: (chunk: Buffer) => void): Promise<boolean> {
  if (path.includes('\0')) return false;
  const normal = posix.normalize(path);
  const result = await git.attempt(['cat-file', 'blob', `${operand(treeish)}:${normal}`], {
    onData(chunk) {
      take(chunk);
      return true;
    },
  });
  if (result.ok) return true;
  // An absent file must not be confused with a bad tree or a damaged object.
  const entries = await listEntries(git, treeish);
  if (entries.some((entry) => entry.path === normal && entry.mode !== SUBMODULE_MODE))
    throw git.failure('cat-file', result);
  return false;
}

export function modeOrNull(mode: string): string | null {
  return mode === ABSENT_MODE ? null : mode;
}
