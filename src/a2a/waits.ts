// Which of a run's waits a caller may free, what it is told of them, and what its words then mean.
import { bullets, paragraphs } from '../contract/manifest/markup.js';
import { isYes, readOrder } from '../forge/text/orders.js';
import type { Request } from '../machines/steering/act.js';
import { disputeIn } from '../machines/steering/question.js';
import { everyTask, fullName } from '../machines/steering/standing.js';
import { naming } from '../machines/steering/waits.js';
import { type Need, needsOf } from '../views/inbox.js';
import { type Layout, proposalParts, proposedName } from '../views/proposal.js';
import type { RunView } from '../views/run-view.js';

const MOST_LISTED = 20;

/**
 * The first that is the caller's: the plan for its own goal, or a question of its planner's or a worker's. All else is a
 * person's, such as a manual check, a side effect's repeat, a loan, a red base, a budget or an amendment.
 */
export function callersWait(view: RunView): Need | undefined {
  const { goal } = view;
  return needsOf(view, true).find(
    ({ waitId, task, cause }) =>
      waitId !== undefined && (task ? cause === 'answer' : waitId === goal?.waitId && !goal.amends),
  );
}

/** Words that do more than agree to a plan, or refuse it, go to the planner, since they may be a condition. */
export function requestFor({ cause }: Need, text: string): Request {
  if (cause !== 'approval') return { verb: 'answer', text };
  if (isYes(text) || readOrder(text).verb === 'approve') return { verb: 'approve', task: undefined };
  return /^\/?(no|reject(ed)?|cancel)[.!]*$/i.test(text)
    ? { verb: 'reject', task: undefined }
    : { verb: 'answer', text };
}

/** Empty if nothing waits. */
export function describeWaits(view: RunView): string {
  const own = callersWait(view);
  const persons = needsOf(view, true).filter(({ key }) => key !== own?.key);
  const disputes = everyTask(view).filter(({ state, reason }) => state === 'waiting' && disputeIn(reason ?? ''));
  const theirs = [
    ...persons.map((need) => paragraphs(whatWaits(need), bullets(commandsOf(view, need)))),
    ...disputes.map((task) => `${fullName(task)} waits: ${task.reason}`),
  ].slice(0, MOST_LISTED);
  return paragraphs(
    own ? askCaller(view, own) : '',
    theirs.length > 0 ? 'Only a person of the team can decide what follows. The task goes on once they have.' : '',
    ...theirs,
  );
}

function askCaller({ goal }: RunView, need: Need): string {
  if (need.cause !== 'approval' || !goal?.proposal) return paragraphs(whatWaits(need), 'Reply with your answer.');
  return paragraphs(
    `${need.title}. Nothing of it has run.`,
    ...proposalParts(goal.proposal, PLAIN),
    'Reply "approve" to run it, or "reject" to drop it. Any other reply tells the planner what to change, unless a person has changed the plan.',
  );
}

function whatWaits({ task, title, detail }: Need): string {
  return `${task ? `${fullName(task)} ` : ''}${title}${detail ? `: ${detail}` : '.'}`;
}

function commandsOf({ run }: RunView, { ways }: Need): string[] {
  return ways.map(({ command, purpose }) => `\`troupe ${naming(run, command)}\`: ${purpose}`);
}

const list = (title: string, items: string[]): string => `${title}:\n${bullets(items)}`;

const PLAIN: Layout = {
  lines: (lines) => lines.join('\n'),
  list,
  outline: (title, items) =>
    list(
      title,
      items.map((lines) => lines.join('\n')),
    ),
  tasks: (title, tasks) =>
    list(
      title,
      tasks.map((task) => [`${proposedName(task)}, by ${task.owner}: ${task.description}`, ...task.paths].join('\n')),
    ),
  commands: (title, commands) =>
    list(
      title,
      commands.map(({ command, purpose }) => `${purpose}: ${command.trim()}`),
    ),
  diff: (before, lines) => [before, ...lines].join('\n'),
};
