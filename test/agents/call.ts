import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { onTestFinished } from 'vitest';
import { z } from 'zod';
import type { AgentCall, Tool } from '../../src/agents/agent.js';
import { loadAgent } from '../../src/agents/registry.js';
import type { AgentSettings } from '../../src/contract/model.js';
import { createSupervisor } from '../../src/system/supervisor.js';
import type { AgentEntry } from '../support/agents.js';
import { scratch } from '../support/scratch.js';

export const bareEnvironment = { PATH: `${dirname(process.execPath)}:/usr/bin:/bin` };

export const askPeer: Tool = {
  name: 'ask',
  description: 'Asks a peer.',
  input: z.object({ question: z.string() }),
  call: async ({ question }) => `The peer heard "${question}" and says 42.`,
};

export function settingsOf({ base_url, api_key_env, ...entry }: AgentEntry): AgentSettings {
  return { ...entry, args: [], baseUrl: base_url, apiKeyEnv: api_key_env };
}

/** Makes one call in a fresh folder, and gives back all that it left. */
export async function callAgent(settings: AgentSettings, overrides: Partial<AgentCall> = {}) {
  const supervisor = createSupervisor(scratch());
  onTestFinished(() => supervisor.close());
  const own = overrides.scratch ?? scratch();
  const totals = [];
  const call: AgentCall = {
    role: 'leaf',
    prompt: 'Do the task.',
    cwd: scratch(),
    checkouts: [],
    env: { ...bareEnvironment, TROUPE_REPORT: join(own, 'report.json') },
    scratch: own,
    mayEdit: true,
    tools: [askPeer],
    askPerson: (question) => Promise.reject(new Error(`Nobody expected the question: ${question}`)),
    onUsage: (total) => totals.push(total),
    log: join(scratch(), 'agent.log'),
    signal: new AbortController().signal,
    supervisor,
    ...overrides,
  };
  const outcome = await (await loadAgent(settings.use)).call(settings, call);
  return { ...outcome, call, totals, log: existsSync(call.log) ? readFileSync(call.log, 'utf8') : '' };
}
