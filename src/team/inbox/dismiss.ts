import { TroupeError } from '../../common/errors.js';
import { outdated } from '../../machines/steering/waits.js';
import type { Session } from '../../session/session.js';
import { findRun, readRun } from '../../store/journal.js';
import { placeOf, putAway, putBack } from '../../store/put-away.js';
import { isDismissible } from '../../views/inbox.js';

/** Takes a run that has ended out of the inbox, until it changes. `mark` is the one that the inbox showed. */
export async function dismiss({ bus }: Session, typed: string, mark?: number): Promise<void> {
  const run = await findRun(bus, typed);
  const place = await placeOf(bus, run);
  if (mark !== undefined && mark !== place) throw outdated();
  if (!isDismissible(await readRun(bus, run)))
    throw new TroupeError('busy', `The run ${run} is at work or waits for a decision. Decide that, or cancel the run.`);
  await putAway(bus, run, { place, isDismissed: true });
}

export async function undismiss({ bus }: Session, typed: string): Promise<void> {
  await putBack(bus, await findRun(bus, typed));
}
