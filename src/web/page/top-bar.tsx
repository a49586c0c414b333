import type { VNode } from 'preact';
import { useLayoutEffect, useState } from 'preact/hooks';
import type { Live } from './live.js';
import { address } from './requests.js';
import { linkTo, type Route } from './route.js';
import { Tabs } from './tabs.js';
import { RUN_TABS, TEAM_TABS } from './views.js';
import { Mark } from './widgets/parts.js';

export function TopBar({ live, route }: { live: Live; route: Route }): VNode {
  return (
    <header class="top">
      <a class="brand" href={linkTo({ view: '' })} title="The latest run">
        <img src={address('icon.svg')} alt="" width={20} height={20} />
        <b>Troupe</b>
        <span class="muted clip">{live.team}</span>
      </a>
      <Tabs name="Views" tabs={TEAM_TABS} live={live} route={route}>
        {live.run && (
          <a
            href={linkTo({ view: '', run: route.run })}
            aria-current={RUN_TABS.some(({ view }) => view === route.view)}
          >
            {route.run ? 'This run' : 'Latest run'}
          </a>
        )}
      </Tabs>
      <a class="button new-work" href={linkTo({ view: 'new' })} aria-keyshortcuts="n" title="New work (n)">
        New work
      </a>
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
