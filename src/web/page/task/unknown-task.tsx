import type { VNode } from 'preact';
import { linkTo, type Route } from '../route.js';

export function UnknownTask({ route: { view, run, task } }: { route: Route }): VNode {
  return (
    <aside class="panel" aria-label="Task">
      <header>
        <h2>No such task</h2>
        <a class="close" href={linkTo({ view, run })} aria-label="Close" title="Close (Esc)">
          ×
        </a>
      </header>
      <p class="prose" role="alert">
        The run {run} has no task <code>{task}</code>. It may be another run's, or a change of the plan may have removed
        it.
      </p>
      <p>
        <a href={linkTo({ view: 'tasks', run })}>See this run's tasks</a>
      </p>
    </aside>
  );
}
