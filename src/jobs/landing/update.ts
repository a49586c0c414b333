import type { Job } from '../../actors/job.js';
import { nameSome, shortHash } from '../../common/caps.js';
import { TroupeError } from '../../common/errors.js';
import { slug } from '../../common/slug.js';
import { holderOf } from '../../contract/paths/holders.js';
import type { Plan } from '../../machines/plan.js';
import type { Repair } from '../../machines/protocol.js';
import type { QueueOrder } from '../../machines/queue/context.js';
import { taskState } from '../../store/machine-state.js';
import { type OwnWork, readOwnWork } from '../../workspace/branch-line.js';
import { footingFor, headOf, upstreamOf } from '../../workspace/own-work.js';
import { replayOf, rewriteOf } from '../../workspace/replay.js';
import { noteRewrite } from '../../workspace/rewrites.js';
import { asMerge, lastSeen, pushedPaths, type Side, sideOf, wayIn } from '../../workspace/shared-merge.js';
import { standInFor } from '../../workspace/stand-in.js';
import { parentsOf } from '../../workspace/trees.js';
import { JobWorkspace } from '../shared/job-workspace.js';
import { everLanded } from '../shared/landings.js';
import type { Runtime } from '../shared/runtime.js';
import { wouldOverwrite } from './pushed-work.js';

type Order = QueueOrder<'update'>;

/**
 * Merges a commit of the user's into the run's head, so that it holds that commit's files and the run's own work. A file
 * in conflict takes the user's side, and goes back to the task that changed it with both sides marked.
 */
export async function update(
  runtime: Runtime,
  job: Job<Order>,
): Promise<{ head: string; repairs: Repair[]; upstream: string }> {
  const { input: order, name } = job;
  const { commit, shared } = order;
  const plan = await runtime.plans.get(order.plan);
  const repository = await runtime.repository();
  const workUpTo = (head: string): Promise<OwnWork> =>
    readOwnWork(repository, plan.run, plan.stored.git?.base ?? order.head, head);
  const work = await workUpTo(order.head);
  const incoming = { commit, ...shared };
  const way = shared ? await wayIn(repository, work, incoming) : 'merge';
  let side: Side | undefined;
  if (way === 'rewrite') {
    const replaced = await lastSeen(repository, work, shared?.since ?? commit);
    const rewrite = await rewriteOf(repository, await workUpTo(replaced), incoming, { replaced, before: order.head });
    side = await replayOf(repository, work, rewrite);
    await noteRewrite(repository, plan.run, rewrite);
  } else if (way === 'merge' && shared) side = await sideOf(repository, work, incoming);
  else if (way === 'merge') {
    const record = asMerge(repository, work, commit, `Merge ${shortHash(commit)} into the run`);
    side = { theirs: await standInFor(repository, work, commit), record };
  }
  const made = side
    ? await mergeSide(runtime, plan, job, work, side)
    : { head: way === 'in' ? order.head : commit, repairs: [] };
  await repository.writeRef(`refs/troupe/${plan.id}/@${name}`, made.head);
  return { ...made, upstream: shared ? upstreamOf(await workUpTo(made.head)) : commit };
}

async function mergeSide(
  runtime: Runtime,
  plan: Plan,
  job: Job<Order>,
  work: OwnWork,
  { theirs, conflicts: inTheirs, record }: Side,
): Promise<{ head: string; repairs: Repair[] }> {
  const { input: order, name } = job;
  const repository = await runtime.repository();
  const { tree, ...merged } = await JobWorkspace.lendFor(runtime, plan, job, (workspace) =>
    workspace.combine(order.head, theirs),
  );
  const clashing = [...merged.conflicts, ...(inTheirs?.paths ?? [])];
  const due = order.shared ? [] : await neverMended(runtime, plan, work, order.commit, tree);
  const conflicts = [...new Set([...clashing, ...due])];
  let settled = await repository.replacePaths(tree, order.commit, conflicts);
  if (inTheirs) settled = await repository.replacePaths(settled, inTheirs.source, inTheirs.paths);
  const head = await record(settled);

  const isPush = order.shared?.since !== undefined;
  const persons = isPush || conflicts.length === 0 ? new Set(conflicts) : await pushedPaths(repository, work);
  const other = isPush
    ? 'what a person pushed to the branch'
    : `commits made meanwhile on ${order.shared ? 'the base' : 'your'} branch`;
  const repairs: Repair[] = [];
  for (const [index, paths] of await ownersOf(runtime, plan, order.head, theirs, conflicts, persons)) {
    const loss = await wouldOverwrite(runtime, plan, order.head, index);
    if (loss) throw new TroupeError('update-failed', `It conflicts in ${nameSome(paths)}. ${loss}`);
    const commit = await repository.commit(
      await repository.replacePaths(settled, tree, paths),
      [head],
      'Both sides of a conflict',
    );
    const ref = `refs/troupe/${plan.id}/${slug(plan.task(index).id)}/${name}`;
    await repository.writeRef(ref, commit);
    const failure = {
      reason: paths.some((path) => clashing.includes(path))
        ? `It conflicts with ${other}, in ${nameSome(paths)}.${isPush ? ' What they removed must stay out.' : ''}`
        : `The commits that it conflicted with are gone from your branch, so its work in ${nameSome(paths)} is due again.`,
      evidence: [],
    };
    // The task may have had the file on loan under an earlier plan, or never.
    const gained = order.shared ? paths : paths.filter((path) => persons.has(path));
    repairs.push({ index, failure, paths: gained, work: { base: head, commit, ref, changed: true, conflicts: paths } });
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
 * the last task to land. Only an agent can keep a person's side, so `persons` go to no command. The earliest task comes first.
 */
async function ownersOf(
  runtime: Runtime,
  plan: Plan,
  head: string,
  theirs: string,
  conflicts: readonly string[],
  persons: ReadonlySet<string> = new Set(),
): Promise<Map<number, string[]>> {
  const repository = await runtime.repository();
  const changers = new Map(conflicts.map((path) => [path, [] as number[]]));
  const landed: number[] = [];
  for (const { commit, index } of conflicts.length > 0 ? await everLanded(runtime, plan, head) : []) {
    if (index === undefined) continue;
    landed.push(index);
    const paths = (await repository.changes(`${commit}^`, commit))
      .flatMap(({ path }) => [...parentsOf(path), path])
      .flatMap((path) => [path, `${path}~${head}`, `${path}~${theirs}`]);
    for (const path of new Set(paths)) changers.get(path)?.push(index);
  }
  const isAgent = (index: number): boolean => plan.task(index).worker.type === 'agent';
  const anyAgent = (path: string): number => {
    const agents = landed.filter((index) => isAgent(index) && !plan.task(index).sideEffect);
    const holder = holderOf(plan.settings.members, path);
    const index = agents.findLast((each) => plan.task(each).owner === holder) ?? agents.at(-1);
    if (index !== undefined) return index;
    const fault = `It conflicts in ${path}, which a person has changed, and no task of the run has an agent to settle that`;
    throw new TroupeError('update-failed', `${fault}. Merge the two yourself, and push the result.`);
  };
  const owners = new Map<number, string[]>();
  for (const [path, tasks] of changers) {
    const agent = tasks.findLast(isAgent) ?? (persons.has(path) ? anyAgent(path) : undefined);
    for (const index of agent === undefined && tasks.length > 0 ? new Set(tasks) : [agent ?? landed.at(-1) ?? 0])
      owners.set(index, [...(owners.get(index) ?? []), path]);
  }
  return new Map([...owners].sort(([a], [b]) => landed.indexOf(a) - landed.indexOf(b)));
}
