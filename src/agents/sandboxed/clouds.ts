// The variables and hosts of the clouds that serve others' models. The files of their logins open far more than a model,
// so those are for the user to allow.
import type { Access } from '../../common/access.js';
import type { Environment } from '../../system/process.js';
import { given, variablesLike } from './needs.js';

export function bedrock(env: Environment, chosen?: string): Access {
  const region = chosen || env.AWS_REGION || env.AWS_DEFAULT_REGION || 'us-east-1';
  const hosts = [...new Set(given(region, env.ANTHROPIC_SMALL_FAST_MODEL_AWS_REGION))].flatMap((each) => [
    ...['bedrock-runtime', 'bedrock', 'sts', 'oidc', 'portal.sso'].map((name) => `${name}.${each}.amazonaws.com`),
    `bedrock-mantle.${each}.api.aws`,
  ]);
  const named = variablesLike(env, /^AWS_ENDPOINT_URL(_BEDROCK\w*|_STS)?$/).map((name) => env[name]);
  return { env: variablesLike(env, /^AWS_/), network: given(...hosts, ...named) };
}

export function vertex(env: Environment, ...regions: (string | undefined)[]): Access {
  const hostOf = (region: string): string =>
    region.includes('-') ? `${region}-aiplatform.googleapis.com` : `aiplatform.${region}.rep.googleapis.com`;
  const regional = given(...regions).flatMap((region) => (region === 'global' ? [] : hostOf(region)));
  return {
    env: variablesLike(env, /^(GOOGLE_(CLOUD_|VERTEX_|APPLICATION_CREDENTIALS)|GCLOUD_PROJECT|CLOUD_ML_|VERTEX_)/),
    network: ['aiplatform.googleapis.com', 'oauth2.googleapis.com', 'sts.googleapis.com', ...regional],
  };
}

export function azure(env: Environment, resource: string | undefined): Access {
  const hosts = ['services.ai', 'openai', 'cognitiveservices'].map(
    (name) => resource && `${resource}.${name}.azure.com`,
  );
  return {
    env: variablesLike(env, /^AZURE_(?!DEVOPS|STORAGE)/),
    network: given('login.microsoftonline.com', ...hosts),
  };
}
