import { existsSync } from 'node:fs';
import type { Readable, Writable } from 'node:stream';
import { execa } from 'execa';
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
    const cause = error instanceof Error && error.cause ? error.cause : error;
    return `Cannot start ${program}: ${codeOf(cause) === 'ENOENT' ? 'no such program (ENOENT).' : messageOf(cause)}`;
  };
  try {
    const env = marked(enclosure?.env ?? spec.env, marker);
    const subprocess = execa(program, args, {
      cwd: spec.cwd,
      env,
      extendEnv: false,
      detached: true,
      buffer: false,
      reject: false,
      ...(enclosure && { serialization: 'json', stdio: ['pipe', 'pipe', 'pipe', 'ipc', ...inPlaceOfInherited()] }),
    });
    if (enclosure) subprocess.on('message', enclosure.onMessage);
    const { pid, stdin, stdout, stderr } = subprocess;
    if (pid === undefined) return Promise.resolve(subprocess).then(explain, explain);
    // Not execa's own promise, which also waits for pipes that a background child may hold.
    return { pid, stdin, stdout, stderr, exited: new Promise((resolve) => subprocess.once('exit', resolve)) };
  } catch (error) {
    return Promise.resolve(explain(error));
  }
}
