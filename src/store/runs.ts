// Which of a team's runs are live, and which one has a task.

import { liveHosts, type Presence } from '../actors/peers.js';
import type { Bus } from '../bus/bus.js';
import { nameSome } from '../common/caps.js';
import { TroupeError } from '../common/errors.js';
import { RUN_ENDINGS, runJournal } from '../machines/events.js';
import { everyTask, isCalled } from '../machines/steering/standing.js';
import type { RunView } from '../views/run-view.js';
import { statusOf } from '../views/status.js';
import type { Home } from './home.js';
import { envelopeIn, listRuns, readRun } from './journal.js';

/** How far back a task is looked for among runs that have ended. */
const MOST_SEARCHED = 50;

/** Whether a live host takes a run's work, the one with the id `besides` aside. */
export async function isDriven(
  { bus }: { bus: Bus },
  view: Pick<RunView, 'run' | 'goal'>,
  besides?: string,
): Promise<boolean> {
  const hosts = (await liveHosts(bus)).filter(({ id }) => id !== besides);
  return takeWorkOf(hosts, view);
}

export function takeWorkOf(hosts: readonly Presence[], { run, goal }: Pick<RunView, 'run' | 'goal'>): boolean {
  const scope = goal?.state === 'planning' ? goal.yields : run;
  return hosts.some(({ serving, scopes }) => serving || scopes.includes(scope));
}

/** Those that are at work, wait for a person or were interrupted, oldest first. */
export async function liveRuns(
  bus: Bus,
  read = (run: string): Promise<RunView> => readRun(bus, run),
): Promise<RunView[]> {
  const views = await Promise.all(
    (await listRuns(bus)).map(async (run) => {
      // Its last event spares reading the whole of most old runs.
      const newest = await bus.newest('journal', bus.subjects.journal(runJournal(run)));
      return !newest || RUN_ENDINGS.has(envelopeIn(newest)?.type ?? '') ? [] : [await read(run)];
    }),
  );
  return views.flat().filter(isLive);
}

function isLive(view: RunView): boolean {
  return ['running', 'waiting'].includes(statusOf(view, true));
}

export function hasTask(view: RunView, task: string): boolean {
  return everyTask(view).some((each) => isCalled(each, task));
}

/**
 * The run that a person means by a task alone: the one whose folder for it they are in, or the latest if that has it,
 * or else the live one that has, or else the newest. Undefined, which stands for the latest, if none has.
 * With `needsLive` the latest has no precedence over a live one.
 */
export async function runWith(
  { bus, home: { held }, name, notify }: { bus: Bus; home: Home; name: string; notify(text: string): void },
  task: string | undefined,
  { needsLive = false } = {},
): Promise<string | undefined> {
  if (task === undefined) return undefined;
  if (held?.team === name && held.task === task) return held.run;
  const has = (view: RunView): boolean => hasTask(view, task);
  const [latest, ...earlier] = (await listRuns(bus)).reverse();
  if (earlier.length === 0) return undefined;
  const newest = await readRun(bus, latest);
  const live = (await liveRuns(bus)).filter(has).map(({ run }) => run);
  if (has(newest) && !needsLive) {
    const others = live.filter((run) => run !== latest);
    if (others.length > 0)
      notify(
        `warning: The latest run, ${latest}, was taken. There is a task ${JSON.stringify(task)} in ${nameSome(others)} too, which --run names.`,
      );
    return latest;
  }
  if (live.length > 1)
    throw new TroupeError(
      'ambiguous',
      `The runs ${nameSome(live)} each have a task ${JSON.stringify(task)}. Name one with --run.`,
    );
  if (live[0] || has(newest)) return live[0];
  for (const run of earlier.slice(0, MOST_SEARCHED)) if (has(await readRun(bus, run))) return run;
  return undefined;
}
