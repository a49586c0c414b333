import { Fragment, type VNode } from 'preact';
import type { Proposal } from '../../../machines/goal/protocol.js';
import { termsOf } from '../../../machines/goal/terms.js';
import { Diff } from '../task/diff.js';

/** What a person approves, beyond the tasks in the graph. Every command that will run is listed. */
export function PlanSummary({ goal, proposal }: { goal: string; proposal: Proposal }): VNode {
  const { level, reason, commands, changes, conflicts, risks, warnings, tasks, edits, attached = [] } = proposal;
  const facts: Record<string, (string | undefined)[]> = {
    Goal: [goal],
    Attached: [attached.join(', ')],
    Approach: [[level, reason].filter(Boolean).join(': ')],
    Changes: [
      ...(changes?.tasks ?? []).map(({ task, action, details }) => [`${action} ${task}`, ...details].join('\n  ')),
      ...(changes?.settings ?? []),
    ],
    Paths: [[...new Set(tasks.flatMap(({ paths }) => paths))].join(', ')],
    Terms: tasks.flatMap((task) => termsOf(task).map((term) => `${task.id}: ${term}`)),
    Risks: [...risks, ...conflicts, ...warnings],
  };
  return (
    <dl class="facts plan">
      {Object.entries(facts).map(
        ([name, lines]) =>
          lines.some(Boolean) && (
            <Fragment key={name}>
              <dt>{name}</dt>
              <dd>{lines.join('\n')}</dd>
            </Fragment>
          ),
      )}
      {edits && (
        <>
          <dt>Already done</dt>
          <dd>
            <p>The planner has changed {edits.files.join(', ')}. Once you approve, that is checked as any change.</p>
            <Diff text={edits.diff} />
          </dd>
        </>
      )}
      {commands.length > 0 && <dt>Will run</dt>}
      <dd>
        {commands.map(({ command, purpose }, index) => (
          <p key={index}>
            <code>{command}</code> <span class="muted">{purpose}</span>
          </p>
        ))}
      </dd>
    </dl>
  );
}
