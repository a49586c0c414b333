import type { Invocation } from './invocation.js';

export const EXIT = { done: 0, failed: 1, refused: 2, waiting: 3, SIGINT: 130, SIGTERM: 143 } as const;

/** The global flags that bear on work, and that only a command which sets work going can honour. */
export const WORK_FLAGS = ['agent', 'budget', 'concurrency'] as const;
export type WorkFlag = (typeof WORK_FLAGS)[number];
/** A run's agents are fixed when it starts, so these are what is left to change. */
export const LIMIT_FLAGS = ['budget', 'concurrency'] as const;

/** One of `troupe`'s commands. Every one is loaded at each start, so `run` imports what is heavy when it is called. */
export interface CommandDefinition {
  /** Its name and arguments, such as `retry [task]`. */
  usage: string;
  summary: string;
  /** By their flags, such as `--from <ref>`. */
  options?: Readonly<Record<string, string>>;
  /** The user is warned of any other of the `WORK_FLAGS`. */
  honours?: readonly WorkFlag[];
  example: string;
  /** Resolves with the exit code. */
  run(invocation: Invocation): Promise<number>;
}
