import type { ForgeKind, ForgeSettings } from '../contract/schema/forge.js';
import type { Environment } from '../system/process.js';
import { hideEverywhere } from '../system/redact.js';
import type { Repository } from '../workspace/workspace.js';
import { type Forge, ForgeError } from './forge.js';
import { gitRemote } from './git-remote.js';
import { giteaForge } from './gitea/index.js';
import { githubForge } from './github/index.js';
import { locateForge } from './locate.js';
import type { Remote } from './remote.js';
import { findToken } from './token.js';

export interface OpenedForge {
  use: ForgeKind;
  /** As `host/owner/name`, for messages. */
  name: string;
  forge: Forge;
  remote: Remote;
  /** The text without the token, which may be in no variable. */
  hide(text: string): string;
}

export interface OpenOptions {
  repository: Repository;
  env: Environment;
  settings?: ForgeSettings;
}

const ADAPTERS = { github: githubForge, gitea: giteaForge, forgejo: giteaForge };

/** The token is not tried here: a bad one fails the first call. */
export async function openForge({ repository, env, settings }: OpenOptions): Promise<OpenedForge> {
  const place = await locateForge(repository.root, env, settings);
  const token = await findToken(place, env, settings);
  hideEverywhere(token);
  return {
    use: place.use,
    name: `${new URL(place.url).host}/${place.repository}`,
    forge: ADAPTERS[place.use]({ url: place.url, repository: place.repository, token, env }),
    remote: gitRemote({ location: repository, place, token, env }),
    hide: (text) => text.replaceAll(token, '[hidden]'),
  };
}

/** Throws unless the token may push. It changes nothing. */
export async function requirePush({
  name,
  forge,
  remote,
}: Pick<OpenedForge, 'name' | 'forge' | 'remote'>): Promise<void> {
  if ((await forge.mayPush?.()) === false)
    throw new ForgeError(
      'forge-token',
      `The token's account has no write access to ${name}. Give it that, or give Troupe another token.`,
    );
  await remote.tryPush();
}
