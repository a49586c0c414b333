import { execFile } from 'node:child_process';
import type { Environment } from '../system/process.js';

/** What one of the user's programs prints. Undefined if it is missing, fails or hangs. */
export function outputOf(program: string, args: string[], env: Environment): Promise<string | undefined> {
  return new Promise((resolve) => {
    const options = { env, cwd: '/', timeout: 15_000, killSignal: 'SIGKILL' } as const;
    execFile(program, args, options, (error, stdout) => resolve(error ? undefined : stdout)).stdin?.end();
  });
}
