import which from 'which';
import type { Environment } from '../../system/process.js';

export async function isInstalled(program: string, env: Environment): Promise<boolean> {
  // `which` would take an empty path to mean this process's own.
  if (!env.PATH && !program.includes('/')) return false;
  return (await which(program, { path: env.PATH, nothrow: true })) !== null;
}
