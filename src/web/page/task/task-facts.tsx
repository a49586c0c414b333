import type { VNode } from 'preact';
import { shortHash } from '../../../common/caps.js';
import { describeAgentChange } from '../../../views/run-view.js';
import type { Cost, TaskRow } from '../../protocol.js';
import { linkTo, type Route } from '../route.js';
import { Mark, TaskTime } from '../widgets/parts.js';
import { money } from '../words.js';

const MOST_LINKED = 12;

interface Props {
  task: TaskRow;
  tasks: TaskRow[];
  cost: Cost | undefined;
  route: Route;
}

export function TaskFacts({ task, tasks, cost, route }: Props): VNode {
  const related = (name: string, rows: TaskRow[]): VNode | false =>
    rows.length > 0 && (
      <>
        <dt>{name}</dt>
        <dd class="related">
          {rows.slice(0, MOST_LINKED).map(({ key, id, state }) => (
            <a key={key} href={linkTo({ view: route.view, run: route.run, task: key })}>
              <Mark state={state} />
              {id}
            </a>
          ))}
          {rows.length > MOST_LINKED && <span class="muted">and {rows.length - MOST_LINKED} more</span>}
        </dd>
      </>
    );
  const dependencies = new Set(task.dependsOn);

  return (
    <dl class="facts">
      <dt>Owner</dt>
      <dd>
        {task.owner === 'leader' ? (
          task.owner
        ) : (
          <a href={linkTo({ view: 'members', run: route.run, member: task.owner })}>{task.owner}</a>
        )}
      </dd>
      {task.agent && (
        <>
          <dt>Agent</dt>
          <dd>{task.agent}</dd>
        </>
      )}
      {task.agentChanges && (
        <>
          <dt>Fallback</dt>
          <dd class="prose">{task.agentChanges.map((change) => describeAgentChange(change)).join('\n')}</dd>
        </>
      )}
      {related(
        'Mission',
        tasks.filter(({ id, mission }) => mission === undefined && id === task.mission),
      )}
      {related(
        'Depends on',
        tasks.filter(({ id, mission }) => mission === task.mission && dependencies.has(id)),
      )}
      {related(
        'Leaves',
        tasks.filter(({ mission }) => task.mission === undefined && mission === task.id),
      )}
      {task.startedAt && (
        <>
          <dt>Time</dt>
          <dd>
            <TaskTime task={task} />
          </dd>
        </>
      )}
      {!!cost?.launches && (
        <>
          <dt>Cost</dt>
          <dd>{money(cost)}</dd>
        </>
      )}
      {task.commit && (
        <>
          <dt>Commit</dt>
          <dd>
            <code>{shortHash(task.commit)}</code>
          </dd>
        </>
      )}
      {!!task.remaining?.length && (
        <>
          <dt>Unfinished</dt>
          <dd class="prose">{task.remaining.join('\n')}</dd>
        </>
      )}
    </dl>
  );
}
