import type { Job } from '../../actors/job.js';
import { nameSome, shortHash } from '../../common/caps.js';
import { slug } from '../../common/slug.js';
import type { Plan } from '../../machines/plan.js';
import type { Repair } from '../../machines/protocol.js';
import type { QueueOrder } from '../../machines/queue/context.js';
import { taskState } from '../../store/machine-state.js';
import { footingFor, headOf, type OwnWork, readOwnWork } from '../../workspace/own-work.js';
import { standInFor } from '../../workspace/stand-in.js';
import { parentsOf } from '../../workspace/trees.js';
import { JobWorkspace } from '../shared/job-workspace.js';
import { landings } from '../shared/landings.js';
import type { Runtime } from '../shared/runtime.js';

/**
 * Merges a commit of the user's into the run's head, so that it holds that commit's files and the run's own work. A file
 * in conflict takes the user's side, and goes back to the task that changed it with both sides marked.
 */
export async function update(
  runtime: Runtime,
  job: Job<QueueOrder<'update'>>,
): Promise<{ head: string; repairs: Repair[] }> {
  const { input: order, name } = job;
  const plan = await runtime.plans.get(order.plan);
  const repository = await runtime.repository();
  const work = await readOwnWork(repository, plan.run, plan.stored.git?.base ?? order.head, order.head);
  const theirs = await standInFor(repository, work, order.commit);
  const { tree, conflicts: clashing } = await JobWorkspace.lendFor(runtime, plan, job, (workspace) =>
    workspace.combine(order.head, theirs),
  );
  const conflicts = [...new Set([...clashing, ...(await neverMended(runtime, plan, work, order.commit, tree))])];
  const settled = await repository.replacePaths(tree, order.commit, conflicts);
  const head = await repository.commit(
    settled,
    [order.head, order.commit],
    `Merge ${shortHash(order.commit)} into the run\n\nTroupe-Run: ${plan.run}\n`,
  );
  await repository.writeRef(`refs/troupe/${plan.id}/@${name}`, head);

  const repairs: Repair[] = [];
  for (const [index, paths] of await ownersOf(runtime, plan, order.head, theirs, conflicts)) {
    const commit = await repository.commit(
      await repository.replacePaths(settled, tree, paths),
      [head],
      'Both sides of a conflict',
    );
    const ref = `refs/troupe/${plan.id}/${slug(plan.task(index).id)}/${name}`;
    await repository.writeRef(ref, commit);
    const failure = {
      reason: paths.some((path) => clashing.includes(path))
        ? `It conflicts with commits made meanwhile on your branch, in ${nameSome(paths)}.`
        : `The commits that it conflicted with are gone from your branch, so its work in ${nameSome(paths)} is due again.`,
      evidence: [],
    };
    repairs.push({ index, failure, work: { base: head, commit, ref, changed: true, conflicts: paths } });
  }
  return { head, repairs };
}

/**
 * The files of an earlier conflict whose task has not landed since, where the user has dropped their side. Left alone,
 * that task would go on from its last attempt: an agent with the dropped lines, a command on top of its own work.
 */
async function neverMended(
  runtime: Runtime,
  plan: Plan,
  work: OwnWork,
  commit: string,
  merged: string,
): Promise<string[]> {
  const repository = await runtime.repository();
  const [head, footing] = [headOf(work), await footingFor(repository, work, commit)];
  if (await repository.isAncestor(footing, commit)) return [];
  const shown = new Set((await repository.changes(footing, head)).map(({ path }) => path));
  const hidden = (await repository.changes(commit, merged)).map(({ path }) => path).filter((path) => !shown.has(path));
  const paths: string[] = [];
  for (const [index, own] of await ownersOf(runtime, plan, head, commit, hidden))
    if ((await taskState(runtime, plan, index))?.isAccepted === false) paths.push(...own);
  return paths;
}

/**
 * Each path goes to the last agent that changed it, which is shown all the run's work in it. A command repeats only its
 * own work, so with no agent the path goes to every task that changed it. One that none did, as after a rename, goes to
 * the last task to land. The earliest task comes first.
 */
async function ownersOf(
  runtime: Runtime,
  plan: Plan,
  head: string,
  theirs: string,
  conflicts: readonly string[],
): Promise<Map<number, string[]>> {
  const repository = await runtime.repository();
  const changers = new Map(conflicts.map((path) => [path, [] as number[]]));
  const landed: number[] = [];
  for (const { commit, index } of conflicts.length > 0 ? await landings(runtime, plan, head) : []) {
    if (index === undefined) continue;
    landed.push(index);
    const paths = (await repository.changes(`${commit}^`, commit))
      .flatMap(({ path }) => [...parentsOf(path), path])
      .flatMap((path) => [path, `${path}~${head}`, `${path}~${theirs}`]);
    for (const path of new Set(paths)) changers.get(path)?.push(index);
  }
  const owners = new Map<number, string[]>();
  for (const [path, tasks] of changers) {
    const agent = tasks.findLast((index) => plan.task(index).worker.type === 'agent');
    for (const index of agent === undefined && tasks.length > 0 ? new Set(tasks) : [agent ?? landed.at(-1) ?? 0])
      owners.set(index, [...(owners.get(index) ?? []), path]);
  }
  return new Map([...owners].sort(([a], [b]) => landed.indexOf(a) - landed.indexOf(b)));
}
