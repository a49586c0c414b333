import type { AgentSettings } from '../contract/model.js';
import type { Agent } from './agent.js';
import { guarded } from './guarded.js';

const loaders: Partial<Record<AgentSettings['use'], () => Promise<Agent>>> = {
  claude: async () => (await import('./claude.js')).claude,
  command: async () => (await import('./command.js')).command,
};

export async function loadAgent(kind: AgentSettings['use']): Promise<Agent> {
  const load = loaders[kind];
  if (!load) throw new Error(`There is no agent of the kind ${kind}.`);
  return guarded(await load());
}
