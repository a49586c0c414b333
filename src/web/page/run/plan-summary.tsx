import { Fragment, type VNode } from 'preact';
import type { Proposal } from '../../../machines/goal/protocol.js';

/** What a person approves, beyond the tasks in the graph. Every command that will run is listed. */
export function PlanSummary({ goal, proposal }: { goal: string; proposal: Proposal }): VNode {
  const { level, reason, commands, changes, conflicts, risks, warnings, tasks } = proposal;
  const facts: Record<string, (string | undefined)[]> = {
    Goal: [goal],
    Approach: [[level, reason].filter(Boolean).join(': ')],
    Changes: [
      ...(changes?.tasks ?? []).map(({ task, action, details }) => [`${action} ${task}`, ...details].join('; ')),
      ...(changes?.settings ?? []),
    ],
    Paths: [[...new Set(tasks.flatMap(({ paths }) => paths))].join(', ')],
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
