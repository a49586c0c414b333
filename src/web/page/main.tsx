import { render, type VNode } from 'preact';
import { useEffect } from 'preact/hooks';
import { clip } from '../../common/caps.js';
import { isCalled } from '../../machines/steering/standing.js';
import { useLive } from './live.js';
import { ActNotices, ConnectionNotice, UnknownRun } from './notices.js';
import { currentRoute, linkTo, useRoute } from './route.js';
import { Attention } from './run/attention.js';
import { Limits } from './run/limits.js';
import { RunHeader } from './run/run-header.js';
import { Start } from './start/start.js';
import { Tabs } from './tabs.js';
import { TaskPanel } from './task/task-panel.js';
import { UnknownTask } from './task/unknown-task.js';
import { TopBar } from './top-bar.js';
import { type OfTeam, RUN_TABS, TEAM_TABS, usualView } from './views.js';

function App(): VNode {
  const typed = useRoute();
  const live = useLive(typed.run);
  const route = { ...typed, view: typed.view || usualView(live) };
  const { run, team, connection } = live;
  const waiting = live.inbox.items;
  const title = `${waiting.length > 0 ? `(${waiting.length}) ` : ''}${run ? `${run.status}: ${clip(run.title, 60)}` : team} · Troupe`;
  useEffect(() => {
    document.title = title;
  }, [title]);
  return (
    <>
      <TopBar live={live} route={route} />
      <ConnectionNotice />
      <ActNotices />
      <Attention live={live} route={route} />
      {connection === 'live' && <Limits version={run?.cost.launches} />}
      {run !== undefined && (
        <main>
          <Body live={live} route={route} />
        </main>
      )}
    </>
  );
}

function Body({ live, route }: OfTeam): VNode {
  const { run } = live;
  const ofTeam = TEAM_TABS.find(({ view }) => view === route.view);
  if (ofTeam) return <ofTeam.Body live={live} route={route} />;
  if (live.unknownRun) return <UnknownRun why={live.unknownRun} />;
  if (!run) return <Start live={live} route={route} />;
  const tasks = live.keys.flatMap((key) => live.tasks.get(key) ?? []);
  const open = live.tasks.get(route.task ?? '') ?? tasks.find((task) => isCalled(task, route.task ?? ''));
  const ofRun = RUN_TABS.find(({ view }) => view === route.view);
  // A task's name means another task in another run.
  const pinned = { ...route, run: run.run };
  return (
    <>
      <RunHeader run={run} tasks={tasks} />
      <Tabs name="Views of the run" tabs={RUN_TABS} live={live} route={route} />
      <div class="work" key={run.run}>
        {ofRun && <ofRun.Body live={live} run={run} tasks={tasks} route={pinned} />}
        {open && <TaskPanel key={open.key} run={run} task={open} tasks={tasks} route={pinned} />}
        {!open && route.task !== undefined && <UnknownTask route={pinned} />}
      </div>
    </>
  );
}

/** Each view has a key, and Escape closes the open task. */
function takeShortcut({ key, target, ctrlKey, metaKey, altKey }: KeyboardEvent): void {
  if (ctrlKey || metaKey || altKey || (target instanceof Element && target.matches('input, textarea, select'))) return;
  const { view, run, task } = currentRoute();
  const next =
    key === 'Escape' && task ? view : [...RUN_TABS, ...TEAM_TABS].find(({ shortcut }) => shortcut === key)?.view;
  if (next) location.hash = linkTo({ view: next, run });
}

addEventListener('keydown', takeShortcut);
render(<App />, document.body);
