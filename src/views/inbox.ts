// What waits for a person, and the ways to free it. The inbox, the notifier and the posts on a forge all begin here.
import { counted } from '../common/counted.js';
import { isPassing } from '../machines/escort/standing.js';
import { disputeIn } from '../machines/steering/question.js';
import { everyTask, fullName, hasEnded, isOpen, isUnbegun } from '../machines/steering/standing.js';
import { waysAfter, waysFor } from '../machines/steering/waits.js';
import type { Way } from '../machines/steering/ways.js';
import type { OpenQuestion } from '../machines/talk/questions.js';
import { describeRunHold, hasGivenUp, holdOf, standing } from './needs.js';
import type { GoalView, RunView, TaskView } from './run-view.js';
import { type RunStatus, statusOf, stoppedAt } from './status.js';

export interface Need {
  /** The same for as long as it lasts, on every host, and never again in its plan. */
  key: string;
  /** What is waited for, or `halt`, `interrupted`, `retry`, `failed`, `forge` or `review`. */
  cause: string;
  /** Of a task, it is to follow the task's name. */
  title: string;
  detail?: string;
  since?: string;
  task?: TaskView;
  /** The id of a member's or the leader's question. */
  question?: string;
  waitId?: string;
  /** Of the issue or the pull request on which it is asked. */
  url?: string;
  ways: Way[];
}

type Judged = Pick<TaskView, 'id' | 'mission' | 'state' | 'waitsFor' | 'waitId' | 'reason' | 'holder'>;

const INTERRUPTED = 'No host is doing its work. Accepted work is not repeated when it is resumed.';
const FAILURES = {
  redBase: 'The run could not begin',
  cancellation: 'The run failed',
  failedWhole: 'The run failed at integration',
};

/** All that a run waits for, but for its delivery and for members' questions. Tasks are in the order of their waits. */
export function needsOf(view: RunView, driven: boolean): Need[] {
  const status = statusOf(view, driven);
  const isFailing = status !== 'cancelled' && !view.halts?.length && view.mode?.name !== 'map';
  const ofRun = [
    ...ofHalts(view).map((need) => ({ ...need, ways: [...need.ways, ...waysAfter('cancellable', view.run)] })),
    ...ofInterruption(view, status),
    ...ofHold(view),
    ...(status === 'cancelled' ? [] : ofFailedAmendment(view)),
    ...ofForge(view),
  ];
  const tasks = ofTasks(view).flatMap((need) => {
    if (need.cause === 'retry') return isFailing ? { ...need, ways: [...need.ways, ...amending(view)] } : [];
    return hasEnded(status) && need.cause !== 'handback' ? [] : need;
  });
  const isExplained = view.halts?.length || tasks.some(({ cause }) => cause === 'retry');
  return [...ofRun, ...(status === 'failed' && !isExplained ? [ofFailure(view)] : []), ...tasks];
}

/** Whether a person may leave it as it is: it has ended, and no question about it is open. */
export function isDismissible(view: RunView): boolean {
  return stoppedAt(view, statusOf(view, true)) !== undefined && view.forge?.state !== 'waiting';
}

export function ofHalts({ halts = [], heardAt, run }: RunView): Need[] {
  const halt = { cause: 'halt', title: 'The run has halted', since: heardAt, ways: waysAfter('halt', run) };
  return halts.map((detail) => ({ ...halt, key: `halt ${detail}`, detail }));
}

function ofInterruption(view: RunView, status: RunStatus): Need[] {
  if (status !== 'interrupted') return [];
  const since = stoppedAt(view, status);
  const ways = [...waysAfter('interruption', view.run), ...waysAfter('cancellable', view.run)];
  return [
    {
      key: `interrupted ${since}`,
      cause: 'interrupted',
      title: 'The run is interrupted',
      detail: INTERRUPTED,
      since,
      ways,
    },
  ];
}

