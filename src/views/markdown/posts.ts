// What is put on an issue or a pull request when something waits for a person, or a run ends.

import { clip, LONGEST } from '../../common/caps.js';
import { counted } from '../../common/counted.js';
import { withStops } from '../../common/sentences.js';
import { bullets, paragraphs, quoted } from '../../contract/manifest/markup.js';
import type { Evidence } from '../../evidence/evidence.js';
import { inert, inertBlock, inertCode, inertLine } from '../../forge/text/inert.js';
import { everyTask, fullName, isUnbegun } from '../../machines/steering/standing.js';
import type { Step } from '../../machines/steering/waits.js';
import { hidden } from '../../system/redact.js';
import { describeRunHold, hasGivenUp } from '../needs.js';
import type { Matter } from '../notices.js';
import { type Layout, proposalParts, proposedName } from '../proposal.js';
import type { GoalView, RunView } from '../run-view.js';
import { isFeedback } from '../status.js';
import { evidenceTable, failureText } from './evidence.js';
import { withoutLocalPaths } from './local-paths.js';
import { fitted, LONGEST_POST, shortened } from './room.js';

const ROOM_OF_DETAIL = 40_000;

const AFTER_A_MERGE =
  'Troupe has pushed nothing for this. A further push to this branch, or to its base, is merged and checked again.';

const titled = (title: string, text: string): string => `**${inertLine(title)}**\n\n${text}`;

const MARKDOWN: Layout = {
  lines: (lines) => paragraphs(...lines.map(inertLine)),
  list: (title, items) => titled(title, bullets(items.map(inertLine))),
  outline: (title, items) =>
    titled(title, bullets(items.map(([line, ...details]) => withDetails(inertLine(line), details.map(inertLine))))),
  tasks: (title, tasks) =>
    titled(
      title,
      bullets(
        tasks.map((task) =>
          withDetails(
            `**${inertLine(proposedName(task))}**, by ${inertLine(task.owner)}: ${inertLine(withStops(task.description))}`,
            task.paths.length > 0 ? [task.paths.map(inertCode).join(', ')] : [],
          ),
        ),
      ),
    ),
  commands: (title, commands) =>
    titled(title, paragraphs(...commands.map(({ command, purpose }) => commandText(command.trim(), purpose)))),
  diff: (before, lines, after) =>
    paragraphs(inertLine(before), lines.length > 0 ? inertBlock(lines.join('\n'), 'diff') : '', inertLine(after)),
};

/** `hide` is given each text before it is cut or escaped, to take out what the forge must not see. */
export function postFor(matter: Matter, view: RunView, hide = (text: string): string => text): string {
  const goal = goalOf(matter, view);
  const shown = hidden({ matter, goal, evidence: evidenceOf(matter, view) }, (text) => withoutLocalPaths(hide(text)));
  const { title, detail, cause } = shown.matter;
  const isAnswer = goal?.state === 'answered';
  const proposal = cause === 'approval' ? shown.goal?.proposal : undefined;
  // The reason for a cancellation only names a user of Troupe's machine.
  const words = isAnswer || proposal ? shown.goal?.reason : cause === 'cancelled' ? undefined : detail;
  const whole = failureOfWhole(matter, view);
  const start = paragraphs(
    `**${isAnswer ? 'The planner answers' : inertLine(clip(whole ?? title))}**`,
    proposal && shown.goal?.amends ? `Change: ${inertLine(clip(shown.goal.text, LONGEST.finding))}` : '',
    words?.trim() ? shortened(words, ROOM_OF_DETAIL, (text) => quoted(inert(text))) : '',
  );
  const end = isAnswer
    ? ''
    : paragraphs(whole && view.pullRequest ? AFTER_A_MERGE : '', howToAnswer(shown.matter, view));
  const parts = [
    ...(proposal ? proposalParts(proposal, MARKDOWN) : []),
    shown.goal?.warning && `Warning: ${inertLine(shown.goal.warning)}`,
    evidenceTable(shown.evidence),
    failureText(shown.evidence),
  ].flatMap((part) => part || []);
  const more = (left: number): string =>
    `**${counted(left, 'part')} of this did not fit here.** Read all of it with ${inertCode(`troupe status ${view.run}`)} before you answer.`;
  const room = LONGEST_POST - start.length - end.length - 4;
  // A plan ends in its risks, commands and warnings, which must not be what is left out.
  const ordered = paragraphs(...parts).length + 2 > room ? [...parts.slice(-4), ...parts.slice(0, -4)] : parts;
  return paragraphs(start, ...fitted(ordered, room, more), end);
}

