// The inbox as it is shown: each need with enough beside it to decide it, under its run.
import { digest } from '../common/slug.js';
import type { Caution } from '../evidence/caution.js';
import { describeEvidence } from '../evidence/describe.js';
import type { Proposal } from '../machines/goal/protocol.js';
import { latestPlan, type Need } from './inbox.js';
import type { RunView, TaskView } from './run-view.js';
import type { RunStatus } from './status.js';

export interface InboxItem extends Omit<Need, 'task'> {
  /** Absent from what concerns the whole team. */
  run?: string;
  latestPlan?: string;
  task?: Pick<TaskView, 'id' | 'mission' | 'description' | 'attempts' | 'holder'> & { hasChange: boolean };
  cautions: Caution[];
  /** The checks that failed, in words. */
  failed: string[];
  hasEvidence: boolean;
  /** The plan that is to be approved, and the goal or the change that it is for. */
  plan?: { goal: string; proposal: Proposal };
}

export interface InboxRun {
  run: string;
  /** Its goal, or else its project. */
  title: string;
  status: RunStatus;
  /** Against its budget, if it has one. */
  spent?: string;
  /** With it the run can be dismissed. It names how the run stands. */
  mark?: number;
}

export interface Inbox {
  /** Those of the whole team, then those of live runs from the oldest, then those of ended runs from the newest. */
  items: InboxItem[];
  /** The runs that have items. */
  runs: InboxRun[];
  dismissed: string[];
}

export function itemOf({ task, ...need }: Need, view?: RunView): InboxItem {
  const { goal, checks } = view ?? {};
  const ofWhole = need.cause === 'baseline' || need.cause === 'failed' ? (checks?.head ?? checks?.base) : undefined;
  const { evidence = [] } = task ?? ofWhole ?? {};
  const isPlan = need.waitId !== undefined && need.waitId === goal?.waitId;
  return {
    ...need,
    key: digest(`${view?.run} ${view?.plan} ${need.key}`),
    run: view?.run,
    latestPlan: view && latestPlan(view),
    task: task && {
      id: task.id,
      mission: task.mission,
      description: task.description,
      attempts: task.attempts,
      holder: task.holder,
      hasChange: Boolean(task.saved ?? task.commit ?? task.holder),
    },
    cautions: task?.cautions ?? [],
    failed: evidence.flatMap((item) => (item.passed ? [] : describeEvidence(item))),
    hasEvidence: evidence.length > 0,
    plan: isPlan && goal?.proposal ? { goal: goal.text, proposal: goal.proposal } : undefined,
  };
}
