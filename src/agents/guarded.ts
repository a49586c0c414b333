import { messageOf, TroupeError } from '../common/errors.js';
import { noUsage, type Usage } from '../common/usage.js';
import type { AgentSettings } from '../contract/model.js';
import type { Environment } from '../system/process.js';
import { redactor, withKeys } from '../system/redact.js';
import type { Agent, AgentCall, AgentOutcome } from './agent.js';

const MESSAGE_LENGTH = 4000;

/** What holds for every agent: it gets its `env` setting, a call never rejects, and no key comes back from one. */
export function guarded(agent: Agent): Agent {
  return {
    probe: (settings, env) =>
      agent
        .probe(settings, environmentOf(settings, env))
        .catch((error: unknown) => ({ ready: false, problem: messageOf(error) })),
    async call(settings, call) {
      const env = environmentOf(settings, call.env);
      const { ending, text, usage } = await settle(agent, settings, { ...call, env });
      const hide = redactor(env);
      return {
        ending: 'message' in ending ? { ...ending, message: hide(ending.message).slice(0, MESSAGE_LENGTH) } : ending,
        text: hide(text),
        usage,
      };
    },
  };
}

function environmentOf(settings: AgentSettings, env: Environment): Environment {
  return withKeys({ ...env, ...settings.env }, [settings.apiKeyEnv]);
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
    if (call.signal.aborted) return { ending: { kind: 'aborted' }, text: '', usage };
    // A TroupeError is a fault in the set-up, which another attempt would meet again.
    return {
      ending: { kind: error instanceof TroupeError ? 'refused' : 'failed', message: messageOf(error) },
      text: '',
      usage,
    };
  }
}
