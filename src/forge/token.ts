import type { ForgeSettings } from '../contract/schema/forge.js';
import type { Environment } from '../system/process.js';
import { ForgeError } from './forge.js';
import { knownKind } from './kind.js';
import type { Place } from './locate.js';
import { outputOf } from './output-of.js';
import { TOKEN_NAMES } from './token-names.js';

/** A token that is for this forge. `tokenEnv` is the user's word that one is, and then no other is tried. */
export async function findToken(
  { use, url }: Pick<Place, 'use' | 'url'>,
  env: Environment,
  { tokenEnv, use: named }: Pick<ForgeSettings, 'tokenEnv' | 'use'> = {},
): Promise<string> {
  const { host } = new URL(url);
  const names = tokenEnv ? [tokenEnv] : tokenNamesFor({ use, url });
  const asksGh = use === 'github' && !tokenEnv;
  const firstOf = (some: readonly string[]): string => some.map((name) => tidy(env[name])).find(Boolean) ?? '';
  // An Enterprise server's own Actions give its token as GITHUB_TOKEN. A host's word that it is one is not enough.
  const lastResort = named === 'github' ? TOKEN_NAMES.github.filter((name) => !name.includes('ENTERPRISE')) : [];
  const token = firstOf(names) || (asksGh ? (await fromGh(host, env)) || firstOf(lastResort) : '');
  if (/^[\x21-\x7e]+$/.test(token)) return token;
  if (token)
    throw new ForgeError('forge-token', `The token for ${host} has a character that no token has. Copy it again.`);

  const source = use === 'github' ? `${url}/settings/tokens` : `${url}/user/settings/applications`;
  const where = tokenEnv ? `${tokenEnv}, which forge.token_env names` : names[0];
  const orGh = asksGh ? `, or run \`gh auth login --hostname ${host}\`` : '';
  throw new ForgeError(
    'forge-token',
    `There is no token for ${host}. Make one at ${source} and put it in ${where}${orGh}.`,
  );
}

/** As gh has it: GH_TOKEN and GITHUB_TOKEN are for GitHub's own hosts, and the other two for any other. */
export function tokenNamesFor({ use, url }: Pick<Place, 'use' | 'url'>): string[] {
  const isGitHubsOwn = knownKind(new URL(url).hostname) === 'github';
  return TOKEN_NAMES[use].filter((name) => use !== 'github' || name.includes('ENTERPRISE') !== isGitHubsOwn);
}

async function fromGh(host: string, env: Environment): Promise<string> {
  // Only its login is wanted: some versions would answer with a variable that is meant for another host.
  const without = Object.fromEntries(TOKEN_NAMES.github.map((name) => [name, undefined]));
  return tidy(await outputOf('gh', ['auth', 'token', '--hostname', host], { ...env, ...without }));
}

function tidy(pasted = ''): string {
  return pasted.replace(/\s/g, '');
}
