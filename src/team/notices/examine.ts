import { readSettingsFile } from '../../contract/settings.js';
import type { Finding } from '../../setup/doctor.js';
import { defaultTeamName, findHome } from '../../store/home.js';
import type { Environment } from '../../system/process.js';
import type { Matter } from '../../views/notices.js';
import { lastFailure, noticeOf, send } from './send.js';

const name = 'notify';
const UNSET = 'troupe.yaml has no `notify`. Add `notify: COMMAND` to be told when something waits for you.';

/** What `doctor` says of the notifier, if there is one. With `trial` it is sent a notice. */
export async function examineNotifier(
  dir: string,
  env: Environment,
  trial?: { team?: string; signal: AbortSignal },
): Promise<Finding[]> {
  const home = await findHome(dir).catch(() => undefined);
  const { notify: command } = await readSettingsFile(home?.root);
  if (!trial) {
    const failure = home && (await lastFailure(home));
    if (failure) return [{ name, status: 'note', message: failure }];
    return command ? [{ name, status: 'ok', message: 'It is set. `troupe doctor --notify` sends it a test.' }] : [];
  }
  if (!home || !command) return [{ name, status: 'problem', message: UNSET }];
  const origin = { home, env, name: trial.team ?? defaultTeamName(home), isDefault: trial.team === undefined };
  const matter: Matter = {
    event: 'test',
    cause: 'test',
    key: `test ${Date.now()}`,
    title: 'This is a test of the notifier',
    steps: [['status', 'see how the team stands']],
  };
  const failure = await send(command, noticeOf(matter, origin), origin, trial.signal);
  return [{ name, status: failure ? 'problem' : 'ok', message: failure ?? 'It took a test notice.' }];
}
