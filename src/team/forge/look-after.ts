// A host that serves nothing else looks after one run's issue and pull request, as the dashboard's does.
import { liveHosts } from '../../actors/peers.js';
import type { Bus } from '../../bus/bus.js';
import { TroupeError } from '../../common/errors.js';
import { type EscortMail, escortOf, escortScope } from '../../machines/escort/protocol.js';
import { LOOKOUT, LOOKOUT_SCOPE, type LookoutMail } from '../../machines/lookout/protocol.js';
import { escortState } from '../../store/machine-state.js';
import type { Hosting } from '../hosting.js';
import { nudgeEscorts } from './nudges.js';

/** It lasts until the team is closed. It takes up no labelled issue. */
export async function lookAfter({ host, session }: Hosting, run: string): Promise<void> {
  if (!(await escortState(session, run))?.brief)
    throw new TroupeError('usage', `The run ${run} has no issue and no pull request to look after.`);
  if (looksAfter(host.peers.self, run)) return;
  const tail = await nudgeEscorts(session, run);
  session.bus.signal.addEventListener('abort', () => tail.stop());
  await host.jobs.drive(escortScope(run));
  await host.jobs.drive(LOOKOUT_SCOPE);
  await session.sender.send(LOOKOUT, { type: 'host.serving' } satisfies LookoutMail);
  await session.sender.send(escortOf(run), { type: 'escort.nudge' } satisfies EscortMail);
}

export async function isLookedAfter(bus: Bus, run: string): Promise<boolean> {
  return (await liveHosts(bus)).some((host) => looksAfter(host, run));
}

/** A command that only waits for an escort does not poll. */
export function looksAfter({ serving, scopes }: { serving: boolean; scopes: string[] }, run: string): boolean {
  return serving || (scopes.includes(LOOKOUT_SCOPE) && scopes.includes(escortScope(run)));
}
