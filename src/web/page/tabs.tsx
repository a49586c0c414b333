import type { ComponentChildren, VNode } from 'preact';
import type { Live } from './live.js';
import { linkTo, type Route } from './route.js';
import type { Tab } from './views.js';

interface Props {
  name: string;
  tabs: Tab<never>[];
  live: Live;
  route: Route;
  /** Links to put before them. */
  children?: ComponentChildren;
}

export function Tabs({ name, tabs, live, route, children }: Props): VNode {
  return (
    <nav class="tabs" aria-label={name}>
      {children}
      {tabs
        .filter(({ isListed }) => isListed?.(live) ?? true)
        .map(({ view, label, shortcut, count }) => (
          <a
            key={view}
            href={linkTo({ view, run: route.run })}
            aria-current={view === route.view}
            aria-keyshortcuts={shortcut}
            title={`${label} (${shortcut})`}
          >
            {label}
            {!!count?.(live) && <span class="count">{count(live)}</span>}
          </a>
        ))}
    </nav>
  );
}
