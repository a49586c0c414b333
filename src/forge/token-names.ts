import type { ForgeKind } from '../contract/schema/forge.js';

/** The variables that may hold a token where `forge.token_env` names none, the first choice first. */
export const TOKEN_NAMES: Record<ForgeKind, readonly string[]> = {
  github: ['GH_TOKEN', 'GITHUB_TOKEN', 'GH_ENTERPRISE_TOKEN', 'GITHUB_ENTERPRISE_TOKEN'],
  gitea: ['GITEA_TOKEN', 'FORGEJO_TOKEN'],
  forgejo: ['FORGEJO_TOKEN', 'GITEA_TOKEN'],
};
