import { digest } from '../../common/slug.js';
import type { AgentSettings, Settings } from '../../contract/model.js';
import { chainOf } from '../fallback.js';

/**
 * What an agent is paused as: all that decides whose server it calls, and with which login. Its name does not, nor does
 * its model, but for the vendor with which an OpenCode model begins. `env` has its keys, which the digest does not give away.
 * One with `hasOwnLimit` is paused apart from its login's other models.
 */
export function providerOf(
  { use, command, args, env, baseUrl, apiKeyEnv, model }: AgentSettings,
  hasOwnLimit = false,
): string {
  const variables = Object.entries(env).sort(([a], [b]) => (a < b ? -1 : 1));
  const vendor = use === 'opencode' ? model?.split('/')[0] : undefined;
  const endpoint = baseUrl?.replace(/\/+$/, '');
  const login = [use, command ?? [use], args, variables, endpoint, apiKeyEnv, vendor];
  return digest(JSON.stringify(hasOwnLimit ? [...login, model] : login), 12);
}

/**
 * Limits are often per model, and whoever names another model of the same login as a fallback means it to be tried.
 * Where the limit is the login's, that costs one call. `agent` is as the settings have it, like those it is compared with.
 */
export function coversOwnLogin(name: string, agent: AgentSettings, settings: Pick<Settings, 'agents'>): boolean {
  return Object.entries(settings.agents).some(
    ([other, covered]) =>
      covered.fallback !== undefined &&
      covered.model !== agent.model &&
      providerOf(covered) === providerOf(agent) &&
      chainOf(other, settings).includes(name),
  );
}
