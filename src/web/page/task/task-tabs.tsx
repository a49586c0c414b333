import type { VNode } from 'preact';
import type { LogEntry } from '../../../store/log-pages.js';
import type { TaskTerms } from '../../../team/watching/task-terms.js';
import { isAtWork } from '../../../views/status.js';
import type { RunHead, TaskDetail, TaskRow } from '../../protocol.js';
import { ChangeView } from '../change/change-view.js';
import type { Loaded } from '../requests.js';
import { linkTo, type Route } from '../route.js';
import { EvidenceList } from '../widgets/evidence.js';
import { Folded } from '../widgets/folded.js';
import { Await, Badge, Empty, Sentence, useNow } from '../widgets/parts.js';
import { standing } from '../words.js';
import { LogFiles, useLogs } from './logs.js';

export interface TabProps {
  run: RunHead;
  task: TaskRow;
  terms: TaskTerms | undefined;
  detail: Loaded<TaskDetail>;
  route: Route;
}

const FOLLOW_CHANGE_MS = 2000;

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

export function DiffTab({ run, task, route }: TabProps): VNode {
  const now = useNow(!route.attempt && (task.state === 'running' || task.holder !== undefined), FOLLOW_CHANGE_MS);
  const of = { run: run.run, id: task.id, mission: task.mission, attempt: route.attempt };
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
                {/* A task that an amended plan carried over has made no attempt under it. */}
                {attempt === 0 ? 'Sent back' : `Attempt ${attempt}`}
                {agent && `, by ${agent}`} <Badge state="failed">not accepted</Badge>
                {saved && <a href={linkTo({ ...route, tab: 'diff', attempt: String(attempt) })}>Its diff</a>}
              </h3>
              <Stalls task={task} attempt={attempt} />
              <p class="prose">
                <Folded text={reason} as={Sentence} />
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

export function OutputTab(props: TabProps): VNode {
  return (
    <Await loaded={useTaskLogs(props)}>
      {(all) => {
        const logs = all.filter(({ isTrail }) => !isTrail);
        if (logs.length > 0) return <LogFiles logs={logs} />;
        return <Empty title="No output">What its workers and checks print appears here.</Empty>;
      }}
    </Await>
  );
}

export function useTaskLogs({ run, task: { id, mission, state, since } }: TabProps): Loaded<LogEntry[]> {
  return useLogs({ run: run.run, id, mission }, isAtWork(state), `${state} ${since}`);
}
