import type { Environment } from '../../system/process.js';
import { hider, secretsFor } from '../../system/redact.js';
import { BREAK } from './inert.js';

/** Hides what logs hide, and `extra`, also where making the text inert has put something between their characters. */
export function hideSecrets(text: string, env: Environment, extra: readonly (string | undefined)[] = []): string {
  const secrets = [...secretsFor(env), ...extra.flatMap((secret) => secret || [])];
  return hider(secrets, `[\\\\\`${BREAK}]{0,3}`)(text);
}
