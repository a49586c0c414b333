// What a person may do with a run's result, and what stands in the way.
import { TroupeError } from '../../common/errors.js';
import { escortState } from '../../store/machine-state.js';
import { connect } from '../forge/connection.js';
import { isLookedAfter } from '../forge/look-after.js';
import type { Hosting } from '../hosting.js';
import { type Delivery, deliveryOf } from './delivery.js';

export interface WaysToDeliver {
  checkout?: Delivery;
  /** Until the run is on its way there, `base` is the branch that the person's follows, if any. */
  forge: { name: string; base?: string; isLookedAfter: boolean } | { problem: string };
}

export async function waysToDeliver(hosting: Hosting, run: string): Promise<WaysToDeliver> {
  const view = await hosting.watcher.view(run);
  const [checkout, forge] = await Promise.all([deliveryOf(hosting.session, view), forgeOf(hosting, view.run)]);
  return { checkout, forge };
}

async function forgeOf(hosting: Hosting, run: string): Promise<WaysToDeliver['forge']> {
  const brief = (await escortState(hosting.session, run))?.brief;
  try {
    if (brief)
      return { name: brief.forge, base: brief.base, isLookedAfter: await isLookedAfter(hosting.session.bus, run) };
    const { name, remote } = await connect(hosting);
    return { name, base: await remote.upstream(), isLookedAfter: false };
  } catch (error) {
    if (error instanceof TroupeError) return { problem: error.message };
    throw error;
  }
}
