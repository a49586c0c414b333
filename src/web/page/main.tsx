import { render, type VNode } from 'preact';
import { useEffect } from 'preact/hooks';
import type { TaskRow } from '../protocol.js';
import { Graph } from './graph/graph.js';
import { Checks } from './lists/checks.js';
import { CostView } from './lists/cost.js';
import { Members } from './lists/members.js';
import { NoRun, Runs } from './lists/runs.js';
import { SetAsideView } from './lists/set-aside.js';
import { TaskList } from './lists/task-list.js';
import { type Live, useLive } from './live.js';
import { currentRoute, linkTo, type Route, useRoute, views } from './route.js';
import { Attention } from './run/attention.js';
import { Limits } from './run/limits.js';
import { needsOf } from './run/needs.js';
import { RunHeader } from './run/run-header.js';
import { TaskPanel } from './task/task-panel.js';
import { Timeline } from './timeline/timeline.js';
import { TopBar } from './top-bar.js';
import { Empty } from './widgets/parts.js';
import { hasEnded } from './words.js';

function App(): VNode {
  const route = useRoute();
  const live = useLive(route.run);
  const { run, team, connection } = live;
  const tasks = live.keys.flatMap((key) => live.tasks.get(key) ?? []);
  const waiting = needsOf(live);
  const title = `${waiting.length > 0 ? `(${waiting.length}) ` : ''}${run ? `${run.project}: ${run.status}` : team} · Troupe`;
  useEffect(() => {
    document.title = title;
  }, [title]);
  return (
    <>
      <TopBar live={live} route={route} />
      {connection === 'lost' && (
        <p class="notice" role="alert">
          <b>Connection lost.</b> What you see may be out of date. Trying again…
        </p>
      )}
      {connection === 'refused' && (
        <p class="notice" role="alert">
          <b>The server refused this page.</b> If <code>troupe ui</code> was started again, open the address that it
          printed.
          {route.run && (
            <>
              {' '}
              Or it has no such run: <a href={linkTo({ view: 'graph' })}>see the latest</a>.
            </>
          )}
        </p>
      )}
      <Attention needs={waiting} route={route} />
      {connection === 'live' && <Limits run={run?.run} version={run?.cost.launches} />}
      {run !== undefined && (
        <main>
          <Body live={live} tasks={tasks} route={route} />
        </main>
      )}
    </>
  );
}

function Body({ live, tasks, route }: { live: Live; tasks: TaskRow[]; route: Route }): VNode {
  const { run } = live;
  if (route.view === 'members') return <Members live={live} route={route} />;
  if (route.view === 'set-aside') return <SetAsideView count={live.setAside} />;
  if (!run) return <NoRun />;
  if (route.view === 'runs') return <Runs shown={run} />;
  const isEmpty = tasks.length === 0;
  const open = live.tasks.get(route.task ?? '');
  return (
    <>
      <RunHeader run={run} tasks={tasks} />
      <div class="work" key={run.run}>
        {route.view === 'graph' && isEmpty && (
          <Empty title={hasEnded(run.status) ? 'This run has no tasks' : 'The plan is being made'}>
            {run.goal?.text}
          </Empty>
        )}
        {route.view === 'graph' && !isEmpty && <Graph live={live} route={route} />}
        {route.view === 'tasks' && <TaskList tasks={tasks} route={route} />}
        {route.view === 'timeline' && <Timeline live={live} run={run} route={route} />}
        {route.view === 'checks' && <Checks run={run} />}
        {route.view === 'cost' && <CostView run={run} />}
        {open && <TaskPanel key={open.key} run={run} task={open} tasks={tasks} route={route} />}
      </div>
    </>
  );
}

/** A digit opens a view, and Escape closes the open task. */
function takeShortcut({ key, target, ctrlKey, metaKey, altKey }: KeyboardEvent): void {
  if (ctrlKey || metaKey || altKey || (target instanceof Element && target.matches('input, textarea'))) return;
  const { view, run, task } = currentRoute();
  const next = key === 'Escape' && task ? view : views[Number(key) - 1];
  if (next) location.hash = linkTo({ view: next, run });
}

addEventListener('keydown', takeShortcut);
render(<App />, document.body);
