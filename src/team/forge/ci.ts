import { clip } from '../../common/caps.js';
import { printableLine } from '../../common/printable.js';
import { digest } from '../../common/slug.js';
import { type Status, WORST_FIRST } from '../../forge/forge.js';
import type { Ci } from '../../machines/escort/protocol.js';
import type { Checks } from '../../machines/escort/standing.js';

const MOST_CHECKS = 100;

/** One red status is enough to act on, though others still run. */
export function ciOf(statuses: readonly Status[]): Ci {
  return WORST_FIRST.find((state) => statuses.some((each) => each.state === state)) ?? 'none';
}

/** The worst first. Whoever may set a status chooses its address, so only a web page's is kept. */
export function checksOf(statuses: readonly Status[], hide: (text: string) => string): Checks | undefined {
  if (statuses.length === 0) return undefined;
  const listed = statuses
    .toSorted((a, b) => WORST_FIRST.indexOf(a.state) - WORST_FIRST.indexOf(b.state) || a.name.localeCompare(b.name))
    .slice(0, MOST_CHECKS)
    .map(({ name, state, url = '' }) => ({
      name: clip(printableLine(hide(name)), 200),
      state,
      url: /^https?:\/\/\S{1,500}$/.test(url) ? hide(url) : undefined,
    }));
  return { listed, total: statuses.length };
}

/** Changes when any one of them does. */
export function stampOf(statuses: readonly Status[]): string {
  return digest(JSON.stringify(statuses.map(({ name, state }) => `${name} ${state}`).sort()));
}
