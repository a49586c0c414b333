// The variables and hosts of opencode's providers.
import { z } from 'zod';
import { type Access, joinAccess } from '../../common/access.js';
import { jsonOf } from '../../common/json.js';
import type { Environment } from '../../system/process.js';
import { textAt } from '../../workspace/files.js';
import { azure, bedrock, vertex } from '../sandboxed/clouds.js';
import { given } from '../sandboxed/needs.js';

const entrySchema = z.object({ env: z.array(z.string()).default([]), api: z.string().optional() });

/** Its catalogue names no host where a provider's library knows it, nor one that refreshes a login, and may be absent. */
const KNOWN: Record<string, Required<Pick<Access, 'env' | 'network'>>> = {
  anthropic: { env: ['ANTHROPIC_API_KEY'], network: ['api.anthropic.com'] },
  openai: { env: ['OPENAI_API_KEY'], network: ['api.openai.com', 'chatgpt.com', 'auth.openai.com'] },
  google: {
    env: ['GOOGLE_API_KEY', 'GOOGLE_GENERATIVE_AI_API_KEY', 'GEMINI_API_KEY'],
    network: ['generativelanguage.googleapis.com'],
  },
  // It would also take GITHUB_TOKEN, which opens the user's repositories.
  'github-copilot': { env: [], network: ['api.githubcopilot.com'] },
  openrouter: { env: ['OPENROUTER_API_KEY'], network: ['openrouter.ai'] },
  deepseek: { env: ['DEEPSEEK_API_KEY'], network: ['api.deepseek.com'] },
  xai: { env: ['XAI_API_KEY'], network: ['api.x.ai'] },
  groq: { env: ['GROQ_API_KEY'], network: ['api.groq.com'] },
  mistral: { env: ['MISTRAL_API_KEY'], network: ['api.mistral.ai'] },
  cerebras: { env: ['CEREBRAS_API_KEY'], network: ['api.cerebras.ai'] },
  cohere: { env: ['COHERE_API_KEY'], network: ['api.cohere.com'] },
  deepinfra: { env: ['DEEPINFRA_API_KEY'], network: ['api.deepinfra.com'] },
  perplexity: { env: ['PERPLEXITY_API_KEY'], network: ['api.perplexity.ai'] },
  togetherai: { env: ['TOGETHER_API_KEY'], network: ['api.together.xyz'] },
  vercel: { env: ['AI_GATEWAY_API_KEY'], network: ['ai-gateway.vercel.sh'] },
  opencode: { env: ['OPENCODE_API_KEY'], network: ['opencode.ai'] },
};

export const optionsSchema = z
  .looseObject({
    baseURL: z.string(),
    endpoint: z.string(),
    region: z.string(),
    location: z.string(),
    resourceName: z.string(),
  })
  .partial();

/** The first for which there is a key. */
export function providerWithKey(env: Environment): string | undefined {
  return Object.keys(KNOWN).find((name) => KNOWN[name]?.env.some((variable) => env[variable]));
}

export function providerAccess(
  name: string,
  options: z.infer<typeof optionsSchema>,
  env: Environment,
  catalogue: string,
): Access {
  const known = Object.hasOwn(KNOWN, name) ? KNOWN[name] : undefined;
  const listed = known
    ? undefined
    : z.object({ [name]: entrySchema }).safeParse(jsonOf(textAt(catalogue) ?? '')).data?.[name];
  // The libraries of these two take another server from a variable.
  const urlVariable = (name === 'anthropic' || name === 'openai') && `${name.toUpperCase()}_BASE_URL`;
  const url = options.baseURL || options.endpoint || (urlVariable && env[urlVariable]);
  const usual = known?.network ?? given(listed?.api?.replace(/\$\{(\w+)\}/g, (_, variable) => env[variable] ?? ''));
  return joinAccess(cloudOf(name, options, env), {
    env: [...(known?.env ?? listed?.env ?? []), ...given(urlVariable)],
    network: url ? [url] : usual,
  });
}

function cloudOf(name: string, options: z.infer<typeof optionsSchema>, env: Environment): Access | undefined {
  if (name === 'amazon-bedrock') return bedrock(env, options.region);
  if (name.startsWith('azure'))
    return azure(env, options.resourceName ?? env.AZURE_RESOURCE_NAME ?? env.AZURE_COGNITIVE_SERVICES_RESOURCE_NAME);
  const region = options.location || env.GOOGLE_VERTEX_LOCATION || env.GOOGLE_CLOUD_LOCATION || env.VERTEX_LOCATION;
  return name.startsWith('google-vertex') ? vertex(env, region || 'us-central1') : undefined;
}
