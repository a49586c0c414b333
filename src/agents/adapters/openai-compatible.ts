import OpenAI, { APIConnectionError, APIError } from 'openai';
import { noUsage } from '../../common/usage.js';
import type { AgentSettings } from '../../contract/model.js';
import type { Environment } from '../../system/process.js';
import type { Agent, Ending } from '../agent.js';
import { runLoop } from '../built-in/loop.js';
import type { Progress } from '../programs/run-program.js';
import { faultOf } from '../provider-fault.js';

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
    const ending = await runLoop(clientFor(settings, call.env), settings, call, progress).catch((error: unknown) => {
      if (call.signal.aborted) throw error;
      return endingOf(error, settings);
    });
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

function clientFor({ baseUrl, apiKeyEnv }: AgentSettings, env: Environment): OpenAI {
  const apiKey = apiKeyEnv ? env[apiKeyEnv]?.trim() : 'none';
  const customHeaders = process.env.OPENAI_CUSTOM_HEADERS?.match(/^[^:\n]+(?=:)/gm) ?? [];
  const unset = Object.fromEntries(customHeaders.map((name) => [name.trim().toLowerCase(), null]));
  return new OpenAI({
    baseURL: baseUrl,
    // What is left out here the SDK takes from OPENAI_ variables, which are not meant for another provider.
    apiKey,
    defaultHeaders: { ...unset, authorization: `Bearer ${apiKey}` },
    organization: null,
    project: null,
    // Its retries would wait out a limit unseen.
    maxRetries: 0,
  });
}

function endingOf(error: unknown, { baseUrl = '' }: AgentSettings): Ending {
  if (error instanceof APIConnectionError || (error instanceof TypeError && error.message === 'terminated')) {
    return { kind: 'outage', message: `No answer from ${new URL(baseUrl).host}: ${error.message}` };
  }
  if (!(error instanceof APIError)) throw error;
  return faultOf(error.message, error.status, Number(error.headers?.get('retry-after')) * 1000);
}
