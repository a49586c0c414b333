// A run as a task, folded from its journal.
import { type Artifact, TaskState } from '@a2a-js/sdk';
import { paragraphs } from '../contract/manifest/markup.js';
import type { RunState } from '../machines/events.js';
import { RunFollower } from '../store/run-follower.js';
import type { Hosting } from '../team/hosting.js';
import { runEvidence } from '../team/reading.js';
import { foldedEvidence } from '../views/markdown/evidence.js';
import { LONGEST_POST } from '../views/markdown/room.js';
import { hasGivenUp } from '../views/needs.js';
import type { RunView } from '../views/run-view.js';
import { countStates, type RunStatus, statusOf } from '../views/status.js';
import type { Call } from './calls.js';
import { artifact, type Source, type Standing } from './task.js';
import { callersWait, describeWaits } from './waits.js';

const STATES: Record<RunState, TaskState> = {
  running: TaskState.TASK_STATE_WORKING,
  waiting: TaskState.TASK_STATE_INPUT_REQUIRED,
  accepted: TaskState.TASK_STATE_COMPLETED,
  failed: TaskState.TASK_STATE_FAILED,
  cancelled: TaskState.TASK_STATE_CANCELED,
};

const MOST_FAILURES = 10;

export function followRun(hosting: Hosting, { id, at }: Call, onChange: () => void): Source {
  const { host, session } = hosting;
  const follower = new RunFollower(session.bus, id).on('view', onChange);
  return {
    async read() {
      let view = await follower.current();
      // Mail under way may set it going again, and a caller takes a rest for good.
      for (let seen: RunView | undefined; view !== seen && view && statusOf(view, true) !== 'running'; ) {
        seen = view;
        await host.idleAbout(() => id);
        view = await follower.current();
      }
      if (!view) return { state: TaskState.TASK_STATE_SUBMITTED, at };
      // A person may have taken it up after its end, at a terminal that they then closed.
      if (statusOf(view, true) === 'running') await host.jobs.drive(id);
      return standingOf(hosting, view);
    },
    stop: () => follower.stop(),
  };
}

function standingOf(hosting: Hosting, view: RunView): Standing {
  const status = statusOf(view, true);
  const state = STATES[status === 'interrupted' ? 'running' : status];
  const at = view.heardAt || view.since;
  if (status !== 'running' && status !== 'waiting')
    return { state, at, text: describeEnd(view, status), artifacts: () => artifactsOf(hosting, view) };
  const text = paragraphs(status === 'running' ? describeProgress(view) : '', describeWaits(view));
  return { state, at, text, waitId: callersWait(view)?.waitId };
}

function describeProgress({ goal, tasks }: RunView): string {
  if (goal?.state === 'planning') return `The plan is being made. ${goal.reason ?? ''}`.trim();
  if (goal?.state === 'launching' || tasks.length === 0) return 'The plan is being started.';
  return `Tasks: ${[...countStates(tasks)].map(([state, count]) => `${count} ${state}`).join(', ')}.`;
}

function describeEnd(view: RunView, status: RunStatus): string {
  const { run, goal, branch, reason = '', tasks } = view;
  if (goal?.state === 'answered') return 'The goal is a question, and the planner has answered it.';
  if (status === 'accepted') return `The run ${run} is accepted${branch ? `, on the branch ${branch}` : ''}.`;
  const failures = tasks.filter((task) => hasGivenUp(view, task)).slice(0, MOST_FAILURES);
  return paragraphs(
    `The run ${run} ${status === 'failed' ? 'failed' : 'was cancelled'}. ${reason}`.trim(),
    ...failures.map(({ id, reason = 'It failed.' }) => `${id}: ${reason}`),
  );
}

async function artifactsOf({ session }: Hosting, { run, goal }: RunView): Promise<Artifact[]> {
  if (goal?.state === 'answered') return [artifact('answer', "The planner's answer.", goal.reason ?? '')];
  const report = await runEvidence(session, run);
  const { status, branch, base, head, tasks, checks } = report;
  const [evidence, seen] = [foldedEvidence(report, LONGEST_POST), { run, status, tasks, checks }];
  const hasBegun = branch !== null || tasks.some(({ attempts }) => attempts > 0);
  return [
    ...(branch && status === 'accepted'
      ? [artifact('branch', "The result, in the team's repository.", branch, { branch, base, head })]
      : []),
    ...(hasBegun ? [artifact('evidence', 'What the runtime itself saw.', evidence, seen)] : []),
  ];
}
