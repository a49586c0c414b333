import { runEventSchema, runJournal } from '../../machines/events.js';
import type { Plan } from '../../machines/plan.js';
import { readJournal } from '../../store/journal.js';
import { readOwnWork } from '../../workspace/branch-line.js';
import type { Runtime } from './runtime.js';

export interface Landing {
  commit: string;
  /** Undefined for a merge, for a person's commit, and for a task that is no longer in the plan. */
  index: number | undefined;
}

/** The commits of a plan's ref up to `head`, oldest first, each with the task that it landed. */
export async function landings(runtime: Runtime, plan: Plan, head: string): Promise<Landing[]> {
  const { git, mission } = plan.stored;
  if (!git) return [];
  const tasks = new Map<string, number | undefined>();
  for (const { type, body } of await readJournal(runtime.session.bus, runJournal(plan.run))) {
    const event = type === 'task.accepted' ? runEventSchema.safeParse({ ...body, type }).data : undefined;
    if (event?.type === 'task.accepted' && event.commit) tasks.set(event.commit, plan.indexOf(event.task));
  }
  const { line } = await readOwnWork(await runtime.repository(), plan.run, mission ? git.start : git.base, head);
  return line.map(({ id: commit }) => ({ commit, index: tasks.get(commit) }));
}
