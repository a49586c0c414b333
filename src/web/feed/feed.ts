import { setTimeout as delay } from 'node:timers/promises';
import type { LiveInbox } from '../../team/inbox/live.js';
import type { Team } from '../../team/team.js';
import type { RunView } from '../../views/run-view.js';
import { statusOf } from '../../views/status.js';
import type { Change } from '../protocol.js';
import { Changes } from './changes.js';
import { InboxChanges } from './inbox-changes.js';

// However busy the team is, a page draws this often at most.
const BURST_MS = 100;
// A host that is killed announces nothing, and neither does a connection that has gone dead.
const PULSE_MS = 2000;

/** What one page is told: everything, then what changes. With no `chosen` run it follows the latest. */
export async function* feed(
  team: Team,
  inbox: LiveInbox,
  chosen: string | undefined,
  closed: AbortSignal,
): AsyncGenerator<Change> {
  const store = await team.watch(chosen);
  const [changes, inboxChanges] = [new Changes(), new InboxChanges()];
  const shown = (): RunView | undefined =>
    store.getSnapshot().context.runs.findLast(({ run }) => chosen === undefined || run === chosen);
  // To ask is to ping every host, and of a run that has ended or waits the answer changes nothing.
  const isDriven = async (run?: RunView): Promise<boolean> =>
    run !== undefined && (statusOf(run, false) !== 'interrupted' || team.isDriven(run));
  let wake = (): void => {};
  const subscription = store.subscribe(() => wake());
  const onInbox = (): void => wake();
  inbox.on('change', onInbox);
  const pulse = setInterval(() => wake(), PULSE_MS);
  closed.addEventListener('abort', () => wake());
  let first: Change = { team: team.name };
  try {
    while (!closed.aborted) {
      const woken = new Promise<void>((resolve) => {
        wake = resolve;
      });
      inbox.refresh();
      const before = shown();
      if (before) await team.watchHistory(before.run);
      // Asked on both sides of the snapshot, so that a run whose host has just come or gone does not seem interrupted.
      const wasDriven = await isDriven(before);
      const [view, run] = [store.getSnapshot().context, shown()];
      const driven = wasDriven || (await isDriven(run));
      yield { ...first, ...changes.next(view, run, driven), inbox: inboxChanges.next(inbox) };
      first = {};
      await Promise.all([woken, delay(BURST_MS)]);
    }
  } catch (error) {
    // A team that closes under a page is no fault: the page says that it has lost its connection.
    if (!team.signal.aborted) throw error;
  } finally {
    subscription.unsubscribe();
    inbox.off('change', onInbox);
    clearInterval(pulse);
  }
}
