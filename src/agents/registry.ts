import type { AgentSettings } from '../contract/model.js';
import type { Agent } from './agent.js';
import { guarded } from './guarded.js';

const loaders: Record<AgentSettings['use'], () => Promise<Agent>> = {
  claude: async () => (await import('./claude.js')).claude,
  codex: async () => (await import('./codex.js')).codex,
  gemini: async () => (await import('./gemini.js')).gemini,
  opencode: async () => (await import('./opencode.js')).opencode,
  acp: async () => (await import('./acp.js')).acp,
  'openai-compatible': async () => (await import('./openai-compatible.js')).openaiCompatible,
  command: async () => (await import('./command.js')).command,
};

export async function loadAgent(kind: AgentSettings['use']): Promise<Agent> {
  return guarded(await loaders[kind]());
}
