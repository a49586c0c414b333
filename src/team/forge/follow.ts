// A command's wait for what an escort does.
import { TroupeError } from '../../common/errors.js';
import { type EscortMail, escortOf, escortScope } from '../../machines/escort/protocol.js';
import type { RunView } from '../../views/run-view.js';
import type { Hosting } from '../hosting.js';
import { looksAfter } from './look-after.js';
import { nudgeEscorts } from './nudges.js';

/** Does an escort's jobs on this host while `wait` lasts. */
export async function escorting<T>(hosting: Hosting, run: string, wait: () => Promise<T>): Promise<T> {
  const { host, session } = hosting;
  if (looksAfter(host.peers.self, run)) return wait();
  const tail = await nudgeEscorts(session, run);
  try {
    await host.jobs.drive(escortScope(run));
    await session.sender.send(escortOf(run), { type: 'escort.nudge' } satisfies EscortMail);
    return await wait();
  } finally {
    tail.stop();
    await host.jobs.stopDriving(escortScope(run)).catch(() => {});
  }
}

export function failureOf({ run, forge }: Pick<RunView, 'run' | 'forge'>): TroupeError {
  const advice = `Nothing is lost: \`troupe pr ${run}\` tries again, and so does \`troupe host\`.`;
  return new TroupeError(forge?.code ?? 'internal', `${forge?.reason} ${advice}`);
}
