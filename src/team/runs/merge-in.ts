// Merges into a run whose branch is published: the new tip of its base, or what a person has pushed to it.
import { shortHash } from '../../common/caps.js';
import { TroupeError } from '../../common/errors.js';
import { parts } from '../../machines/plan.js';
import { lastUpdate, queueState, requireRecords } from '../../store/machine-state.js';
import { readOwnWork } from '../../workspace/branch-line.js';
import { wayIn } from '../../workspace/shared-merge.js';
import type { Hosting } from '../hosting.js';
import { deliverable } from './deliver.js';
import { currentView } from './drive.js';
import { refuseWhileAmended } from './goal.js';
import { goOn } from './steer.js';

/**
 * Without `since`, `commit` is the tip of the base. With it, a person has moved the branch from `since` to `commit`, and
 * `base` is that tip. Resolves once the run has taken it in, and does nothing if it has before. A run that an earlier merge failed takes
 * another, which may be the mend.
 */
export async function mergeIn(
  hosting: Hosting,
  run: string,
  revision: string,
  options: { since?: string; base?: string } = {},
): Promise<void> {
  const { runtime } = hosting;
  const view = await currentView(hosting, run);
  const [plan, repository] = await Promise.all([runtime.plans.get(view.plan), runtime.repository()]);
  const commit = await repository.resolve(revision);
  const since = options.since === undefined ? undefined : await repository.resolve(options.since);
  const base = since && options.base && (await repository.resolve(options.base));
  const isTaken = async (): Promise<boolean> => {
    const last = await lastUpdate(runtime, plan);
    return last?.commit === commit && last.shared !== undefined && last.shared.since === since;
  };
  const isAtWork = view.state === 'running' || view.state === 'waiting';
  if (isAtWork && (await isTaken())) {
    await goOn(hosting, view, [], { wait: false });
    return;
  }
  if (view.base && view.head) {
    // Throws where the two share no history.
    await repository.mergeBase(commit, view.head);
    const { head } = await queueState(runtime, plan);
    const work = await readOwnWork(repository, view.run, view.base, head);
    if ((await wayIn(repository, work, { commit, since })) === 'in') return;
  }

  await deliverable(hosting, { run });
  refuseWhileAmended(view);
  await requireRecords(runtime, plan);
  const letter = { type: 'run.update', commit, shared: { since, base } } as const;
  await goOn(hosting, view, [[parts.run(view.plan), letter]], { wait: false });
  if (!(await isTaken()))
    throw new TroupeError(
      'busy',
      `The run ${run} began other work, so ${shortHash(commit)} was not merged. Try again when it has ended.`,
    );
}
