import { join } from 'node:path';
import type { Keeping } from '../../agents/agent.js';
import { resolveAgent } from '../../agents/choose.js';
import { loadAgent } from '../../agents/registry.js';
import type { Conversation } from '../../common/conversation.js';
import { slug } from '../../common/slug.js';
import { addUsage, noUsage, type Usage } from '../../common/usage.js';
import type { Plan } from '../../machines/plan.js';
import type { Home } from '../../store/home.js';
import { withoutKeys } from './agent-keys.js';
import type { Runtime } from './runtime.js';
import type { WorkerSetup } from './worker-setup.js';

type Kept = Pick<Conversation, 'id' | 'folder' | 'spent'>;

export interface Conversing {
  /** The one to go on in, with what to say there. Where that cannot be, a new one gets the call's whole prompt. */
  resume(): (Kept & { prompt(setup: WorkerSetup): string }) | undefined;
  /** Called as soon as the agent names its conversation, and again at the end. It must not reject. */
  save(kept: Kept): Promise<void>;
}

/** A command for a person to run, with the variables that the agent's settings add, less any keys. */
export interface Opening {
  command: string[];
  env: Record<string, string>;
}

/** Where a run's conversations are kept, for the agents that have no place of their own for them. */
export function conversationsDir({ stateDir }: Home, run: string): string {
  return join(stateDir, 'conversations', slug(run));
}

/** What an agent needs to keep the conversation of one call. `close` takes what the call spent. */
export function keeping(
  { session }: Runtime,
  plan: Plan,
  conversing: Conversing,
  setup: WorkerSetup,
): { keep: Keeping; close(usage: Usage): Promise<void> } {
  const { save } = conversing;
  const resume = conversing.resume();
  let kept: Kept | undefined;
  return {
    keep: {
      dir: conversationsDir(session.home, plan.run),
      resume: resume && { ...resume, prompt: resume.prompt(setup) },
      onId(id) {
        if (id === kept?.id) return;
        kept = { id, folder: setup.cwd, spent: id === resume?.id ? resume.spent : noUsage };
        void save(kept);
      },
    },
    close: async (usage) => kept && save({ ...kept, spent: addUsage(kept.spent, usage) }),
  };
}

/** How to open a conversation in `folder`, which must exist. Undefined for an agent that has no way. */
export async function openingOf(
  runtime: Runtime,
  plan: Plan,
  { agent: name, id }: Conversation,
  folder: string,
): Promise<Opening | undefined> {
  const agent = withoutKeys(resolveAgent(name, plan.settings));
  const kept = { id, dir: conversationsDir(runtime.session.home, plan.run) };
  const sandbox = await runtime.sandboxes.open(plan.settings, { cachesOf: 'workers' });
  const place = { cwd: folder, env: runtime.env, supervisor: runtime.supervisor, sandbox: sandbox?.supervisor };
  const command = await (await loadAgent(agent.use)).open?.(agent, kept, place);
  return command && { command, env: agent.env };
}
