import type { VNode } from 'preact';
import { memo } from 'preact/compat';
import { useState } from 'preact/hooks';
import { counted } from '../../../common/counted.js';
import type { TaskRow } from '../../protocol.js';
import type { Live } from '../live.js';
import { linkTo, type Route } from '../route.js';
import { moveByArrow } from '../widgets/arrow-keys.js';
import { Badge, Empty, Mark, Search, TaskTime } from '../widgets/parts.js';
import { TaskName } from '../widgets/task-name.js';
import { standing } from '../words.js';

export function TaskList({ live, tasks, route }: { live: Live; tasks: TaskRow[]; route: Route }): VNode {
  const [search, setSearch] = useState('');
  const [only, setOnly] = useState<TaskRow['state']>();
  const counts = new Map<TaskRow['state'], number>(only ? [[only, 0]] : []);
  for (const { state } of tasks) counts.set(state, (counts.get(state) ?? 0) + 1);
  const matches = ({ id, owner, description, state }: TaskRow): boolean =>
    (!only || state === only) && `${id} ${owner} ${description}`.toLowerCase().includes(search.trim().toLowerCase());
  const shown = tasks.filter(matches);
  return (
    <section class="task-list" aria-label="Tasks">
      <div class="toolbar">
        <Search label="Find a task" hint="Find a task, owner or word" value={search} set={setSearch} />
        {[...counts].sort().map(([state, count]) => (
          <button
            key={state}
            type="button"
            class="chip"
            aria-pressed={only === state}
            onClick={() => setOnly(only === state ? undefined : state)}
          >
            <Mark state={state} /> {state} <span class="muted">{count}</span>
          </button>
        ))}
      </div>
      {/* biome-ignore lint/a11y/noStaticElementInteractions: it takes the keys of the links inside it */}
      <div class="scroll" onKeyDown={moveByArrow}>
        <div class="task-row heading" aria-hidden="true">
          <span>Task</span>
          <span>State</span>
          <span>Owner</span>
          <span>Description</span>
          <span class="number">Attempts</span>
          <span class="number">Time</span>
        </div>
        {shown.map((task, index) => (
          <Row
            key={task.key}
            task={task}
            doing={live.doing.get(task.key)}
            run={route.run}
            isOpen={task.key === route.task}
            isFirst={index === 0}
          />
        ))}
        {shown.length === 0 && <Empty title="No task matches">Clear the search, or the state that is chosen.</Empty>}
      </div>
    </section>
  );
}

const Row = memo(
  ({
    task,
    doing,
    run,
    isOpen,
    isFirst,
  }: {
    task: TaskRow;
    doing?: string;
    run?: string;
    isOpen: boolean;
    isFirst: boolean;
  }): VNode => (
    <a
      class="task-row"
      href={linkTo({ view: 'tasks', run, task: task.key })}
      aria-current={isOpen}
      tabIndex={isFirst || isOpen ? 0 : -1}
      data-task={task.key}
    >
      <span class="task-name">
        {task.mission !== undefined && (
          <span class="muted" title={`A leaf of ${task.mission}`}>
            ↳{' '}
          </span>
        )}
        <TaskName id={task.id} />
      </span>
      <span>
        <Badge state={task.state}>{standing(task)}</Badge>
      </span>
      <span class="clip">{task.owner}</span>
      <span class="clip muted">
        {task.cautions.length > 0 && (
          <span class="tag caution" title={task.cautions.map(({ kind }) => kind).join(', ')}>
            {counted(task.cautions.length, 'caution')}
          </span>
        )}{' '}
        {task.untested && <span class="tag">untested</span>}{' '}
        {doing ? (
          <span class="doing-now" title={task.description}>
            {doing}
          </span>
        ) : (
          task.description
        )}
      </span>
      <span class="number">{task.attempts || ''}</span>
      <span class="number">
        <TaskTime task={task} />
      </span>
    </a>
  ),
);
