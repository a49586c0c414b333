import type { VNode } from 'preact';
import type { TaskLog } from '../../../team/watching/task-work.js';
import type { TaskDetail, TaskRow } from '../../protocol.js';
import { ChangeView } from '../change/change-view.js';
import { type Loaded, type Query, useLoaded } from '../requests.js';
import { linkTo, type Route } from '../route.js';
import { EvidenceList } from '../widgets/evidence.js';
import { Log } from '../widgets/log.js';
import { Await, Badge, Empty, Sentence, useNow } from '../widgets/parts.js';
import { standing } from '../words.js';

export interface TabProps {
  task: TaskRow;
  query: Query;
  detail: Loaded<TaskDetail>;
  route: Route;
}

const FOLLOW_OUTPUT_MS = 1500;

const FOLLOW_CHANGE_MS = 3000;

export function EvidenceTab({ detail }: TabProps): VNode {
  return (
    <Await loaded={detail}>
      {({ evidence }) =>
        evidence.length > 0 ? (
          <EvidenceList evidence={evidence} />
        ) : (
          <Empty title="No evidence yet">It appears when the runtime has checked the task's work.</Empty>
        )
      }
    </Await>
  );
}

export function DiffTab({ task, query, route }: TabProps): VNode {
  const now = useNow(!route.attempt && (task.state === 'running' || task.holder !== undefined), FOLLOW_CHANGE_MS);
  const of = { run: String(query.run), id: task.id, mission: task.mission, attempt: route.attempt };
  return (
    <>
      {route.attempt && <p class="muted">Attempt {route.attempt}, which was not accepted.</p>}
      <ChangeView of={of} version={`${now} ${task.state} ${task.since} ${task.saved}`} />
    </>
  );
}

export function AttemptsTab({ task, detail, route }: TabProps): VNode {
  if (task.attempts === 0)
    return <Empty title="No attempt yet">Each attempt is listed here, with why it was not accepted.</Empty>;
  return (
    <Await loaded={detail}>
      {({ failures }) => (
        <>
          {failures.at(-1)?.attempt !== task.attempts && (
            <article class="attempt">
              <h3>
                Attempt {task.attempts}
                {task.agent && `, by ${task.agent}`} <Badge state={task.state}>{standing(task)}</Badge>
                <a href={linkTo({ ...route, tab: 'diff' })}>Its diff</a>
              </h3>
              <Stalls task={task} attempt={task.attempts} />
            </article>
          )}
          {failures.toReversed().map(({ attempt, agent, reason, saved, evidence }, index) => (
            <article key={index} class="attempt">
              <h3>
                Attempt {attempt}
                {agent && `, by ${agent}`} <Badge state="failed">not accepted</Badge>
                {saved && <a href={linkTo({ ...route, tab: 'diff', attempt: String(attempt) })}>Its diff</a>}
              </h3>
              <Stalls task={task} attempt={attempt} />
              <p class="prose">
                <Sentence text={reason} />
              </p>
              {saved && (
                <p class="muted prose">
                  Kept at <code>{saved}</code>
                </p>
              )}
              {evidence.length > 0 && <EvidenceList evidence={evidence} />}
            </article>
          ))}
        </>
      )}
    </Await>
  );
}

function Stalls({ task: { stalls = [] }, attempt }: { task: TaskRow; attempt: number }): VNode {
  return (
    <>
      {stalls
        .filter((stall) => stall.attempt === attempt)
        .map(({ reason }, index) => (
          <p key={index} class="muted prose">
            {reason}
          </p>
        ))}
    </>
  );
}

export function OutputTab({ task, query }: TabProps): VNode {
  const now = useNow(task.state === 'running' || task.state === 'produced', FOLLOW_OUTPUT_MS);
  const loaded = useLoaded<TaskLog[]>('task/output', query, `${now} ${task.state} ${task.since}`);
  return (
    <Await loaded={loaded}>
      {(logs) => {
        const written = logs.filter(({ text }) => text);
        if (written.length === 0)
          return <Empty title="No output">What its workers and checks print appears here.</Empty>;
        return written.map(({ name, text, cut }) => (
          <details key={name} class="file" open>
            <summary>
              <code class="clip">{name}</code>
              {cut && <span class="tag">its end only</span>}
            </summary>
            <Log text={text} label={name} />
          </details>
        ));
      }}
    </Await>
  );
}
