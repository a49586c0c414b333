import type { AgentKind } from '../contract/agent-kinds.js';
import type { Agent } from './agent.js';
import { guarded } from './guarded.js';

/** Each kind is the file of its name in `adapters/`. The build finds them by this pattern, so it names the source. */
export async function loadAgent(kind: AgentKind): Promise<Agent> {
  const { agent }: { agent: Agent } = await import(`./adapters/${kind}.ts`);
  return guarded(agent);
}
