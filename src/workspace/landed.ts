import { Git } from './git.js';
import { listEntries } from './trees.js';

/** Each file's blob in a commit, by its path. */
export async function blobsIn(root: string, commit: string): Promise<Map<string, string>> {
  return new Map((await listEntries(new Git(root), commit)).map(({ path, id }) => [path, id]));
}

/** The tasks whose commits are on the user's branch, each as `RUN TASK`. A squash that keeps the trailers counts. */
export async function tasksOnBranch(root: string): Promise<Set<string>> {
  const messages = await new Git(root).records([
    'log',
    '-z',
    '--no-show-signature',
    '--format=%B',
    '--grep=Troupe-Task: ',
    'HEAD',
    '--',
  ]);
  const trailers = /^\s*Troupe-Task: (.*)\n\s*Troupe-Owner: .*\n\s*Troupe-Run: (.*)$/gm;
  // An id that a forge would take for a reference was written with a break of no width.
  const found = messages.flatMap((text) => [...text.replaceAll('\u200b', '').matchAll(trailers)]);
  return new Set(found.map(([, task, run]) => `${run} ${task}`));
}
