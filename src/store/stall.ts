// Mail or a record that the store has lost leaves a run waiting for nothing. No machine can see that, so readers look.
import { askRouterOnce } from '../actors/ask-router.js';
import { isJobKey } from '../actors/job.js';
import type { Sender } from '../actors/sender.js';
import { tableAfter } from '../actors/stored/commit.js';
import { LEASE_KEY, leaseSchema } from '../actors/stored/lease.js';
import type { Bus } from '../bus/bus.js';
import { unlessDamaged } from '../bus/stored.js';
import { addressOf } from '../bus/subjects.js';
import { sleep } from '../common/clock.js';
import { announce } from '../machines/events.js';
import { everyTask } from '../machines/steering/standing.js';
import type { RunView } from '../views/run-view.js';
import { statusOf } from '../views/status.js';
import { readRun } from './journal.js';

// Longer than a cluster's replica lags.
const SECOND_LOOK_MS = 1000;

/** If a run is said to be running while nobody works on it, says why: in the result, or for good in its journal. */
export async function whyStalled(
  { bus, sender }: { bus: Bus; sender: Sender },
  view: RunView,
): Promise<string | undefined> {
  if (!isExpected(view)) return undefined;
  const work = await workOf(bus, view);
  if (work === 'under way') return undefined;
  const pause = await pauseAmong(bus, ['leader', ...everyTask(view).map(({ owner }) => owner)]);
  if (pause || work) return pause;

  const end = await bus.end('mail');
  if (!(await askRouterOnce(bus, { until: end }))) return undefined;
  await sleep(bus.clock, SECOND_LOOK_MS);
  const latest = await readRun(bus, view.run);
  if (!isExpected(latest) || (await workOf(bus, latest))) return undefined;
  if ((await bus.scan('mail', { from: end + 1 })).some(({ text }) => text.includes(view.run))) return undefined;
  const streams = `${bus.subjects.storage('mail')}, ${bus.subjects.storage('journal')}, OBJ_${bus.subjects.storage('blobs')} or KV_${bus.subjects.storage('state')}`;
  const reason = `The run has stalled, with no work under way and no mail on its way: a message or a record is missing from the stream ${streams}.`;
  await sender.perform(
    { address: 'leader' },
    announce({ type: 'machine.halted', run: view.run, plan: latest.plan, member: 'leader', reason }),
  );
  return reason;
}

/** Names one of these members that is paused, and what frees it. */
export async function pauseAmong(bus: Bus, names: string[]): Promise<string | undefined> {
  const { stopped = [] } = (await bus.store.get(LEASE_KEY, leaseSchema).catch(unlessDamaged))?.value ?? {};
  const name = names.find((each) => stopped.includes(addressOf(each)));
  return name && `${name} is paused, so its mail waits. \`team.unpause(${JSON.stringify(name)})\` lets it go on.`;
}

/** Whether there should be work. A provider's pause and the day's end are timers, and so need none. */
function isExpected(view: RunView): boolean {
  const isPaused = [view.goal, ...everyTask(view)].some(
    (each) => each?.waitsFor === 'provider' || each?.waitsFor === 'day',
  );
  return view.state === 'running' && statusOf(view, true) === 'running' && !isPaused;
}

/** Whether the run has a job that is under way, or else one whose outcome its machine has yet to take. */
async function workOf(bus: Bus, { run, goal }: RunView): Promise<'under way' | 'ended' | undefined> {
  const scopes = goal ? [run, goal.yields] : [run];
  const { commits } = await bus.commits.read();
  const jobs = [...tableAfter(bus, commits, 'job').values()];
  // An amendment's start only waits for the run to stop.
  if (jobs.some(({ scope, type }) => scopes.includes(scope) && (type !== 'launch' || !goal?.amends)))
    return 'under way';
  const waiting = [...tableAfter(bus, commits, 'waiting').values()];
  return waiting.some(({ envelope }) => scopes.some((scope) => isJobKey(envelope.id, scope))) ? 'ended' : undefined;
}