export function ofHold(view: RunView): Need[] {
  const { run, goal, since, spending } = view;
  const hold = holdOf({ ...view, status: view.state });
  const { waitsFor, waitId, reason } = hold;
  if (!waitsFor) return [];
  const ofGoal = goal?.state === 'waiting' ? goal : undefined;
  const ways = ofGoal ? waysOfGoal(run, ofGoal) : waysFor('run', hold, run);
  return [
    {
      // A goal's wait is announced twice, as its own and as the run's, so the time cannot name it.
      key: `${waitsFor} ${waitId ?? (ofGoal ? `${ofGoal.plan} ${spending.length}` : since)}`,
      cause: waitsFor,
      title: describeRunHold(waitsFor),
      detail: reason ?? ofGoal?.text,
      since: ofGoal?.amends ? view.heardAt : since,
      waitId,
      ways: ways[0]
        ? [...ways, ...(waitsFor === 'baseline' ? waysAfter('redBase', run) : [])]
        : waysAfter('interruption', run),
    },
  ];
}

/** No planner is behind a contract that a person wrote, so there is nobody to answer. */
export function waysOfGoal(run: string, goal: GoalView): Way[] {
  if (goal.state === 'failed') return waysAfter('failedPlanning', run);
  return waysFor('goal', goal, run).filter(({ button }) => !(goal.proposal?.byPerson && button?.does === 'answer'));
}

/** A spent budget or a paused provider stops many tasks, and the first stands for them. */
export function ofTasks(view: RunView): Need[] {
  const seen = new Set<string | undefined>();
  const inNeed = everyTask(view).filter((task) => task.state === 'waiting' || task.holder || hasGivenUp(view, task));
  return inNeed
    .sort((a, b) => a.since.localeCompare(b.since))
    .flatMap((task): Need[] => {
      const { plan, index, state, waitsFor, waitId, since, reason, holder } = task;
      const cause = holder ? 'handback' : state === 'waiting' ? (waitsFor ?? state) : 'retry';
      // The leader puts a question about a disputed boundary.
      if (seen.has(cause) || (state === 'waiting' && disputeIn(reason ?? ''))) return [];
      if (cause === 'budget' || cause === 'provider') seen.add(cause);
      const title = standing(holder ? { ...task, waitsFor: 'handback' } : task);
      const detail = holder && waitsFor !== 'handback' ? `${holder.who} holds it, in ${holder.folder}.` : reason;
      const key = `${plan} ${index} ${cause} ${waitId ?? since}`;
      return [{ key, cause, title, detail, since, task, waitId, ways: waysOfTask(view, task, fullName(task)) }];
    });
}

/** What a person may do about one task as it stands. `name` is what its commands call it. */
export function waysOfTask(run: Pick<RunView, 'mode'>, task: Judged, name: string): Way[] {
  const { state, waitsFor, mission, holder, reason } = task;
  if (holder && mission === undefined) return waysFor('task', { waitsFor: 'handback' }, name);
  if (hasGivenUp(run, task)) return waysAfter('failedTask', name);
  if (state === 'cancelled' && mission === undefined) return waysAfter('cancellation', name);
  const dispute = state === 'waiting' ? disputeIn(reason ?? '') : undefined;
  if (dispute) return waysFor('member', { waitsFor: 'approval' }, dispute);
  return state === 'waiting' || waitsFor === 'provider' || waitsFor === 'day' ? waysFor('task', task, name) : [];
}

/** For a run that failed with no task to blame. */
function ofFailure(view: RunView): Need {
  const { run, goal, mode, tasks, since, reason } = view;
  const failure = (title: string, ways: Way[]): Need => ({
    key: `failed ${since}`,
    cause: 'failed',
    title,
    detail: reason,
    since,
    ways,
  });
  if (goal?.state === 'failed' && !goal.amends) return failure('Planning failed', waysOfGoal(run, goal));
  const missing = tasks.filter(({ state }) => state !== 'accepted').length;
  if (mode?.name === 'map') return failure(`The map lacks ${counted(missing, 'item')}`, waysAfter('failedItems', run));
  const stop = stopOfFailure(tasks);
  return failure(FAILURES[stop], [...waysAfter(stop, run), ...amending(view)]);
}

