import { digest } from '../../common/slug.js';
import type { AgentSettings } from '../../contract/model.js';

/**
 * What an agent is paused as: all that decides whose server it calls, and with which login. Its name does not, nor does
 * its model, but for the vendor with which an OpenCode model begins. `env` has its keys, which the digest does not give away.
 */
export function providerOf({ use, command, args, env, baseUrl, apiKeyEnv, model }: AgentSettings): string {
  const variables = Object.entries(env).sort(([a], [b]) => (a < b ? -1 : 1));
  const vendor = use === 'opencode' ? model?.split('/')[0] : undefined;
  const endpoint = baseUrl?.replace(/\/+$/, '');
  return digest(JSON.stringify([use, command ?? [use], args, variables, endpoint, apiKeyEnv, vendor]), 12);
}
