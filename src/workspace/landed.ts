import { Git, operand } from './git.js';
import { listEntries } from './trees.js';

/** Each file's blob in a commit, by its path. */
export async function blobsIn(root: string, commit: string): Promise<Map<string, string>> {
  return new Map((await listEntries(new Git(root), commit)).map(({ path, id }) => [path, id]));
}

/** When a commit was made, in milliseconds. */
export async function timeOf(root: string, commit: string): Promise<number> {
  return (
    1000 * Number(await new Git(root).text(['log', '-1', '--no-show-signature', '--format=%ct', operand(commit), '--']))
  );
}

/** The tasks whose commits are under a commit, each as `RUN TASK`. A squash that keeps the trailers counts. */
export async function tasksOnBranch(root: string, commit: string): Promise<Set<string>> {
  const messages = await new Git(root).records([
    'log',
    '-z',
    '--no-show-signature',
    '--format=%B',
    '--grep=Troupe-Task: ',
    operand(commit),
    '--',
  ]);
  const trailers = /^\s*Troupe-Task: (.*)\n\s*Troupe-Owner: .*\n\s*Troupe-Run: (.*)$/gm;
  // An id that a forge would take for a reference was written with a break of no width.
  const found = messages.flatMap((text) => [...text.replaceAll('\u200b', '').matchAll(trailers)]);
  return new Set(found.map(([, task, run]) => `${run} ${task}`));
}
