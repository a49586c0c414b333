// Which of a team's runs are live, and which one has a task.

import { liveHosts } from '../actors/peers.js';
import type { Bus } from '../bus/bus.js';
import { nameSome } from '../common/caps.js';
import { TroupeError } from '../common/errors.js';
import { runJournal } from '../machines/events.js';
import { everyTask, isCalled } from '../machines/steering/standing.js';
import type { RunView } from '../views/run-view.js';
import { statusOf } from '../views/status.js';
import { envelopeIn, listRuns, readRun } from './journal.js';

const ENDINGS = new Set(['run.accepted', 'run.failed', 'run.cancelled']);
/** How far back a task is looked for among runs that have ended. */
const MOST_SEARCHED = 50;

/** Whether a live host takes a run's work. */
export async function isDriven({ bus }: { bus: Bus }, { run, goal }: Pick<RunView, 'run' | 'goal'>): Promise<boolean> {
  const scope = goal?.state === 'planning' ? goal.yields : run;
  return (await liveHosts(bus)).some(({ serving, scopes }) => serving || scopes.includes(scope));
}

/** Those that are at work, wait for a person or were interrupted, oldest first. */
export async function liveRuns(bus: Bus): Promise<RunView[]> {
  const views = await Promise.all(
    (await listRuns(bus)).map(async (run) => {
      // Its last event spares reading the whole of most old runs.
      const newest = await bus.newest('journal', bus.subjects.journal(runJournal(run)));
      return !newest || ENDINGS.has(envelopeIn(newest)?.type ?? '') ? [] : [await readRun(bus, run)];
    }),
  );
  return views.flat().filter(isLive);
}

function isLive(view: RunView): boolean {
  return ['running', 'waiting'].includes(statusOf(view, true));
}

/**
 * The run that a person means by a task alone: the latest if that has it, or else the live one that has, or else the
 * newest. Undefined, which stands for the latest, if none has. With `needsLive`, a latest run that has ended yields to a live one.
 */
export async function runWith(
  bus: Bus,
  task: string | undefined,
  { needsLive = false } = {},
): Promise<string | undefined> {
  if (task === undefined) return undefined;
  const has = (view: RunView): boolean => everyTask(view).some((each) => isCalled(each, task));
  const [latest, ...earlier] = (await listRuns(bus)).reverse();
  if (earlier.length === 0) return undefined;
  const newest = await readRun(bus, latest);
  if (has(newest) && (isLive(newest) || !needsLive)) return undefined;
  const live = (await liveRuns(bus)).filter(has).map(({ run }) => run);
  if (live.length > 1)
    throw new TroupeError(
      'ambiguous',
      `The runs ${nameSome(live)} each have a task ${JSON.stringify(task)}. Name one with --run.`,
    );
  if (live[0] || has(newest)) return live[0];
  for (const run of earlier.slice(0, MOST_SEARCHED)) if (has(await readRun(bus, run))) return run;
  return undefined;
}
