import type { Invocation } from './invocation.js';

export const EXIT = { done: 0, failed: 1, refused: 2, waiting: 3, SIGINT: 130, SIGTERM: 143 } as const;

/** One of `troupe`'s commands. Every one is loaded at each start, so `run` imports what is heavy when it is called. */
export interface CommandDefinition {
  /** Its name and arguments, such as `retry [task]`. */
  usage: string;
  summary: string;
  /** By their flags, such as `--from <ref>`. */
  options?: Readonly<Record<string, string>>;
  example: string;
  /** Resolves with the exit code. */
  run(invocation: Invocation): Promise<number>;
}
