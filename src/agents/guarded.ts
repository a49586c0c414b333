import { messageOf } from '../common/errors.js';
import { noUsage, type Usage } from '../common/usage.js';
import type { AgentSettings } from '../contract/model.js';
import type { Environment } from '../system/process.js';
import { redactor } from '../system/redact.js';
import type { Agent, AgentCall, AgentOutcome } from './agent.js';

/** What holds for every agent: it gets its `env` setting, a call never rejects, and no key comes back from one. */
export function guarded(agent: Agent): Agent {
  return {
    probe: (settings, env) => agent.probe(settings, environmentOf(settings, env)),
    async call(settings, call) {
      const env = environmentOf(settings, call.env);
      const { ending, text, usage } = await settle(agent, settings, { ...call, env });
      const hide = redactor(env);
      return {
        ending: 'message' in ending ? { ...ending, message: hide(ending.message) } : ending,
        text: hide(text),
        usage,
      };
    },
  };
}

function environmentOf(settings: AgentSettings, env: Environment): Environment {
  const merged = { ...env, ...settings.env };
  const secretNames = [merged.TROUPE_SECRET_NAMES, settings.apiKeyEnv].filter(Boolean).join(',');
  return secretNames ? { ...merged, TROUPE_SECRET_NAMES: secretNames } : merged;
}

async function settle(agent: Agent, settings: AgentSettings, call: AgentCall): Promise<AgentOutcome> {
  let usage = noUsage;
  const onUsage = (total: Usage): void => {
    usage = total;
    call.onUsage(total);
  };
  try {
    call.signal.throwIfAborted();
    return await agent.call(settings, { ...call, onUsage });
  } catch (error) {
    const ending = call.signal.aborted
      ? { kind: 'aborted' as const }
      : { kind: 'failed' as const, message: messageOf(error) };
    return { ending, text: '', usage };
  }
}
