import { runningLocalServer } from '../../bus/server/local.js';
import { token } from '../../bus/subjects.js';
import { TroupeError } from '../../common/errors.js';
import type { SessionOptions } from '../../session/session.js';
import { defaultTeamName, findHome } from '../../store/home.js';

/** The variables with which another NATS client reaches a team. `TROUPE_SUBJECT` is the start of the team's subjects. */
export async function reachTeam({
  dir = '.',
  name,
  nats,
  env = process.env,
}: SessionOptions): Promise<{ NATS_URL: string; TROUPE_SUBJECT: string }> {
  const home = await findHome(dir);
  const local = runningLocalServer(home.stateDir);
  const url = nats || env.TROUPE_NATS_URL || local?.url.replace('://', `://${local.token}@`);
  if (!url)
    throw new TroupeError(
      'not-running',
      'The team is not running, so there is no server to reach. Start `troupe host` in another terminal first.',
    );
  return { NATS_URL: url, TROUPE_SUBJECT: `team.${token(name ?? defaultTeamName(home))}` };
}