/** Where a failed run stopped: before its tasks, among them, or after them. */
export function stopOfFailure(tasks: readonly Pick<TaskView, 'state' | 'attempts'>[]): keyof typeof FAILURES {
  if (isUnbegun(tasks)) return 'redBase';
  return tasks.length > 0 && tasks.every(({ state }) => state === 'accepted') ? 'failedWhole' : 'cancellation';
}

function ofFailedAmendment(view: RunView): Need[] {
  const { goal, heardAt: since } = view;
  if (goal?.state !== 'failed' || !goal.amends) return [];
  const detail = `Change: ${goal.text}\n${goal.reason ?? ''}`.trim();
  return [
    { key: `failed ${goal.plan}`, cause: 'failed', title: 'The amendment failed', detail, since, ways: amending(view) },
  ];
}

/** Whether a sentence can change the run now. */
export function isAmendable({ mode, goal, branch, pullRequest }: RunView): boolean {
  const hasPlan = !goal || goal.state === 'approved' || (goal.amends !== undefined && !isOpen(goal));
  return !mode && hasPlan && branch !== null && pullRequest?.state !== 'merged';
}

/** The run's latest plan, begun or not. An amendment names it, since each one makes another. */
export function latestPlan({ goal, plan }: Pick<RunView, 'goal' | 'plan'>): string {
  return goal && goal.state !== 'approved' ? goal.plan : plan;
}

function amending(view: RunView): Way[] {
  return isAmendable(view) ? waysAfter('amendable', view.run) : [];
}

/** A forge that is down or limited needs nobody. */
export function ofForge({ run, forge, issue, pullRequest, heardAt: since }: RunView): Need[] {
  const { state, reason: detail, waitId, code = '', head } = forge ?? {};
  const need = { cause: 'forge', detail, since, url: (pullRequest ?? issue)?.url };
  if (state === 'waiting') {
    const ways = waysAfter('forgeQuestion', run, waitId);
    const title = `Its ${issue && !pullRequest ? 'issue' : 'pull request'} needs a decision`;
    return [{ ...need, key: `forge ${waitId}`, title, waitId, ways }];
  }
  if (state !== 'retrying' || isPassing({ code })) return [];
  const ways = waysAfter('forgeTrouble', run);
  return [{ ...need, key: `forge ${code} ${head}`, title: 'Its pull request is held up', ways }];
}

/** Whether it has a result that no pull request carries. Only git can tell whether that has been applied. */
export function mayAwaitReview(view: RunView): boolean {
  const { base, head, forge, pullRequest } = view;
  const isOnForge = pullRequest !== undefined || (forge !== undefined && forge.state !== 'ended');
  return statusOf(view, true) === 'accepted' && head !== null && head !== base && !isOnForge;
}

export function ofResult({ run, head, since }: RunView): Need {
  const ways = [...waysAfter('reviewable', run), ...waysAfter('acceptance', run)];
  const detail = 'Its change is accepted, and is neither on your branch nor in a pull request.';
  return { key: `review ${head}`, cause: 'review', title: 'Ready to review', detail, since, ways };
}

export function ofQuestion({ id, asker, text, move }: OpenQuestion, since?: string): Need {
  const cause = move ? 'approval' : 'answer';
  const ways = waysFor('member', { waitsFor: cause }, id);
  return { key: `${id} ${since}`, cause, title: `${asker} asks`, detail: text, since, question: id, ways };
}

/** For the whole team: the day's budget is spent, or else this agent's provider is paused. */
export function ofLimit(detail: string, agent?: string): Need {
  const [cause, title] =
    agent === undefined
      ? (['day', "The day's budget is spent"] as const)
      : (['provider', `${agent} is paused`] as const);
  return { key: `${cause} ${agent}`, cause, title, detail, ways: waysFor('task', { waitsFor: cause }, '') };
}
