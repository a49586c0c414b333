import type { VNode } from 'preact';
import { withStops } from '../../../common/sentences.js';
import type { Proposal } from '../../../machines/goal/protocol.js';
import { termsOf } from '../../../machines/goal/terms.js';
import { type Layout, proposalParts, proposedName } from '../../../views/proposal.js';
import type { RunHead } from '../../protocol.js';
import { ChangeView } from '../change/change-view.js';
import { linkTo } from '../route.js';
import { Empty } from '../widgets/parts.js';
import { Some } from '../widgets/some.js';

interface Props {
  goal?: string;
  proposal: Proposal;
  /** The run whose planner has made the plan's edits. */
  run?: string;
}

export function WaitingPlan({ run: { run, goal } }: { run: RunHead }): VNode {
  if (!goal?.proposal)
    return (
      <Empty title="No plan waits for approval">
        <a href={linkTo({ view: 'graph', run })}>See the run's tasks</a>
      </Empty>
    );
  return (
    <section class="sheet">
      {goal.warning && <p class="reason prose is-waiting">{goal.warning}</p>}
      <PlanSummary key={goal.waitId} goal={goal.text} proposal={goal.proposal} run={run} />
    </section>
  );
}

/** What a person approves: the terminal's parts, in its order. */
export function PlanSummary({ goal, proposal, run }: Props): VNode {
  const layout: Layout<VNode> = {
    ...PAGE,
    diff: (before) => (
      <div>
        <p>{before}</p>
        {run && <ChangeView of={{ run, id: proposal.edits?.task }} version={proposal.draft} />}
      </div>
    ),
  };
  return (
    <section class="plan" aria-label="The plan">
      {goal && PAGE.lines([`Goal: ${goal}`])}
      {proposalParts(proposal, layout)}
    </section>
  );
}

const PAGE: Omit<Layout<VNode>, 'diff'> = {
  showsTerms: true,
  lines: (lines) => (
    <div>
      {lines.map((line) => {
        const colon = line.indexOf(':') + 1;
        return (
          <p key={line} class="prose">
            <b>{line.slice(0, colon)}</b>
            {line.slice(colon)}
          </p>
        );
      })}
    </div>
  ),
  list: (title, items) => titled(title, items, (item) => item),
  outline: (title, items) => titled(title, items, (lines) => lines.join('\n')),
  tasks: (title, tasks) => titled(title, tasks, (task) => <PlannedTask task={task} />, 'cards'),
  commands: (title, commands) =>
    titled(title, commands, ({ command, purpose }) => (
      <>
        <code>{command.trim()}</code> <span class="muted">{purpose}</span>
      </>
    )),
};

function titled<Item>(title: string, items: Item[], draw: (item: Item) => VNode | string, kind = 'points'): VNode {
  return (
    <div>
      <h3>{title}</h3>
      <ul class={kind}>
        <Some all={items} as="li">
          {(item, index) => (
            <li key={index} class="prose">
              {draw(item)}
            </li>
          )}
        </Some>
      </ul>
    </div>
  );
}

function PlannedTask({ task }: { task: Proposal['tasks'][number] }): VNode {
  const { owner, dependsOn, description, paths } = task;
  const terms = termsOf(task);
  return (
    <>
      <p>
        <b>{proposedName(task)}</b>{' '}
        <span class="muted">
          by {owner}
          {dependsOn.length > 0 && `, after ${dependsOn.join(', ')}`}
        </span>
      </p>
      <p>{withStops(description)}</p>
      {paths.length > 0 && (
        <p class="muted">
          <code>{paths.join(', ')}</code>
        </p>
      )}
      {terms.length > 0 && titled('Accepted only on these terms', terms, (term) => term)}
    </>
  );
}
