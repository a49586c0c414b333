import { hideSecrets as hideByShape } from '../../evidence/change/secret-patterns.js';
import type { Environment } from '../../system/process.js';
import { hider, secretsFor } from '../../system/redact.js';
import { BREAK } from './inert.js';

/** Hides what logs hide, `extra` and what has a key's shape. The first two also where escaping has split them. */
export function hideSecrets(text: string, env: Environment, extra: readonly (string | undefined)[] = []): string {
  const secrets = [...secretsFor(env), ...extra.flatMap((secret) => secret || [])];
  return hideByShape(hider(secrets, `[\\\\\`${BREAK}]{0,3}`)(text));
}
