// The commits that `apply` puts on the user's branch.

import { groupBy } from '../common/group-by.js';
import type { LineCommit, OwnWork } from './branch-line.js';
import { headOf, missingFrom, resultTrailer } from './own-work.js';
import { withChange } from './stand-in.js';
import { taskInMessage } from './task-trailer.js';
import { parentsOf } from './trees.js';
import type { Repository } from './workspace.js';

export interface AppliedCommit {
  commit: string;
  task: string;
  subject: string;
}

interface Step {
  tree: string;
  message: string;
}

/**
 * One commit for each task, in a line on `onto`; the last has the tree of the run's head, which must be up to date with
 * `onto`. They are the run's own commits where those are just that and need no signature, and otherwise new ones.
 */
export async function commitsToApply(repository: Repository, work: OwnWork, onto: string): Promise<AppliedCommit[]> {
  const head = headOf(work);
  const [missing, sign] = await Promise.all([missingFrom(repository, work, onto), repository.signsCommits()]);
  const tasks = [
    ...groupBy(missing, ({ id, message, pushed }) => (pushed ? id : (taskInMessage(message) ?? ''))).values(),
  ];
  const isLine = missing.every(({ previous }, index) => previous === (missing[index - 1]?.id ?? onto));
  if (!sign && isLine && missing.at(-1)?.id === head && tasks.length === missing.length)
    return missing.map(({ id, message }) => describe(id, message));

  const steps = await stepsTo(repository, head, onto, tasks);
  const made: AppliedCommit[] = [];
  for (const [index, { tree, message }] of steps.entries()) {
    const ofRun = message.includes('Troupe-Run: ') ? '' : `\nTroupe-Run: ${work.run}\n`;
    const marked = `${message}\n${ofRun}${resultTrailer(head, index, steps.length)}`;
    made.push(describe(await repository.commitForUser(tree, made.at(-1)?.commit ?? onto, marked, sign), message));
  }
  return made;
}

/** A file gets its final content from the last task that changed it. A task that is left with no change has no step. */
async function stepsTo(repository: Repository, head: string, onto: string, tasks: LineCommit[][]): Promise<Step[]> {
  // A name that is not UTF-8 cannot be handed back to git, so such a file is left to the merges.
  const changed = async (from: string, to: string): Promise<string[]> =>
    (await repository.changes(from, to)).map(({ path }) => path).filter((path) => !path.includes('\uFFFD'));
  const wanted = new Set(await changed(onto, head));
  const pathsOf: string[][] = [];
  for (const commits of tasks)
    pathsOf.push((await Promise.all(commits.map(({ id, previous }) => changed(previous, id)))).flat());
  const lastToChange = new Map(
    pathsOf.flatMap((paths, index) =>
      paths.flatMap((path) => [...parentsOf(path), path]).map((path) => [path, index] as const),
    ),
  );

  const steps: Step[] = [];
  const start = await repository.treeOf(onto);
  for (const [index, commits] of tasks.entries()) {
    const before = steps.at(-1)?.tree ?? start;
    const paths = pathsOf[index] ?? [];
    const final = paths.filter((path) => wanted.has(path) && lastToChange.get(path) === index);
    let tree = before;
    if (index === tasks.length - 1) tree = await repository.treeOf(head);
    else {
      if (final.length === 0 || final.length < paths.length) {
        for (const { id, previous } of commits) tree = await withChange(repository, tree, previous, id);
        const undoneLater = (await changed(before, tree)).filter((path) => !wanted.has(path));
        if (undoneLater.length > 0) tree = await repository.replacePaths(tree, before, undoneLater);
      }
      tree = await repository.replacePaths(tree, head, final);
    }
    if (tree !== before) steps.push({ tree, message: commits.at(-1)?.message ?? '' });
  }
  return steps;
}

function describe(commit: string, message: string): AppliedCommit {
  return { commit, task: taskInMessage(message) ?? '', subject: message.split('\n')[0] ?? '' };
}
