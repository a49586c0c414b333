import type { Activity } from '../common/activity.js';
import { messageOf, TroupeError } from '../common/errors.js';
import { noUsage, type Usage } from '../common/usage.js';
import type { AgentSettings } from '../contract/model.js';
import { redactor, withAgentKeys } from '../system/redact.js';
import { atLength, tidied } from './activity.js';
import type { Agent, AgentCall, AgentOutcome } from './agent.js';
import { resumeOrBegin } from './resuming.js';

const MESSAGE_LENGTH = 4000;

/** What holds for every agent: it gets its `env` setting, a call never rejects, and no key comes back from one. */
export function guarded(agent: Agent): Agent {
  return {
    probe: (settings, env) =>
      agent
        .probe(settings, withAgentKeys(env, settings))
        .catch((error: unknown) => ({ ready: false, problem: messageOf(error) })),
    async call(settings, call) {
      const env = withAgentKeys(call.env, settings);
      const hide = redactor(env);
      const onActivity = (activity: Activity): void => {
        const shown = call.onActivity && tidied(activity, call.cwd, hide);
        if (shown) call.onActivity?.(shown, tidied(activity, call.cwd, hide, atLength));
      };
      const { ending, text, usage } = await resumeOrBegin({ ...call, env, onActivity }, (each) =>
        settle(agent, settings, each),
      );
      return {
        ending: 'message' in ending ? { ...ending, message: hide(ending.message).slice(0, MESSAGE_LENGTH) } : ending,
        text: hide(text),
        usage,
      };
    },
    open: async (settings, kept, place) =>
      agent.open?.(settings, kept, { ...place, env: withAgentKeys(place.env, settings) }),
  };
}

async function settle(agent: Agent, settings: AgentSettings, call: AgentCall): Promise<AgentOutcome> {
  let usage = noUsage;
  const onUsage = (total: Usage): void => {
    usage = total;
    call.onUsage(total);
  };
  try {
    call.signal.throwIfAborted();
    if (!call.supervisor.isSandboxed) return await agent.call(settings, { ...call, onUsage });
    return await (await import('./sandboxed/call.js')).callInSandbox(agent, settings, { ...call, onUsage });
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
