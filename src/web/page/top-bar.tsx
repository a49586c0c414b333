import type { VNode } from 'preact';
import { useLayoutEffect, useState } from 'preact/hooks';
import type { Live } from './live.js';
import { address } from './requests.js';
import { linkTo, type Route, type View, views } from './route.js';
import { Mark } from './widgets/parts.js';

const LABELS: Record<View, string> = {
  graph: 'Graph',
  tasks: 'Tasks',
  timeline: 'Timeline',
  checks: 'Checks',
  cost: 'Cost',
  members: 'Members',
  runs: 'Runs',
  'set-aside': 'Set aside',
};

export function TopBar({ live, route }: { live: Live; route: Route }): VNode {
  return (
    <header class="top">
      <a class="brand" href={linkTo({ view: 'graph' })} title="The latest run">
        <img src={address('icon.svg')} alt="" width={20} height={20} />
        <b>Troupe</b>
        <span class="muted clip">{live.team}</span>
      </a>
      <nav class="tabs" aria-label="Views">
        {views.map((view, index) => (
          <a
            key={view}
            class={`to-${view}`}
            href={linkTo({ view, run: route.run })}
            aria-current={view === route.view}
            aria-keyshortcuts={`${index + 1}`}
            title={`${LABELS[view]} (${index + 1})`}
          >
            {LABELS[view]}
            {view === 'set-aside' && live.setAside > 0 && <span class="count">{live.setAside}</span>}
          </a>
        ))}
      </nav>
      <span class={`connection ${live.connection}`}>
        {live.connection === 'live' || live.connection === 'connecting' ? live.connection : 'offline'}
      </span>
      <ThemeButton />
    </header>
  );
}

/** The system's theme holds until a person picks one. */
function ThemeButton(): VNode {
  const [picked, setPicked] = useState(() => localStorage.getItem('theme'));
  const isDark = picked ? picked === 'dark' : matchMedia('(prefers-color-scheme: dark)').matches;
  const other = isDark ? 'light' : 'dark';
  useLayoutEffect(() => {
    if (!picked) return;
    document.documentElement.style.colorScheme = picked;
    localStorage.setItem('theme', picked);
  }, [picked]);
  return (
    <button
      type="button"
      class="quiet theme"
      aria-label={`Use the ${other} theme`}
      title={`Use the ${other} theme`}
      onClick={() => setPicked(other)}
    >
      <Mark state={isDark ? 'awake' : 'asleep'} />
    </button>
  );
}
