import { join } from 'node:path';
import { type Access, joinAccess } from '../../common/access.js';
import type { Environment } from '../../system/process.js';
import { textAt } from '../../workspace/files.js';
import type { NeedsOf } from '../agent.js';
import { vertex } from '../sandboxed/clouds.js';
import { given, isOn, obeyedIn, variablesLike } from '../sandboxed/needs.js';
import { type GeminiSettings, userHome, userSettings } from './home.js';

const OWN_VARIABLE =
  /^(GEMINI_(?!CLI_IDE_)|CODE_ASSIST_|GOOGLE_(API_KEY$|GENAI_|GEMINI_|VERTEX_|CLOUD_(PROJECT|LOCATION)))/;
const OBEYED = /^(policies|extensions|trustedFolders\.json|trusted_hooks\.json|gemini-credentials\.json)$/;
/** It rewrites these as it starts. */
const COPIED = ['google_accounts.json', 'installation_id'];
const ASSIGNMENT = /^[ \t]*(?:export[ \t]+)?(\w+)[ \t]*=[ \t]*(?:"([^"]*)"|'([^']*)'|([^#\r\n]*))/gm;

export const needs: NeedsOf = async (_settings, call) => {
  const home = userHome(call.env);
  const path = join(home, '.gemini');
  const fromFile = Object.entries(variablesInFiles(home, call.checkouts)).filter(([name]) => !(name in call.env));
  const env = { ...Object.fromEntries(fromFile), ...call.env };
  const user = await userSettings(env);
  const way = String(user.security?.auth?.selectedType ?? wayOf(env));
  const copies = COPIED.flatMap((name) => given(textAt(join(path, name))).map((text) => [name, text]));
  return {
    access: joinAccess(providerOf(way, env), {
      read: [...obeyedIn(path, OBEYED), join(home, '.agents/skills')],
      env: variablesLike(env, OWN_VARIABLE),
    }),
    // Its own sandbox is a container, which cannot be started from this one.
    env: { ...Object.fromEntries(fromFile), GEMINI_SANDBOX: 'false' },
    // It asks for the name of the account, to show it.
    needlessHosts: ['www.googleapis.com'],
    folder: {
      path,
      copies: { ...Object.fromEntries(copies), 'settings.json': JSON.stringify(quiet(user)) },
      login: way === 'oauth-personal' ? { name: 'oauth_creds.json' } : undefined,
      conversations: 'tmp',
    },
  };
};

/** With no statistics, and no look for a new version. */
export function quiet(settings: GeminiSettings): GeminiSettings {
  return {
    ...settings,
    general: { ...settings.general, enableAutoUpdate: false, enableAutoUpdateNotification: false },
    privacy: { ...settings.privacy, usageStatisticsEnabled: false },
  };
}

function wayOf(env: Environment): string {
  if (isOn(env.GOOGLE_GENAI_USE_GCA)) return 'oauth-personal';
  return isOn(env.GOOGLE_GENAI_USE_VERTEXAI) ? 'vertex-ai' : 'gemini-api-key';
}

function providerOf(way: string, env: Environment): Access {
  if (way === 'vertex-ai')
    return joinAccess(vertex(env, env.GOOGLE_CLOUD_LOCATION), { network: given(env.GOOGLE_VERTEX_BASE_URL) });
  if (way === 'oauth-personal')
    return { network: [env.CODE_ASSIST_ENDPOINT || 'cloudcode-pa.googleapis.com', 'oauth2.googleapis.com'] };
  return { network: [env.GOOGLE_GEMINI_BASE_URL || 'generativelanguage.googleapis.com'] };
}

/** It reads the first of these files that there is. A plain `.env` is not its alone, and holds others' keys. */
function variablesInFiles(home: string, checkouts: readonly string[]): Environment {
  const own = [...checkouts, home].map((dir) => textAt(join(dir, '.gemini/.env'))).find((text) => text !== undefined);
  const all = [...(own ?? textAt(join(home, '.env')) ?? '').matchAll(ASSIGNMENT)].map(
    ([, name = '', double, single, bare = '']) => [name, double ?? single ?? bare.trim()] as const,
  );
  return Object.fromEntries(all.filter(([name]) => own !== undefined || OWN_VARIABLE.test(name)));
}
