import { nameSome } from '../../common/caps.js';
import { printableLine } from '../../common/printable.js';
import { matchesAny } from '../../contract/paths/boundary.js';
import { loansAmong } from '../../contract/paths/loans.js';
import type { Plan } from '../../machines/plan.js';
import { queueState } from '../../store/machine-state.js';
import type { Runtime } from '../shared/runtime.js';

/** Notes for each member what its peers' tasks are landing in its paths. That wakes nobody. */
export async function tellLenders(runtime: Runtime, plan: Plan): Promise<void> {
  const { members } = plan.settings;
  // A mission's leaves land as the mission's commit.
  if (plan.stored.mission || members.every(({ paths }) => paths.length === 0)) return;
  const repository = await runtime.repository();
  for (const { index, commit } of (await queueState(runtime, plan)).landing?.landed ?? []) {
    if (!commit) continue;
    const { id, owner } = plan.task(index);
    const changed = (await repository.changes(`${commit}^`, commit)).map(({ path }) => path);
    const gained = (await runtime.roster.get(owner))?.gained ?? [];
    const borrowed = changed.filter((path) => !matchesAny(gained, path));
    for (const { from, paths } of loansAmong(borrowed, owner, members)) {
      const text = `${owner} borrowed ${nameSome(paths)} for its task ${id}, and changed ${paths.length > 1 ? 'them' : 'it'}.`;
      const change = { task: `${plan.run} ${printableLine(id)}`, paths };
      await runtime.memory.keep(from, [text], { source: `task ${id} of run ${plan.run}`, commit, change });
    }
  }
}
