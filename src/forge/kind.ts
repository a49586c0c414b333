// Which kind of forge is at an address.
import { z } from 'zod';
import { messageOf, TroupeError } from '../common/errors.js';
import { jsonOf } from '../common/json.js';
import { printableLine } from '../common/printable.js';
import type { ForgeKind } from '../contract/schema/forge.js';
import type { Environment } from '../system/process.js';
import { askAnonymously } from './anonymous.js';
import { ForgeError } from './forge.js';

const KNOWN = new Map<string, ForgeKind>([
  ['github.com', 'github'],
  ['gitea.com', 'gitea'],
  ['codeberg.org', 'forgejo'],
]);
const ADVICE = 'In troupe.yaml, set forge.use to github, gitea or forgejo, and forge.url if its pages are elsewhere.';
const DOWN = 'Check the network and the proxy, or try again later.';

const reply = z.object({ version: z.string(), message: z.string(), installed_version: z.string() }).partial();

export function knownKind(hostname: string): ForgeKind | undefined {
  return hostname.endsWith('.ghe.com') ? 'github' : KNOWN.get(hostname);
}

/** No token is sent: which one may go there depends on the answer. */
export async function askKind(url: string, env: Environment): Promise<ForgeKind> {
  const down = (cause: string): ForgeError =>
    new ForgeError('forge-down', printableLine(`${url} could not be asked which forge it is: ${cause}. ${DOWN}`));
  const ask = (path: string): ReturnType<typeof askAnonymously> =>
    askAnonymously(url + path, env).catch((error: unknown) => {
      throw down(messageOf(error));
    });

  const first = await ask('/api/v1/version');
  const { version, message = '' } = reply.safeParse(jsonOf(first.text)).data ?? {};
  if (first.status === 200 && version) return isForgejo(version) ? 'forgejo' : 'gitea';
  if (/only signed in user/i.test(message)) return 'gitea';

  const second = await ask('/api/v3/meta');
  const isNamed = Object.keys(second.headers).some((name) => name.startsWith('x-github-'));
  if (isNamed || reply.safeParse(jsonOf(second.text)).data?.installed_version) return 'github';
  const busy = [first, second].find(({ status }) => status >= 500 || status === 429);
  if (busy) throw down(`it answered ${busy.status}`);
  throw new TroupeError('no-forge', `${url} does not answer as GitHub, Gitea or Forgejo does. ${ADVICE}`);
}

/** Forgejo's version names the Gitea whose API it keeps, as in `11.0.1+gitea-1.22.0`. */
export function isForgejo(version: string): boolean {
  return version.includes('gitea-');
}
