import type { AgentSettings } from '../contract/model.js';
import type { Agent } from './agent.js';
import { guarded } from './guarded.js';

const loaders: Record<AgentSettings['use'], () => Promise<Agent>> = {
  claude: async () => (await import('./adapters/claude.js')).claude,
  codex: async () => (await import('./adapters/codex.js')).codex,
  gemini: async () => (await import('./adapters/gemini.js')).gemini,
  opencode: async () => (await import('./adapters/opencode.js')).opencode,
  acp: async () => (await import('./adapters/acp.js')).acp,
  'openai-compatible': async () => (await import('./adapters/openai-compatible.js')).openaiCompatible,
  command: async () => (await import('./adapters/command.js')).command,
};

export async function loadAgent(kind: AgentSettings['use']): Promise<Agent> {
  return guarded(await loaders[kind]());
}
