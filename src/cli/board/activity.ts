import type { Activity, AtWork } from '../../common/activity.js';
import type { TaskView } from '../../views/run-view.js';

/** What was last done for a task: by its worker, its reviewer, or a member whom one of those has asked. */
export function taskActivity(all: readonly AtWork[], { plan, id }: TaskView): string | undefined {
  const last = latest(all.filter((each) => each.plan === plan && each.task === id));
  if (!last) return undefined;
  const who = last.role === 'leaf' ? '' : `${last.role === 'member' ? last.member : last.role} `;
  return who + describe(last.doing);
}

export function plannerActivity(all: readonly AtWork[], run: string): string | undefined {
  const last = latest(all.filter((each) => each.run === run && each.role === 'planner'));
  return last && `planner ${describe(last.doing)}`;
}

function latest(some: readonly AtWork[]): AtWork | undefined {
  return some.toSorted((a, b) => a.at.localeCompare(b.at)).at(-1);
}

function describe(doing: Activity): string {
  if (doing.kind === 'says') return `says: ${doing.text}`;
  if (doing.kind === 'runs') return `runs ${doing.command}`;
  return `${doing.kind} ${doing.kind === 'uses' ? doing.tool : doing.path}`;
}
