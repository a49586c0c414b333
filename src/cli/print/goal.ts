import { nameSome } from '../../common/caps.js';
import { counted } from '../../common/counted.js';
import { printableLine } from '../../common/printable.js';
import { shellWord } from '../../common/shell-word.js';
import type { Proposal, TaskChange } from '../../machines/goal/protocol.js';
import { termsOf } from '../../machines/goal/terms.js';
import { commandsFor, type Step } from '../../machines/steering/waits.js';
import type { RunReport } from '../../views/run-report.js';
import type { GoalView } from '../../views/run-view.js';
import { standing, table } from './table.js';

const MOST_DIFF_LINES = 120;

const LEVELS = { L1: 'one agent', L2: 'leaves only', L3: 'a team of owners' };

const ACTIONS: Record<TaskChange['action'], string> = {
  add: 'is new',
  redo: 'is done again',
  verify: 'is checked again, and repaired if it fails',
  continue: 'is unfinished, and goes on',
  ask: 'is a side effect that may have happened; it waits for your word',
  remove: 'is removed, and what it landed is taken back',
};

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

export function goalSteps({ run, status }: RunReport, { state, proposal, ...wait }: GoalView): Step[] {
  if (status === 'interrupted') return [[`resume ${run}`, 'go on']];
  if (state === 'failed')
    return [[`resume ${run}`, "plan again; if you have changed the agent's settings, give the goal anew instead"]];
  return commandsFor('goal', wait, run).filter(([command]) => !(proposal?.byPerson && command.startsWith('answer')));
}

export function describeProposal(proposal: Proposal): string {
  const { level, reason, intent, tasks, batches, criticalPath, conflicts, risks, commands, warnings, changes } =
    proposal;
  const { edits, attached = [] } = proposal;
  const about = [intent?.kind, intent?.scope, intent?.risk && `${intent.risk} risk`].filter(Boolean).join('; ');
  const width = Math.max(0, ...commands.map(({ purpose }) => purpose.length));
  return [
    lines(about && `Intent: ${about}`, level && `Level: ${level}, ${LEVELS[level]}. ${reason ?? ''}`.trim()),
    attached.length > 0 && `Attached: ${attached.join(', ')}`,
    list('Assumed', intent?.ambiguities ?? []),
    changes && describeChanges(changes),
    tasks.length > 0 && `Tasks:\n${table(tasks.flatMap(taskRows), '  ')}`,
    ...tasks.map((task) => list(`The terms of ${printableLine(task.id)}`, termsOf(task))),
    edits && describeEdits(edits),
    tasks.length > 1 &&
      lines(
        `Batches: ${batches.map((batch) => batch.join(', ')).join(' | ')}`,
        `Critical path: ${criticalPath.join(' -> ')}`,
      ),
    list('Conflicts', conflicts) || 'Conflicts: none',
    list('Risks', risks) || 'Risks: none',
    // A line break in a command changes what it does, so each of its lines is shown as one.
    commands.length > 0
      ? `Commands that will run:\n${commands
          .map(
            ({ command, purpose }) =>
              `  ${printableLine(purpose).padEnd(width)}  ${command.trim().replaceAll('\n', `\n${' '.repeat(width + 4)}`)}`,
          )
          .join('\n')}`
      : 'Commands that will run: none, so nothing is tested',
    list('Warnings', warnings),
  ]
    .filter(Boolean)
    .join('\n\n');
}

function describeChanges({ tasks, settings, kept }: NonNullable<Proposal['changes']>): string {
  return lines(
    'Changes:',
    ...tasks.flatMap(({ task, action, details }) => [
      `  ${task} ${ACTIONS[action]}.`,
      ...details.map((each) => `    ${each}`),
    ]),
    ...settings.map((each) => `  Settings: ${each}`),
    `  Kept as accepted: ${counted(kept, 'task')}.`,
  );
}

function describeEdits({ task, files, diff }: NonNullable<Proposal['edits']>): string {
  const all = diff.trimEnd().split('\n');
  return lines(
    `The planner has done ${task} itself, in ${nameSome(files)}. Once you approve, that is checked as any worker's change.`,
    ...(diff ? all.slice(0, MOST_DIFF_LINES) : []).map((line) => `  ${line}`),
    all.length > MOST_DIFF_LINES ? '  …' : '',
    `\`troupe diff ${shellWord(task)}\` shows all of it.`,
  );
}

function taskRows({ id, owner, kind, description, paths }: Proposal['tasks'][number]): string[][] {
  const row = [kind === 'mission' ? `${id} (mission)` : id, owner, description];
  return paths.length > 0 ? [row, ['', '', paths.join(', ')]] : [row];
}

function list(title: string, items: string[]): string {
  return items.length > 0 ? lines(`${title}:`, ...items.map((item) => `  - ${printableLine(item)}`)) : '';
}

function lines(...all: (string | undefined)[]): string {
  return all.filter(Boolean).join('\n');
}
