import type { VNode } from 'preact';
import type { Project } from '../../../team/runs/new-work.js';
import { Choices } from '../widgets/controls.js';
import { Advice } from '../widgets/parts.js';

/** What stands in the way of new work, and what will check it. */
export function ProjectFacts({ project, onChange }: { project: Project; onChange(): void }): VNode {
  const { problem, hasSettings, isUnread, commands } = project;
  return (
    <>
      {problem && (
        <p class="reason prose is-failed" role="alert">
          <Advice text={problem} />
        </p>
      )}
      {!(hasSettings && isUnread) && <h2>The project's checks</h2>}
      {commands.length > 0 && (
        <ul class="points">
          {commands.map(({ command, purpose }, index) => (
            <li key={index} class="prose">
              <code>{command}</code> <span class="muted">{purpose}</span>
            </li>
          ))}
        </ul>
      )}
      {hasSettings && !isUnread && commands.length === 0 && (
        <p class="muted">
          <code>troupe.yaml</code> lists none under <code>verification</code>, so only a plan's own checks will run.
        </p>
      )}
      {!hasSettings && (
        <>
          <p class="muted">
            There is no <code>troupe.yaml</code>. Troupe can write one, with the project's tests and linters as checks
            of every change, and members that fit its code.
          </p>
          <Choices
            choices={[
              { label: 'Write troupe.yaml', act: () => ({ act: 'init', file: 'troupe.yaml' }), onDone: onChange },
            ]}
          />
        </>
      )}
    </>
  );
}
