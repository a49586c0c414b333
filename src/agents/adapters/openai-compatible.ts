import { noUsage } from '../../common/usage.js';
import type { AgentSettings } from '../../contract/model.js';
import type { Environment } from '../../system/process.js';
import type { Agent } from '../agent.js';
import { runLoop } from '../built-in/loop.js';
import type { Progress } from '../programs/run-program.js';

/** The built-in agent: a tool loop on any server that speaks OpenAI's Chat Completions. */
export const agent: Agent = {
  async probe(settings, env) {
    const problem = problemWith(settings, env);
    return problem ? { ready: false, problem } : { ready: true };
  },
  async call(settings, call) {
    const problem = problemWith(settings, call.env);
    if (problem) return { ending: { kind: 'refused', message: problem }, text: '', usage: noUsage };
    const progress: Progress = { text: '', usage: noUsage };
    const ending = await runLoop(settings, call, progress);
    return { ending, text: progress.text, usage: progress.usage };
  },
};

function problemWith({ baseUrl = '', model, apiKeyEnv }: AgentSettings, env: Environment): string | undefined {
  if (!/^https?:\/\//i.test(baseUrl) || !URL.canParse(baseUrl)) {
    return 'An `openai-compatible` agent needs a `base_url`, such as http://localhost:11434/v1.';
  }
  if (!model) return 'An `openai-compatible` agent needs a `model`.';
  if (apiKeyEnv && !env[apiKeyEnv]?.trim())
    return `The variable ${apiKeyEnv} is not set. Put the key for ${new URL(baseUrl).host} in it.`;
  return undefined;
}
