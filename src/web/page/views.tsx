// Every view of the page: its address, its tab, its key and its body.

import type { VNode } from 'preact';
import type { RunHead, TaskRow } from '../protocol.js';
import { Deliver } from './deliver/deliver.js';
import { Graph } from './graph/graph.js';
import { InboxView } from './inbox/inbox.js';
import { Checks } from './lists/checks.js';
import { CostView } from './lists/cost.js';
import { Runs } from './lists/runs.js';
import { SetAsideView } from './lists/set-aside.js';
import { TaskList } from './lists/task-list.js';
import type { Live } from './live.js';
import { Members } from './members/members.js';
import { Review } from './review/review.js';
import type { Route, View } from './route.js';
import { Answer, endsWithAnswer } from './run/answer.js';
import { WaitingPlan } from './run/plan-summary.js';
import { Start } from './start/start.js';
import { PlannerAtWork } from './task/planner.js';
import { Timeline } from './timeline/timeline.js';
import { Empty } from './widgets/parts.js';
import { hasEnded } from './words.js';

export interface OfTeam {
  live: Live;
  route: Route;
}

export interface OfRun extends OfTeam {
  run: RunHead;
  tasks: TaskRow[];
}

export interface Tab<Props> {
  view: View;
  label: string;
  shortcut: string;
  Body(props: Props): VNode;
  /** Whether it has a tab. Absent where it always has. */
  isListed?(live: Live): boolean;
  /** The number beside its label. */
  count?(live: Live): number;
}

export const TEAM_TABS: Tab<OfTeam>[] = [
  { view: 'inbox', label: 'Inbox', shortcut: 'i', Body: InboxView, count: ({ inbox }) => inbox.items.length },
  {
    view: 'runs',
    label: 'Runs',
    shortcut: '7',
    Body: Runs,
  },
  { view: 'members', label: 'Members', shortcut: '6', Body: Members },
  {
    view: 'set-aside',
    label: 'Set aside',
    shortcut: '8',
    Body: ({ live }) => <SetAsideView count={live.setAside} />,
    count: ({ setAside }) => setAside,
  },
  { view: 'new', label: 'New work', shortcut: 'n', Body: Start, isListed: () => false },
];

export const RUN_TABS: Tab<OfRun>[] = [
  { view: 'answer', label: 'Answer', shortcut: 'a', Body: Answer, isListed: ({ run }) => !!run && endsWithAnswer(run) },
  { view: 'plan', label: 'Plan', shortcut: 'p', Body: WaitingPlan, isListed: ({ run }) => !!run?.goal?.proposal },
  { view: 'graph', label: 'Graph', shortcut: '1', Body: GraphOnceThereAreTasks },
  { view: 'tasks', label: 'Tasks', shortcut: '2', Body: TaskList },
  { view: 'review', label: 'Review', shortcut: 'r', Body: Review },
  { view: 'deliver', label: 'Deliver', shortcut: 'd', Body: Deliver, isListed: ({ run }) => !!run?.branch },
  { view: 'timeline', label: 'Timeline', shortcut: '3', Body: Timeline },
  { view: 'checks', label: 'Checks', shortcut: '4', Body: Checks },
  { view: 'cost', label: 'Cost', shortcut: '5', Body: CostView },
];

/** For an address that names none. */
export function usualView({ run }: Live): View {
  if (!run) return 'new';
  if (run.goal?.proposal) return 'plan';
  return endsWithAnswer(run) && hasEnded(run.status) ? 'answer' : 'graph';
}

function GraphOnceThereAreTasks({ live, run, tasks, route }: OfRun): VNode {
  if (tasks.length > 0) return <Graph live={live} route={route} />;
  if (run.goal && run.status !== 'accepted') return <PlannerAtWork run={run} />;
  return <Empty title="This run has no tasks">{run.goal?.text}</Empty>;
}
