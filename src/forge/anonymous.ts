import type { Environment } from '../system/process.js';
import type { Answer } from './exchange.js';

/** A GET with no token. It follows no redirect. */
export async function askAnonymously(url: string, env: Environment): Promise<Answer> {
  const { exchange } = await import('./exchange.js');
  return exchange({ method: 'GET', url: new URL(url), headers: {}, env, timeoutMs: 15_000, mostBytes: 2 ** 20 });
}
