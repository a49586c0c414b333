// All that a person is shown of a plan before they approve it, at the terminal, on the dashboard and on a forge.
import { nameSome } from '../common/caps.js';
import { counted } from '../common/counted.js';
import { shellWord } from '../common/shell-word.js';
import type { Proposal, TaskChange } from '../machines/goal/protocol.js';
import { termsOf } from '../machines/goal/terms.js';

/** How each kind of part is written. Every text is raw, for the layout to make safe. */
export interface Layout<Part = string> {
  /** Its `tasks` has each one's terms beside it. */
  showsTerms?: boolean;
  lines(lines: string[]): Part;
  list(title: string, items: string[]): Part;
  /** Lines under a title, each with lines of its own. */
  outline(title: string, items: [line: string, ...details: string[]][]): Part;
  tasks(title: string, tasks: Proposal['tasks']): Part;
  commands(title: string, commands: Proposal['commands']): Part;
  diff(before: string, lines: string[], after: string): Part;
}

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

export function proposalParts<Part extends string | object>(proposal: Proposal, layout: Layout<Part>): Part[] {
  const { level, reason, intent, tasks, batches, criticalPath, conflicts, risks, commands, warnings, changes } =
    proposal;
  const { edits, attached = [] } = proposal;
  const lines = (...all: (string | undefined)[]): Part | false =>
    all.some(Boolean) && layout.lines(all.flatMap((line) => line || []));
  const list = (title: string, items: string[]): Part | false => items.length > 0 && layout.list(title, items);
  const about = [intent?.kind, intent?.scope, intent?.risk && `${intent.risk} risk`].filter(Boolean).join('; ');
  return [
    lines(about && `Intent: ${about}`, level && `Level: ${level}, ${LEVELS[level]}. ${reason ?? ''}`.trim()),
    attached.length > 0 && lines(`Attached: ${attached.join(', ')}`),
    list('Assumed', intent?.ambiguities ?? []),
    changes && describeChanges(changes, layout),
    tasks.length > 0 && layout.tasks('Tasks', tasks),
    ...tasks.map((task) => !layout.showsTerms && list(`The terms of ${task.id}`, termsOf(task))),
    edits && describeEdits(edits, layout),
    tasks.length > 1 &&
      lines(
        `Batches: ${batches.map((batch) => batch.join(', ')).join(' | ')}`,
        `Critical path: ${criticalPath.join(' -> ')}`,
      ),
    list('Conflicts', conflicts) || lines('Conflicts: none'),
    list('Risks', risks) || lines('Risks: none'),
    commands.length > 0
      ? layout.commands('Commands that will run', commands)
      : lines('Commands that will run: none, so nothing is tested'),
    list('Warnings', warnings),
  ].filter((part): part is Part => Boolean(part));
}

export function proposedName({ id, kind }: Proposal['tasks'][number]): string {
  return kind === 'mission' ? `${id} (mission)` : id;
}

function describeChanges<Part>(
  { tasks, settings, kept }: NonNullable<Proposal['changes']>,
  layout: Layout<Part>,
): Part {
  return layout.outline('Changes', [
    ...tasks.map(({ task, action, details }): [string, ...string[]] => [`${task} ${ACTIONS[action]}.`, ...details]),
    ...settings.map((each): [string] => [`Settings: ${each}`]),
    [`Kept as accepted: ${counted(kept, 'task')}.`],
  ]);
}

function describeEdits<Part>({ task, files, diff }: NonNullable<Proposal['edits']>, layout: Layout<Part>): Part {
  const all = diff ? diff.trimEnd().split('\n') : [];
  return layout.diff(
    `The planner has done ${task} itself, in ${nameSome(files)}. Once you approve, that is checked as any worker's change.`,
    [...all.slice(0, MOST_DIFF_LINES), ...(all.length > MOST_DIFF_LINES ? ['…'] : [])],
    `\`troupe diff ${shellWord(task)}\` shows all of it.`,
  );
}
