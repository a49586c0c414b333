import { clip } from '../../common/caps.js';
import { groupBy } from '../../common/group-by.js';
import { printable, printableLine } from '../../common/printable.js';
import { fullName } from '../../machines/steering/standing.js';
import { naming, type Step } from '../../machines/steering/waits.js';
import { cautionLines } from '../../views/evidence-sections.js';
import type { Inbox, InboxItem, InboxRun } from '../../views/inbox-list.js';
import { duration } from './checking.js';
import { standing, table } from './table.js';

/** As a notice has them. */
export function inboxJson({ items }: Inbox): object {
  return {
    items: items.map((item) => ({
      run: item.run ?? null,
      task: item.task ? fullName(item.task) : null,
      cause: item.cause,
      text: headline(item),
      detail: item.detail ?? null,
      since: item.since ?? null,
      choices: stepsFor(item).map(([command, purpose]) => ({ command, purpose })),
    })),
  };
}

export function describeInbox({ items, runs }: Inbox, program: string): string {
  if (items.length === 0) return 'Nothing waits for you.';
  const commands = (steps: Step[], indent: string): string =>
    table(
      steps.map(([command, purpose]) => [`${program} ${command}`, `# ${purpose}`]),
      indent,
      Number.POSITIVE_INFINITY,
    );
  const groups = [...groupBy(items, ({ run }) => run)].map(([id, some]) => {
    const run = runs.find((each) => each.run === id);
    const dismissal: Step[] = run?.mark ? [[`inbox --dismiss ${id}`, 'take the run off this list']] : [];
    const described = some.flatMap((item) => [describeItem(item), commands(stepsFor(item), '    ')]);
    return [run ? heading(run) : 'The team:', ...described, commands(dismissal, '  ')].filter(Boolean).join('\n');
  });
  return groups.join('\n\n');
}

function heading({ run, status, title, spent }: InboxRun): string {
  return `Run ${run} ${standing(status)}: ${clip(printableLine(title), 80)}${spent ? ` (spent: ${spent})` : ''}`;
}

function describeItem(item: InboxItem): string {
  const { since, task, detail, failed, cautions } = item;
  const facts = [task?.description, detail, ...failed, ...cautions.map((each) => `Caution: ${cautionLines(each)[0]}`)];
  const lines = [...new Set(facts)].flatMap((fact) => (fact ? printable(fact).split('\n') : []));
  const age = since ? ` (${duration(since, Date.now())} ago)` : '';
  return [`  ${printableLine(headline(item))}${age}`, ...lines].join('\n    ');
}

function headline({ task, title }: InboxItem): string {
  return task ? `Task ${fullName(task)}: ${title}` : title;
}

function stepsFor({ run, question, ways, plan }: InboxItem): Step[] {
  const steps = ways.map(({ command, purpose }): Step => [run && !question ? naming(run, command) : command, purpose]);
  return plan ? [[`status ${run}`, 'read the plan'], ...steps] : steps;
}
