import { useEffect, useState } from 'preact/hooks';
import { queryText } from './requests.js';

const ofRun = ['answer', 'plan', 'graph', 'tasks', 'review', 'deliver', 'timeline', 'checks', 'cost'] as const;
const views = ['', ...ofRun, 'inbox', 'new', 'runs', 'members', 'set-aside'] as const;
export type View = (typeof views)[number];

/** What the page shows, kept in the address after `#`. */
export interface Route {
  /** Empty for whichever suits the run. */
  view: View;
  /** Without it the page follows the latest run. */
  run?: string;
  /** The key of the open task. */
  task?: string;
  tab?: string;
  attempt?: string;
  member?: string;
}

export function useRoute(): Route {
  const [route, setRoute] = useState(currentRoute);
  useEffect(() => {
    const update = (): void => setRoute(currentRoute());
    addEventListener('hashchange', update);
    update();
    return () => removeEventListener('hashchange', update);
  }, []);
  return route;
}

export function linkTo({ view, ...query }: Route): string {
  const text = queryText(query);
  return `#/${view}${text && `?${text}`}`;
}

export function currentRoute(): Route {
  const [path, query] = location.hash.slice('#/'.length).split('?');
  return { ...Object.fromEntries(new URLSearchParams(query)), view: views.find((view) => view === path) ?? '' };
}
