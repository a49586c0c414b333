import { printableLine } from '../../common/printable.js';
import { withStops } from '../../common/sentences.js';
import type { Proposal } from '../../machines/goal/protocol.js';
import { type Step, stepsOf, waysAfter } from '../../machines/steering/waits.js';
import { waysOfGoal } from '../../views/inbox.js';
import { type Layout, proposalParts, proposedName } from '../../views/proposal.js';
import type { RunReport } from '../../views/run-report.js';
import type { GoalView } from '../../views/run-view.js';
import { standing, table } from './table.js';

/** The goal where it is what a report is about, as it is until its plan is approved. */
export function goalAtHand({ goal }: RunReport): GoalView | undefined {
  const isPast =
    goal?.state === 'approved' || (goal?.amends && (goal.state === 'cancelled' || goal.state === 'failed'));
  return isPast ? undefined : goal;
}

export function describeGoal({ run, status }: RunReport, goal: GoalView): string {
  const { text, amends, state, waitsFor, reason, proposal, warning } = goal;
  const what = amends ? 'amendment' : 'plan';
  const waiting = {
    approval: `The ${what} waits for your approval. Nothing of it has run.`,
    answer: 'The planner has a question:',
    budget: 'Planning waits for a larger budget.',
  };
  const news =
    Object.entries(waiting).find(([hold]) => hold === waitsFor)?.[1] ??
    (state === 'planning' ? `The ${what} is being made.` : state === 'answered' ? 'The answer:' : '');
  return [
    `${amends ? 'Change' : 'Goal'}: ${text}`,
    proposal && describeProposal(proposal),
    warning && `warning: ${warning}`,
    [amends ? news : `Run ${run} ${standing(status)}. ${news}`.trim(), reason].filter(Boolean).join('\n'),
  ]
    .filter(Boolean)
    .join('\n\n');
}

export function goalSteps({ run, status }: RunReport, goal: GoalView): Step[] {
  return stepsOf(status === 'interrupted' ? waysAfter('interruption', run) : waysOfGoal(run, goal));
}

export function describeProposal(proposal: Proposal): string {
  return proposalParts(proposal, TERMINAL).join('\n\n');
}

const TERMINAL: Layout = {
  lines: (lines) => lines.join('\n'),
  list: (title, items) => [`${printableLine(title)}:`, ...items.map((item) => `  - ${printableLine(item)}`)].join('\n'),
  outline: (title, items) => [`${title}:`, ...items.map((item) => `  ${item.join('\n    ')}`)].join('\n'),
  tasks: (title, tasks) => `${title}:\n${table(tasks.flatMap(taskRows), '  ')}`,
  commands(title, commands) {
    const width = Math.max(...commands.map(({ purpose }) => purpose.length));
    // A line break in a command changes what it does, so each of its lines is shown as one.
    const rows = commands.map(
      ({ command, purpose }) =>
        `  ${printableLine(purpose).padEnd(width)}  ${command.trim().replaceAll('\n', `\n${' '.repeat(width + 4)}`)}`,
    );
    return [`${title}:`, ...rows].join('\n');
  },
  diff: (before, lines, after) => [before, ...lines.map((line) => `  ${line}`), after].join('\n'),
};

function taskRows(task: Proposal['tasks'][number]): string[][] {
  const row = [proposedName(task), task.owner, withStops(task.description)];
  return task.paths.length > 0 ? [row, ['', '', task.paths.join(', ')]] : [row];
}
