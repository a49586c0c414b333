import type { VNode } from 'preact';
import { memo } from 'preact/compat';
import type { TaskRow } from '../../protocol.js';
import { linkTo } from '../route.js';
import { Mark, TaskTime } from '../widgets/parts.js';
import { TaskName } from '../widgets/task-name.js';
import { standing } from '../words.js';
import type { Box } from './layout.js';

interface Props {
  task: TaskRow;
  leaves?: TaskRow[];
  /** What its agent, or that of a leaf, last did. */
  doing?: string;
  box: Box;
  run?: string;
  dense: boolean;
  critical: boolean;
  /** An edge joins it to the open task. */
  near: boolean;
  /** The key of the task or leaf that is open, if it is here. */
  open?: string;
  /** The graph is one stop for the Tab key; the arrows move within it. */
  tabStop: boolean;
}

export const GraphNode = memo(
  ({ task, leaves, doing, box, run, dense, critical, near, open, tabStop }: Props): VNode => {
    const link = (row: TaskRow, isStop: boolean) => ({
      href: linkTo({ view: 'graph', run, task: row.key }),
      tabIndex: isStop ? 0 : -1,
      title: `${row.id}: ${(row === task && doing) || row.description}`,
      'aria-current': row.key === open,
      'aria-label': `${row.id}, ${standing(row)}${critical && row === task ? ', on the critical path' : ''}`,
      'data-task': row.key,
    });
    return (
      <div
        class={`node is-${task.state}${critical ? ' critical' : ''}${near ? ' near' : ''}${open === task.key ? ' open' : ''}`}
        style={{ left: `${box.x}px`, top: `${box.y}px`, width: `${box.width}px`, height: `${box.height}px` }}
      >
        <a class="node-head" {...link(task, tabStop)}>
          <Mark state={task.state} />
          <TaskName id={task.id} />
          {!dense && (
            <>
              <span class="node-time">
                <TaskTime task={task} />
              </span>
              <span class="node-note clip">
                {doing ?? (
                  <>
                    <em>{standing(task)}</em>
                    {task.attempts > 1 && ` · try ${task.attempts}`} · {task.owner}
                  </>
                )}
              </span>
            </>
          )}
        </a>
        {leaves?.map((leaf) => (
          <a key={leaf.key} class="node-leaf" {...link(leaf, false)}>
            <Mark state={leaf.state} />
            <span class="clip">{leaf.id}</span>
          </a>
        ))}
      </div>
    );
  },
);
