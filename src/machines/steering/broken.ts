// What a person's acts mean to a run that one of its own machines has broken.
import { TroupeError } from '../../common/errors.js';
import type { Act } from './act.js';
import { isOpen, type Standing } from './standing.js';

/** Whether only new machines can take the run on, unless the cause goes away. */
export function needsRestart({ halts = [], waitsFor }: Standing): boolean {
  return halts.length > 0 || waitsFor === 'amendment';
}

/** Undefined where the act means what it always does. `report` only says how the run stands. */
export function forBroken(
  view: Standing,
  { verb, task, from }: Act,
): 'restart' | 'abandon' | 'resume' | 'report' | undefined {
  if (view.goal?.amends && isOpen(view.goal)) return undefined;
  if (!needsRestart(view)) {
    // It was to be retried, and the cause has gone meanwhile.
    const isMended = view.halts && !view.tasks.some(({ state }) => state === 'failed' || state === 'cancelled');
    return verb === 'retry' && isMended && (view.state === 'running' || view.state === 'accepted')
      ? 'resume'
      : undefined;
  }
  if (verb === 'retry' && from !== undefined)
    throw new TroupeError(
      'cannot-retry',
      `The run ${view.run} must be started afresh first. Run \`troupe retry\` with no --from.`,
    );
  if (verb === 'retry') return 'restart';
  if (verb === 'cancel' && task === undefined && view.state !== 'cancelled') return 'abandon';
  return verb === 'resume' && view.waitsFor === 'amendment' ? 'report' : undefined;
}
