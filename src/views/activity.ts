// What agents do, in the words of the board, the page and the trail that is kept beside each log.
import type { Activity, AtWork } from '../common/activity.js';
import type { RunView, TaskView } from './run-view.js';

/** One thing that an agent did. A `note` is Troupe's own word, such as who began. */
export interface Deed {
  at: string;
  kind: Activity['kind'] | 'note';
  text: string;
}

/** What was last done for a task: by its worker, its reviewer, or a member whom one of those has asked. */
export function taskActivity(all: readonly AtWork[], { plan, id }: Pick<TaskView, 'plan' | 'id'>): string | undefined {
  const last = latest(all.filter((each) => each.plan === plan && each.task === id));
  if (!last) return undefined;
  const who = last.role === 'leaf' ? '' : `${last.role === 'member' ? last.member : last.role} `;
  return who + describeActivity(last.doing);
}

export function plannerActivity(all: readonly AtWork[], run: RunView['run']): string | undefined {
  const last = latest(all.filter((each) => each.run === run && each.role === 'planner'));
  return last && `planner ${describeActivity(last.doing)}`;
}

export function describeActivity(doing: Activity): string {
  return `${doing.kind}${doing.kind === 'says' ? ':' : ''} ${objectOf(doing)}`;
}

export function objectOf(doing: Activity): string {
  if (doing.kind === 'says') return doing.text;
  if (doing.kind === 'runs') return doing.command;
  return doing.kind === 'uses' ? doing.tool : doing.path;
}

/** Its further lines are indented, so that an agent's text cannot pass for a deed. */
export function trailLine({ at, kind, text }: Deed): string {
  return `${at} ${kind} ${text.replaceAll('\n', '\n\t')}\n`;
}

/** The text may begin in the middle of a deed, which is then left out. */
export function deedsIn(trail: string): Deed[] {
  const deeds = trail.matchAll(/(?<=^|\n)(\d\S+Z) (says|reads|edits|runs|uses|note) ([^\n]*(?:\n\t[^\n]*)*)/g);
  return [...deeds].map(([, at = '', kind, text = '']) => ({
    at,
    kind: kind as Deed['kind'],
    text: text.replaceAll('\n\t', '\n'),
  }));
}

function latest(some: readonly AtWork[]): AtWork | undefined {
  return some.toSorted((a, b) => a.at.localeCompare(b.at)).at(-1);
}
