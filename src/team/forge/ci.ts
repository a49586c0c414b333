import type { Status } from '../../forge/forge.js';
import type { Ci } from '../../machines/escort/protocol.js';

/** One red status is enough to act on, though others still run. */
export function ciOf(statuses: readonly Status[]): Ci {
  return (
    (['red', 'pending', 'green'] as const).find((state) => statuses.some((each) => each.state === state)) ?? 'none'
  );
}
