import type { Readable, Writable } from 'node:stream';
import type { Access, Sandboxed } from '../common/access.js';

export type Environment = Readonly<Record<string, string | undefined>>;

export interface ProcessSpec {
  /** A string runs in the shell; a list is a program and its arguments. */
  command: string | readonly string[];
  cwd: string;
  /** The whole environment: nothing is inherited. */
  env: Environment;
  /** Written to standard input, which is then closed. Without it, `run` gives end of input at once. */
  input?: string | Readable;
  signal?: AbortSignal;
  timeoutMs?: number;
  /** A file to which both outputs are appended, capped and with keys hidden. */
  log?: string;
  /** Gets each line of standard output. */
  onLine?: (line: string) => void;
  /** Called whenever either output has more, be it part of a line. */
  onOutput?: () => void;
  /** What it needs, should it run in a sandbox. */
  access?: Access;
  /** What it has there in the place of the machine's files and folders. */
  standIns?: readonly StandIn[];
  /** Hosts that it calls of its own accord and does without. They are denied, and that is not told. */
  needlessHosts?: readonly string[];
  enclose?: () => Enclosure;
}

/** No sandbox may be able to replace `by` itself, as with a link. */
export interface StandIn {
  path: string;
  by: string;
  readOnly?: boolean;
}

/** A sandbox around one process. Its `command` and `env` take the place of the process's own. */
export interface Enclosure {
  command: readonly string[];
  env: Environment;
  /** Gets what is sent over Node's channel, which is descriptor 3. */
  onMessage(message: unknown, handle: unknown): void;
  onOutput(text: string): void;
  close(result: ProcessResult): Promise<ProcessResult>;
}

export interface ProcessResult {
  ended: 'exited' | 'timeout' | 'aborted' | 'unstartable';
  /** Null when a signal ended it, or it never started. */
  exitCode: number | null;
  durationMs: number;
  /** The end of both outputs, with keys hidden. For `unstartable`, the cause. */
  output: string;
  sandbox?: Sandboxed;
}

/** A process that is spoken to over its standard input and output. Only its standard error is logged. */
export interface Conversation {
  stdin: Writable;
  stdout: Readable;
  result: Promise<ProcessResult>;
}

/** Starts processes that cannot outlive Troupe. A result settles only once every descendant is gone too. */
export interface Supervisor {
  isSandboxed?: boolean;
  run(spec: ProcessSpec): Promise<ProcessResult>;
  converse(spec: Omit<ProcessSpec, 'input' | 'onLine'>): Conversation;
  /** Ends what supervisors that have died left behind, and nothing else. Resolves with how many processes it ended. */
  reapOrphans(): Promise<number>;
  /** Ends everything that this supervisor started. */
  close(): Promise<void>;
}
