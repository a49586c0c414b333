// A team's runs, each in one line.

import { clip, LONGEST } from '../common/caps.js';
import type { Session } from '../session/session.js';
import { listRuns, readRun } from '../store/journal.js';
import { lookoutState } from '../store/machine-state.js';
import { isDriven, liveRuns } from '../store/runs.js';
import { aimOf } from '../views/aim.js';
import type { RunView } from '../views/run-view.js';
import { isFeedback, type RunStatus, statusOf } from '../views/status.js';

export interface ListedRun {
  run: string;
  status: RunStatus;
  /** Its goal, or else its tasks' ids. */
  title: string;
  startedAt: string;
  branch: string | null;
  tasks: number;
  accepted: number;
  issue?: RunView['issue'];
  pullRequest?: RunView['pullRequest'];
  forge?: RunView['forge'];
}

const LATEST = 20;

/** The newest first. Without `all`, the live ones, those with an open pull request, and the latest. */
export async function recentRuns(session: Session, all = false): Promise<{ runs: ListedRun[]; leftOut: number }> {
  const ids = (await listRuns(session.bus)).reverse();
  const live = new Map((await runsInHand(session)).map((view) => [view.run, view]));
  const runs: ListedRun[] = [];
  for (const [place, id] of ids.entries())
    if (all || place < LATEST || live.has(id))
      runs.push(await listed(session, live.get(id) ?? (await readRun(session.bus, id))));
  return { runs, leftOut: ids.length - runs.length };
}

/** The live runs but one, the newest first. */
export async function otherLiveRuns(session: Session, run: string | undefined): Promise<ListedRun[]> {
  const others = (await runsInHand(session)).filter((view) => view.run !== run);
  return Promise.all(others.reverse().map((view) => listed(session, view)));
}

/** The live ones, and the accepted ones that are still looked after on a forge. Oldest first. */
async function runsInHand(session: Session): Promise<RunView[]> {
  const [live, lookout] = await Promise.all([liveRuns(session.bus), lookoutState(session)]);
  const others = (lookout?.watched ?? []).filter(({ run }) => !live.some((view) => view.run === run));
  if (others.length === 0) return live;
  const begun = await listRuns(session.bus);
  const views = await Promise.all(others.flatMap(({ run }) => (begun.includes(run) ? readRun(session.bus, run) : [])));
  return [...live, ...views].sort((a, b) => begun.indexOf(a.run) - begun.indexOf(b.run));
}

async function listed(session: Session, view: RunView): Promise<ListedRun> {
  const { run, startedAt, branch, tasks, issue, pullRequest, forge } = view;
  const driven = statusOf(view, true) === 'running' && (await isDriven(session, view));
  const written = tasks.flatMap((task) => (isFeedback(task) ? [] : task.id));
  return {
    run,
    status: statusOf(view, driven),
    title: clip(aimOf(view) || written.join(', '), LONGEST.sentence),
    startedAt,
    branch,
    tasks: tasks.length,
    accepted: tasks.filter(({ state }) => state === 'accepted').length,
    ...(forge && { issue, pullRequest, forge }),
  };
}
