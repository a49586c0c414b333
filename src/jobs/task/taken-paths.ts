// The peers' files that a worker changed because it read a person's words as allowing that.

import { groupBy } from '../../common/group-by.js';
import { bullets, code, paragraphs, quoted } from '../../contract/manifest/markup.js';
import { matchesAny } from '../../contract/paths/boundary.js';
import { holderOf } from '../../contract/paths/holders.js';
import { rulingOn } from '../../machines/assignment/loans.js';
import type { Work } from '../../machines/step.js';
import { taskState } from '../../store/machine-state.js';
import type { TaskStep } from './task-step.js';

/** For the reviewer, who is the only one to judge that reading. */
export async function describeTaken(step: TaskStep, { base, commit }: Pick<Work, 'base' | 'commit'>): Promise<string> {
  const { runtime, plan, order, task } = step;
  const leaves = order.leaves ? await runtime.plans.get(order.leaves) : undefined;
  const states = leaves ? await Promise.all(leaves.tasks.map((_, index) => taskState(runtime, leaves, index))) : [];
  const answers = [...states.flatMap((leaf) => leaf?.answers ?? []), ...order.answers];
  if (answers.length === 0) return '';
  const changed = (await (await runtime.repository()).changes(base, commit)).map(({ path }) => path);
  const taken = order.paths.flatMap((gained) => {
    const from = holderOf(plan.settings.members, gained) ?? task.owner;
    const ruling = rulingOn(answers, { path: gained, from, to: task.owner }, false);
    if (!ruling || ruling.is === 'lent') return [];
    return changed.filter((path) => matchesAny([gained], path)).map((path) => ({ path, words: ruling.words }));
  });
  return paragraphs(
    ...[...groupBy(taken, ({ words }) => words)].map(([words, files]) =>
      paragraphs(
        'The person said:',
        quoted(words),
        'The worker changed:',
        bullets(files.map(({ path }) => code(path))),
      ),
    ),
  );
}
