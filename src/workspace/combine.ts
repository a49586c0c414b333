import { posix } from 'node:path';
import { type Git, operand } from './git.js';
import { mergePackageJson } from './package-json.js';
import { editTree, type TreeEntry } from './trees.js';
import type { Combined } from './workspace.js';

export async function combine(git: Git, ours: string, theirs: string): Promise<Combined> {
  const result = await git.attempt(
    ['merge-tree', '--write-tree', '-z', '--no-messages', operand(ours), operand(theirs)],
    {
      // A guess that a new file should follow its renamed folder could move it out of its task's boundary.
      config: ['merge.directoryRenames=false'],
    },
  );
  const [tree, ...records] = result.stdout.toString().split('\0').filter(Boolean);
  if (!tree || (!result.ok && result.exitCode !== 1)) throw git.failure('merge-tree', result);

  const settled: TreeEntry[] = [];
  const conflicts: string[] = [];
  for (const [path, stages] of stagesByPath(records)) {
    const entry = posix.basename(path) === 'package.json' ? await mergeManifest(git, stages) : undefined;
    if (entry) settled.push(entry);
    else conflicts.push(path);
    // Where a file meets a folder, git moves the file to `PATH~SIDE`, and names only that.
    const side = [ours, theirs].find((name) => path.endsWith(`~${name}`));
    if (side) conflicts.push(path.slice(0, -side.length - 1));
  }
  return { tree: settled.length > 0 ? await editTree(git, tree, settled) : tree, conflicts };
}

/** Each conflicted path's versions, in git's order: base, ours, theirs. */
function stagesByPath(records: string[]): Map<string, TreeEntry[]> {
  const stages = new Map<string, TreeEntry[]>();
  for (const record of records) {
    const [mode = '', id = ''] = record.split(' ');
    const path = record.slice(record.indexOf('\t') + 1);
    stages.set(path, [...(stages.get(path) ?? []), { mode, id, path }]);
  }
  return stages;
}

async function mergeManifest(git: Git, stages: TreeEntry[]): Promise<TreeEntry | undefined> {
  const [first] = stages;
  if (!first || stages.some(({ mode }) => mode !== first.mode)) return undefined;
  const [base, ours, theirs] = await Promise.all(stages.map(({ id }) => git.bytes(['cat-file', 'blob', id])));
  const input = base && ours && theirs && mergePackageJson(base, ours, theirs);
  return input ? { ...first, id: await git.text(['hash-object', '-w', '--stdin'], { input }) } : undefined;
}
