// A host's way to the team's forge, and what becomes of a failure on it.
import { clip, LONGEST } from '../../common/caps.js';
import { codeOf, messageOf, TroupeError } from '../../common/errors.js';
import { ContractError } from '../../contract/diagnostic.js';
import { DEFAULT_FORGE, type ForgeSettings, readSettingsFile } from '../../contract/settings.js';
import { ForgeError } from '../../forge/forge.js';
import { type OpenedForge, openForge } from '../../forge/open.js';
import type { Trouble } from '../../machines/escort/standing.js';
import type { Hosting } from '../hosting.js';
import { hiderFor } from '../pull-text.js';

/** What troupe.yaml says now. It is read at each use, so that an edit holds with no restart. */
export interface ForgeRules extends ForgeSettings {
  pollMs: number;
  rounds: number;
  /** Whether work that the forge starts runs in the sandbox. */
  sandbox: boolean;
}

/** Its `hide` takes out all that the forge must not be shown. */
export type Connection = OpenedForge & { rules: ForgeRules };

/** An open forge remembers its ETags and its rate limit. */
const opened = new WeakMap<Hosting, { key: string; forge: Promise<OpenedForge> }>();

export async function readRules({ session }: Hosting): Promise<ForgeRules> {
  const { forge, isSandboxRefused, errors } = await readSettingsFile(session.home.root);
  if (errors.length > 0) throw new ContractError(errors, []);
  return { ...DEFAULT_FORGE, ...forge, sandbox: !isSandboxRefused };
}

/** Throws if the forge is another than the one with that `name`, whose numbers would mean other things. */
export async function connect(hosting: Hosting, name?: string): Promise<Connection> {
  const { session, runtime } = hosting;
  const rules = await readRules(hosting);
  const key = JSON.stringify([rules.use, rules.url, rules.repository, rules.tokenEnv]);
  const known = opened.get(hosting);
  const open = async (): Promise<OpenedForge> =>
    openForge({ repository: await runtime.repository(), env: session.env, settings: rules });
  const opening = known?.key === key ? known.forge : open();
  opened.set(hosting, { key, forge: opening });
  const forge = await opening.catch((error: unknown) => {
    opened.delete(hosting);
    throw error;
  });
  const hideKeys = await hiderFor(session);
  if (name === undefined || name === forge.name) return { ...forge, rules, hide: (text) => hideKeys(forge.hide(text)) };
  const advice =
    'Point the remote, or `forge.url` and `forge.repository`, back there, or end this with `troupe cancel`.';
  throw new TroupeError(
    'forge-changed',
    `This work belongs to ${name}, and the team's forge is now ${forge.name}. ${advice}`,
  );
}

export async function troubleOf(hosting: Hosting, error: unknown): Promise<Trouble> {
  const { pollMs } = await readRules(hosting).catch(() => DEFAULT_FORGE);
  const code = (error instanceof TroupeError && codeOf(error)) || 'internal';
  // The person may log in again meanwhile.
  if (code === 'forge-token') opened.delete(hosting);
  return {
    code,
    pollMs,
    message: clip(messageOf(error), LONGEST.reason),
    waitMs: error instanceof ForgeError ? error.waitMs : undefined,
  };
}