function goalOf({ event, task, title }: Matter, { goal }: RunView): GoalView | undefined {
  if (event === 'ended') return goal?.state === 'answered' && !goal.amends ? goal : undefined;
  return !task && goal?.state === 'waiting' && title === describeRunHold(goal.waitsFor) ? goal : undefined;
}

/** The heading for a run that failed though none of its tasks did. */
function failureOfWhole({ cause }: Matter, { tasks, checks }: RunView): string | undefined {
  if (cause !== 'failed' || tasks.length === 0 || tasks.some(({ state }) => state !== 'accepted')) return undefined;
  return checks.head?.passed === false ? 'The work as a whole fails its checks' : 'The work could not be completed';
}

/** What a person needs to have seen, to judge the matter. */
function evidenceOf({ cause, task: name }: Matter, view: RunView): Evidence[] {
  const failed = (evidence: Evidence[] = []): Evidence[] => evidence.filter(({ passed }) => !passed);
  if (cause === 'baseline') return failed(view.checks.base?.evidence);
  if (cause === 'failed')
    return failed((view.tasks.find((task) => hasGivenUp(view, task)) ?? view.checks.head)?.evidence);
  const { evidence = [] } = everyTask(view).find((task) => fullName(task) === name) ?? {};
  return cause === 'approval' ? evidence : cause === 'retry' ? failed(evidence) : [];
}

function howToAnswer({ event, cause, steps }: Matter, view: RunView): string {
  const here = new Map<string, string>();
  const atTerminal: string[] = [];
  for (const step of steps.filter(([command]) => !/^(status|apply)\b/.test(command))) {
    const reply = replyFor(step, cause);
    if (reply && !here.has(reply))
      here.set(reply, step[1].replace('--reason TEXT', 'a reason').replace(/; add --.*/, ''));
    else atTerminal.push(`${inertCode(`troupe ${step[0]}`)}: ${inertLine(step[1])}`);
  }
  if (cause === 'failed') {
    const isRound = view.tasks.some((task) => isFeedback(task) && hasGivenUp(view, task));
    if (isRound && view.pullRequest) here.set('`/reject`', 'give this round up, and keep the pull request as it is');
    if (!isUnbegun(view.tasks)) here.set('a plain comment', 'amend the run, by saying what to do differently');
  }
  if (event === 'waiting' || cause === 'failed') here.set('`/cancel`', 'stop the run');
  return paragraphs(
    atTerminal.length > 0 ? `At a terminal, in Troupe's checkout:\n\n${bullets(atTerminal)}` : '',
    here.size > 0
      ? `Here, if you have write access:\n\n${bullets([...here].map(([reply, purpose]) => `${reply}: ${purpose}`))}`
      : '',
  );
}

/** Undefined for what a comment cannot do, such as spending more. */
function replyFor([command]: Step, cause: string): string | undefined {
  if (/ --(narrow|done|budget)\b/.test(command) || cause === 'day' || cause === 'provider') return undefined;
  const [verb] = command.split(' ');
  if (verb === 'approve' || verb === 'reject') return `\`/${verb}\``;
  if (verb === 'retry' || (verb === 'resume' && cause !== 'halt')) return '`/retry`';
  return verb === 'answer' ? 'a plain comment' : undefined;
}

function withDetails(line: string, details: string[]): string {
  return details.length > 0 ? `${line}\n${bullets(details)}` : line;
}

/** A block keeps a command's line breaks, and code in a line wraps, so that no part of a long one is out of sight. */
function commandText(command: string, purpose: string): string {
  return `${inertLine(purpose)}:${command.includes('\n') ? `\n${inertBlock(command, 'sh')}` : ` ${inertCode(command)}`}`;
}
