import { join } from 'node:path';
import type { Environment } from '../system/process.js';

/** The files in which gh, tea and git keep a login to a forge. */
export function forgeLogins(env: Environment, home: string): string[] {
  const configs = [join(home, '.config'), ...(env.XDG_CONFIG_HOME ? [env.XDG_CONFIG_HOME] : [])];
  return [
    join(home, '.git-credentials'),
    ...(env.GH_CONFIG_DIR ? [join(env.GH_CONFIG_DIR, 'hosts.yml')] : []),
    ...configs.flatMap((folder) =>
      ['gh/hosts.yml', 'git/credentials', 'tea/config.yml'].map((file) => join(folder, file)),
    ),
  ];
}
