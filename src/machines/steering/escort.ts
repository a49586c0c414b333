// What a person's acts mean to an accepted run's escort.
import type { EscortMail } from '../escort/protocol.js';
import type { ForgeStanding } from '../escort/standing.js';
import type { Act } from './act.js';
import { outdated } from './waits.js';

/** Undefined where the act is the run's. */
export function forEscort(
  { forge, status }: Partial<ForgeStanding> & { status: string },
  act: Act,
): EscortMail | undefined {
  const { verb, task, waitId, who } = act;
  if (!forge || forge.state === 'ended' || task !== undefined || status === 'running' || status === 'waiting')
    return undefined;
  if (verb === 'cancel') return { type: 'escort.close', reason: `${who} cancelled it.` };
  if (forge.waitId === undefined || (verb !== 'approve' && verb !== 'reject')) return undefined;
  if (waitId !== undefined && waitId !== forge.waitId) throw outdated();
  return { type: 'escort.rule', key: forge.waitId, isApproved: verb === 'approve' };
}
