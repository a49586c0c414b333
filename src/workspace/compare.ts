// Compares trees and files for a reader. Git's settings for showing a diff have no part in it.
import { decodeExactly } from '../common/exact-text.js';
import { Recent } from '../common/recent.js';
import { type Git, operand } from './git.js';
import { AS_GIT_HAS_IT, modeOrNull, RENAMES } from './trees.js';
import type { Blobs, Combined, FileChange, Repository, Span } from './workspace.js';

// A worker's change is asked for every few seconds, and each answer would leave objects behind.
const reverts = new Recent<Combined>(50);

export async function compare(git: Git, { from, to }: Span): Promise<FileChange[]> {
  const options = ['-r', '-z', ...RENAMES, '--raw', '--numstat', '--ignore-submodules=none'];
  const output = await git.bytes(['diff-tree', ...options, operand(from), operand(to), '--'], {
    config: AS_GIT_HAS_IT,
  });
  const records = output.toString('latin1').split('\0');
  let at = 0;
  const next = (): string => decodeExactly(Buffer.from(records[at++] ?? '', 'latin1'));
  const files: Omit<FileChange, 'lines'>[] = [];
  while (records[at]?.startsWith(':')) {
    const [oldMode = '', newMode = '', oldId, newId, status] = next().slice(1).split(' ');
    const modes = { oldMode: modeOrNull(oldMode), newMode: modeOrNull(newMode) };
    const oldPath = status?.startsWith('R') ? next() : undefined;
    const ids = { oldId: modes.oldMode ? oldId : undefined, newId: modes.newMode ? newId : undefined };
    files.push({ path: next(), oldPath, ...modes, ...ids });
  }
  // The counts follow, in the same order.
  return files.map((file) => {
    const [added, deleted] = next().split('\t');
    if (file.oldPath !== undefined) at += 2;
    return { ...file, lines: added === '-' ? null : { added: Number(added), deleted: Number(deleted) } };
  });
}

export async function pathsOf(git: Git, commits: readonly string[]): Promise<Map<string, string[]>> {
  const options = ['--stdin', '-r', '-z', '--no-renames', '--ignore-submodules=none', '--diff-merges=first-parent'];
  const input = commits.map((commit) => `${operand(commit)}\n`).join('');
  const records = await git.records(['diff-tree', ...options], { input });
  const changed = new Map<string, string[]>();
  let paths: string[] = [];
  for (let at = 0; at < records.length; at++) {
    const record = records[at] ?? '';
    if (record.startsWith(':')) paths.push(records[++at] ?? '');
    else {
      paths = [];
      changed.set(record, paths);
    }
  }
  return changed;
}

/** Undefined if it is longer than `maxBytes`. */
export function readObject(git: Git, id: string, maxBytes: number): Promise<Buffer | undefined> {
  return upTo(git, ['cat-file', 'blob', operand(id)], maxBytes);
}

export function diffObjects(
  git: Git,
  { oldId, newId }: Required<Blobs>,
  maxBytes: number,
): Promise<Buffer | undefined> {
  // Only `git diff` takes two files by their ids, and it heeds all that the user has set.
  const plain = ['--no-ext-diff', '--no-textconv', '--no-color', '--no-relative', '--text', '-O/dev/null'];
  const shape = ['--diff-algorithm=myers', '-U3', '--inter-hunk-context=0'];
  return upTo(git, ['diff', ...plain, ...shape, operand(oldId), operand(newId), '--'], maxBytes);
}

/**
 * Changes that were made one after another, as one, without what others did in between. Where others have since
 * changed the same lines that cannot be, and those files' earlier change stays a span of its own.
 */
export async function joinSpans(repository: Repository, spans: readonly Span[]): Promise<Span[]> {
  const joined: Span[] = [];
  for (const next of spans) {
    const last = joined.pop();
    if (!last || last.to === next.from) {
      joined.push({ from: (last ?? next).from, to: next.to });
      continue;
    }
    const { tree, conflicts } = await takenBack(repository, last, next.from);
    const isClean = conflicts.length === 0;
    if (!isClean) joined.push({ from: await repository.replacePaths(last.to, last.from, conflicts), to: last.to });
    joined.push({ from: isClean ? tree : await repository.replacePaths(tree, next.from, conflicts), to: next.to });
  }
  return joined;
}

function takenBack(repository: Repository, { from, to }: Span, later: string): Promise<Combined> {
  const standIn = async (treeish: string, parents: string[]): Promise<string> =>
    repository.commit(await repository.treeOf(treeish), parents, 'Stand-in for a merge');
  return reverts.get([repository.root, from, to, later].join(' '), async () => {
    const base = await standIn(to, []);
    return repository.combine(await standIn(later, [base]), await standIn(from, [base]));
  });
}

async function upTo(git: Git, args: string[], maxBytes: number): Promise<Buffer | undefined> {
  const chunks: Buffer[] = [];
  let size = 0;
  await git.bytes(args, {
    config: AS_GIT_HAS_IT,
    onData(chunk) {
      chunks.push(chunk);
      size += chunk.length;
      return size <= maxBytes;
    },
  });
  return size <= maxBytes ? Buffer.concat(chunks) : undefined;
}
