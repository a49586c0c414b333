import { askRouter } from '../../actors/ask-router.js';
import { listHalts } from '../../actors/halts.js';
import { readTable } from '../../actors/stored/commit.js';
import type { Bus } from '../../bus/bus.js';
import { unlessDamaged } from '../../bus/stored.js';
import { sleep } from '../../common/clock.js';
import { sayAbandoned } from '../../machines/halts.js';
import { type Plan, parsePart, parts } from '../../machines/plan.js';
import { everyTask } from '../../machines/steering/standing.js';
import { readRun } from '../../store/journal.js';
import { queueState } from '../../store/machine-state.js';
import type { Runtime } from '../shared/runtime.js';

const LOOK_EVERY_MS = 100;
const AT_ONCE = 100;

/**
 * Ends a plan whose machines cannot be relied on to end it. Those that can are asked first, so that their workers' files
 * are recorded. Then all are retired, so that none comes back to life beside a later plan. Safe to repeat.
 */
export async function abandon(runtime: Runtime, run: string, reason: string): Promise<void> {
  const { bus, sender } = runtime.session;
  const view = await readRun(bus, run);
  const plans = await Promise.all([view.plan, ...Object.keys(view.leaves)].map((id) => runtime.plans.get(id)));
  const [plan] = plans as [Plan];
  const open = plan.goal ? [] : everyTask(view).filter(({ state }) => state !== 'accepted');
  const tasks = open.map(({ plan, index, owner }) => parts.assignment(plan, index, owner));
  await Promise.all(tasks.map((task) => sender.send(task, { type: 'cancel', reason })));
  await stopJobs(bus, run);

  const halted = (await listHalts(bus)).map(({ identity }) => identity);
  const machines = [
    ...(plan.goal ? [plan.goal] : plans.flatMap((each) => [each.dispatcher, each.queue, each.admission])),
    ...halted.filter(({ part = '' }) => parsePart(part)?.plan.startsWith(run)),
    ...tasks,
  ];
  while (machines.length > 0)
    await Promise.all(machines.splice(0, AT_ONCE).map((retire) => askRouter(bus, { retire })));
  await askRouter(bus, { unpark: true });
  await stopJobs(bus, run);
  const head = await headOf(runtime, plan, view.head);
  await sender.perform(plan.dispatcher, ...sayAbandoned(plan, await readRun(bus, run), head, reason));
}

async function stopJobs(bus: Bus, run: string): Promise<void> {
  for (;;) {
    await askRouter(bus, { until: await bus.end('mail') });
    const jobs = await readTable(bus, 'job');
    // The start of the next plan may be the caller.
    const running = [...jobs].filter(([, { scope, type }]) => scope === run && type !== 'launch');
    if (running.length === 0) return void (await askRouter(bus, { until: await bus.end('mail') }));
    for (const [cancel, { cancelled }] of running) if (!cancelled) await askRouter(bus, { cancel });
    await sleep(bus.clock, LOOK_EVERY_MS);
  }
}

/** The branch may have moved with no word of it reaching the journal, or even the queue. */
async function headOf(runtime: Runtime, plan: Plan, shown: string | null): Promise<string | undefined> {
  const { git } = plan.stored;
  if (!git || !shown) return undefined;
  const repository = await runtime.repository();
  let head = shown;
  for (const later of [
    (await queueState(runtime, plan).catch(unlessDamaged))?.published,
    await repository.readRef(git.ref),
  ])
    if (later && (await repository.isAncestor(head, later))) head = later;
  return head;
}
