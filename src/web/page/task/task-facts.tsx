import type { VNode } from 'preact';
import { shortHash } from '../../../common/caps.js';
import type { TaskTerms } from '../../../team/watching/task-terms.js';
import { describeAgentChange } from '../../../views/run-view.js';
import type { Cost, TaskRow } from '../../protocol.js';
import { linkTo, type Route } from '../route.js';
import { Folded } from '../widgets/folded.js';
import { Mark, TaskTime } from '../widgets/parts.js';
import { Some } from '../widgets/some.js';
import { money } from '../words.js';

const LISTED_AT_FIRST = 8;

interface Props {
  task: TaskRow;
  tasks: TaskRow[];
  cost: Cost | undefined;
  terms: TaskTerms | undefined;
  route: Route;
}

export function TaskFacts({ task, tasks, cost, terms, route }: Props): VNode {
  const related = (name: string, rows: TaskRow[]): VNode | false =>
    rows.length > 0 && (
      <>
        <dt>{name}</dt>
        <dd class="related">
          <Some all={rows} first={LISTED_AT_FIRST} as="span">
            {({ key, id, state }) => (
              <a key={key} href={linkTo({ view: route.view, run: route.run, task: key })}>
                <Mark state={state} />
                {id}
              </a>
            )}
          </Some>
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
      <Points name="Fallback" points={task.agentChanges?.map((change) => describeAgentChange(change))} />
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
      <Paths name="Paths" paths={terms?.paths} />
      <Paths name="Forbidden" paths={terms?.forbidden} />
      <Points name="Accepted when" points={terms?.criteria} />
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
      <Points name="Unfinished" points={task.remaining} />
    </dl>
  );
}

export function Paths({ name, paths }: { name: string; paths: string[] | undefined }): VNode | null {
  if (!paths?.length) return null;
  return (
    <>
      <dt>{name}</dt>
      <dd class="related">
        <Some all={paths} first={LISTED_AT_FIRST} as="span">
          {(path) => <code key={path}>{path}</code>}
        </Some>
      </dd>
    </>
  );
}

function Points({ name, points }: { name: string; points: string[] | undefined }): VNode | null {
  if (!points?.length) return null;
  return (
    <>
      <dt>{name}</dt>
      <dd>
        <ul class="criteria">
          <Some all={points} first={4} as="li">
            {(text, index) => (
              <li key={index} class="prose">
                <Folded text={text} />
              </li>
            )}
          </Some>
        </ul>
      </dd>
    </>
  );
}
