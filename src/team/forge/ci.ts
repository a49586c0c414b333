import { type Status, WORST_FIRST } from '../../forge/forge.js';
import type { Ci } from '../../machines/escort/protocol.js';

/** One red status is enough to act on, though others still run. */
export function ciOf(statuses: readonly Status[]): Ci {
  return WORST_FIRST.find((state) => statuses.some((each) => each.state === state)) ?? 'none';
}
