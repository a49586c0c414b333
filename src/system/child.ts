import { type StdioOptions, spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import type { Readable, Writable } from 'node:stream';
import { codeOf, messageOf } from '../common/errors.js';
import { inPlaceOfInherited } from './descriptors.js';
import { marked } from './family.js';
import type { Enclosure, ProcessSpec } from './process.js';

export interface Child {
  pid: number;
  stdin: Writable;
  stdout: Readable;
  stderr: Readable;
  exited: Promise<number | null>;
}

/** Makes a command of several lines stop at the first that fails, as a step of GitHub Actions does. */
export function stoppingAtFailure(command: string): string {
  return command.trim().includes('\n') ? `set -e; ${command}` : command;
}

export function argumentsOf({ command }: ProcessSpec): readonly string[] {
  return typeof command === 'string' ? ['/bin/sh', '-c', command] : command;
}

/** Returns the child, or the promise of why there is none. */
export function startChild(spec: ProcessSpec, marker: string, enclosure?: Enclosure): Child | Promise<string> {
  const [program = '', ...args] = enclosure?.command ?? argumentsOf(spec);
  const explain = (error: unknown): string => {
    if (!existsSync(spec.cwd)) return `Cannot start ${program}: the folder ${spec.cwd} does not exist.`;
    return `Cannot start ${program}: ${codeOf(error) === 'ENOENT' ? 'no such program (ENOENT).' : messageOf(error)}`;
  };
  try {
    const env = marked(enclosure?.env ?? spec.env, marker);
    const stdio: StdioOptions = enclosure ? ['pipe', 'pipe', 'pipe', 'ipc', ...inPlaceOfInherited()] : 'pipe';
    const subprocess = spawn(program, args, { cwd: spec.cwd, env, detached: true, stdio });
    const failed = new Promise<string>((resolve) => subprocess.on('error', (error) => resolve(explain(error))));
    if (enclosure) subprocess.on('message', enclosure.onMessage);
    const { pid, stdin, stdout, stderr } = subprocess;
    if (pid === undefined || !stdin || !stdout || !stderr) return failed;
    // Not `close`, which also waits for pipes that a background child may hold.
    return { pid, stdin, stdout, stderr, exited: new Promise((resolve) => subprocess.once('exit', resolve)) };
  } catch (error) {
    return Promise.resolve(explain(error));
  }
}
