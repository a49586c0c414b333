import type { VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import type { TaskTerms } from '../../../team/watching/task-terms.js';
import type { RunHead, TaskDetail, TaskRow } from '../../protocol.js';
import { isTroupes } from '../button-words.js';
import { useLoaded } from '../requests.js';
import { linkTo, type Route } from '../route.js';
import { cancelChoices, taskChoices } from '../run/choices.js';
import { Folded } from '../widgets/folded.js';
import { Advice, Badge, Sentence } from '../widgets/parts.js';
import { standing } from '../words.js';
import { ActivityTab } from './activity-tab.js';
import { Cautions } from './cautions.js';
import { TaskChoices } from './takeover.js';
import { TaskFacts } from './task-facts.js';
import { AttemptsTab, DiffTab, EvidenceTab, OutputTab } from './task-tabs.js';

const EVIDENCE = { tab: 'evidence', label: 'Evidence', Body: EvidenceTab };
const ACTIVITY = { tab: 'activity', label: 'Activity', Body: ActivityTab };
const TABS = [
  ACTIVITY,
  EVIDENCE,
  { tab: 'diff', label: 'Diff', Body: DiffTab },
  { tab: 'attempts', label: 'Attempts', Body: AttemptsTab },
  { tab: 'output', label: 'Output', Body: OutputTab },
];

const UNFINISHED = new Set<TaskRow['state']>(['pending', 'running', 'interrupted']);

interface Props {
  run: RunHead;
  task: TaskRow;
  tasks: TaskRow[];
  route: Route;
}

export function TaskPanel({ run, task, tasks, route }: Props): VNode {
  const query = { run: run.run, id: task.id, mission: task.mission };
  const detail = useLoaded<TaskDetail>('task', query, task);
  const terms =
    useLoaded<TaskTerms | null>('task/terms', query, `${task.state} ${task.waitsFor} ${task.since} ${run.status}`)
      .value ?? undefined;
  // Chosen once, so that what the person watches does not go when the task ends.
  const [usual] = useState(UNFINISHED.has(task.state) || task.holder ? ACTIVITY : EVIDENCE);
  const [wasRunning] = useState(task.state === 'running');
  const facts = <TaskFacts task={task} tasks={tasks} cost={detail.value?.cost} terms={terms} route={route} />;
  const chosen = TABS.find(({ tab }) => tab === route.tab) ?? usual;
  const choices = [...taskChoices(run, task), ...cancelChoices(run, task)];
  const base = { view: route.view, run: route.run };
  const heading = useRef<HTMLHeadingElement>(null);
  useEffect(() => {
    const opener = document.activeElement;
    heading.current?.focus();
    return () => {
      if (opener instanceof HTMLElement && document.activeElement === document.body) opener.focus();
    };
  }, []);

  return (
    <aside class="panel" aria-label="Task">
      <header>
        <h2 ref={heading} tabIndex={-1} class="prose">
          {task.id}
        </h2>
        <Badge state={task.state}>{standing(task)}</Badge>
        {task.untested && (
          <span class="tag" title="No command checked it">
            untested
          </span>
        )}
        <a class="close" href={linkTo(base)} aria-label="Close" title="Close (Esc)">
          ×
        </a>
      </header>
      <p class="prose">
        <Folded text={terms?.description ?? task.description} />
      </p>
      {task.reason && !task.holder && (
        <p class={`reason prose is-${task.state}`}>
          <Folded text={task.reason} as={isTroupes(task.waitsFor) ? Advice : Sentence} />
        </p>
      )}
      <Cautions cautions={task.cautions} />
      {wasRunning ? (
        <details class="about">
          <summary class="muted">Owner, paths and criteria</summary>
          {facts}
        </details>
      ) : (
        facts
      )}
      <TaskChoices run={run} task={task} terms={terms} others={choices} />
      <nav class="tabs" aria-label="About the task">
        {TABS.map(({ tab, label }) => (
          <a key={tab} href={linkTo({ ...base, task: task.key, tab })} aria-current={tab === chosen.tab}>
            {label}
            {tab === 'attempts' && task.attempts > 1 && <span class="count">{task.attempts}</span>}
          </a>
        ))}
      </nav>
      <chosen.Body run={run} task={task} detail={detail} terms={terms} route={route} />
    </aside>
  );
}
