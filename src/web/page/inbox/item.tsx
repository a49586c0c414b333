// The parts of an item that the strip and the inbox share.
import type { VNode } from 'preact';
import { fullName } from '../../../machines/steering/standing.js';
import type { InboxItem } from '../../../views/inbox-list.js';
import { keyOf } from '../../task-key.js';
import { linkTo, type Route } from '../route.js';
import { choicesOf, isLink } from '../run/choices.js';
import { Choices } from '../widgets/controls.js';
import { Mark, type State } from '../widgets/parts.js';

const MARKS: Record<string, State> = {
  retry: 'failed',
  failed: 'failed',
  halt: 'failed',
  interrupted: 'interrupted',
  review: 'accepted',
};

export function ItemMark({ item }: { item: InboxItem }): VNode {
  return <Mark state={MARKS[item.cause] ?? 'waiting'} />;
}

/** `view` is the one in which its task opens. */
export function ItemTitle({ item: { run, task, title }, view }: { item: InboxItem; view: Route['view'] }): VNode {
  return (
    <b>
      {task && <a href={linkTo({ view, run, task: keyOf(task) })}>{fullName(task)}</a>}
      {task && ' '}
      {title}
    </b>
  );
}

export function ItemChoices({ item }: { item: InboxItem }): VNode {
  const { run, task, waitId, question, ways, cause, latestPlan } = item;
  const status = cause === 'interrupted' || cause === 'failed' ? cause : undefined;
  const stood = task ? { attempts: task.attempts } : { status };
  const folder = task?.holder?.folder;
  const choices = choicesOf(ways, { run, task: task?.id, waitId, question, folder, stood, latestPlan });
  const links = ways.flatMap(({ button }) => (button && isLink(button) ? button : []));
  if (choices.length > 0) return <Choices choices={choices} open={cause === 'answer' || cause === 'budget'} />;
  return (
    <div class="choices">
      {links.map(({ label, does }) => (
        <a key={does} class="as-button" href={linkTo({ view: does, run })}>
          {label}
        </a>
      ))}
    </div>
  );
}
