// Programs and files, for those who set up a draw and those who judge it.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

/** Only ends a program that hangs. */
const PATIENCE_MS = 180_000;

export function start([program, ...args], cwd, env) {
  return spawn(program, args, { cwd, env, stdio: ['ignore', 'pipe', 'pipe'], timeout: PATIENCE_MS });
}

/** Runs a program to its end, whatever that is. */
export const attempt = (command, cwd, env) => endOf(start(command, cwd, env));

export async function endOf(child) {
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr']) {
    child[name].setEncoding('utf8').on('data', (text) => {
      output[name] += text;
    });
  }
  const [code, signal] = await once(child, 'close');
  return { code: code ?? signal, ...output };
}

/** The output of a program that has to succeed. */
export async function must(command, cwd, env) {
  const { code, stdout, stderr } = await attempt(command, cwd, env);
  if (code !== 0) throw new Error(`${command.join(' ')} ended with ${code} in ${cwd}:\n${stdout}${stderr}`);
  return stdout;
}

/** A file that starts with "#!" is made executable. */
export function writeFiles(dir, files) {
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    writeFileSync(join(dir, path), text, { mode: text.startsWith('#!') ? 0o755 : 0o644 });
  }
}
