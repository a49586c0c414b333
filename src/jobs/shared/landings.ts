import { runEventSchema, runJournal } from '../../machines/events.js';
import type { Plan } from '../../machines/plan.js';
import { readJournal } from '../../store/journal.js';
import { isOfRun, type LineCommit, readOwnWork } from '../../workspace/branch-line.js';
import { readRewrites } from '../../workspace/rewrites.js';
import { taskInMessage } from '../../workspace/task-trailer.js';
import type { Runtime } from './runtime.js';

export interface Landing {
  commit: string;
  /** The commit before it on the line. */
  previous: string;
  /** Undefined for a merge, for a person's commit, and for a task that is no longer in the plan. */
  index: number | undefined;
}

/** The commits of a plan's ref up to `head`, oldest first, each with the task that it landed. */
export async function landings(
  runtime: Pick<Runtime, 'session' | 'repository'>,
  plan: Plan,
  head: string,
): Promise<Landing[]> {
  const { git, mission } = plan.stored;
  if (!git) return [];
  const tasks = new Map<string, number | undefined>();
  for (const { type, body } of await readJournal(runtime.session.bus, runJournal(plan.run))) {
    const event = type === 'task.accepted' ? runEventSchema.safeParse({ ...body, type }).data : undefined;
    if (event?.type === 'task.accepted' && event.commit) tasks.set(event.commit, plan.indexOf(event.task));
  }
  const { line, rewrites } = await readOwnWork(
    await runtime.repository(),
    plan.run,
    mission ? git.start : git.base,
    head,
  );
  // After a force-push the journal's commits may be gone, and copies stand for them.
  const copied = (commit: LineCommit): number | undefined => {
    const id = taskInMessage(commit.message);
    return rewrites.length > 0 && id && isOfRun(commit, plan.run) ? plan.indexOf(id) : undefined;
  };
  return line.map((each) => ({ commit: each.id, previous: each.previous, index: tasks.get(each.id) ?? copied(each) }));
}

/** For finding who wrote what: `landings`, and before them those of tasks that a force-push has left no commit of. */
export async function everLanded(runtime: Runtime, plan: Plan, head: string): Promise<Landing[]> {
  const { git } = plan.stored;
  const all = await landings(runtime, plan, head);
  const rewrites = git ? await readRewrites(await runtime.repository(), plan.run, git.base) : [];
  for (const { before } of rewrites.reverse()) {
    const known = new Set([undefined, ...all.map(({ index }) => index)]);
    all.unshift(...(await landings(runtime, plan, before)).filter(({ index }) => !known.has(index)));
  }
  return all;
}
