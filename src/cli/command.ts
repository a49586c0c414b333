export const EXIT = { done: 0, failed: 1, refused: 2, waiting: 3, SIGINT: 130, SIGTERM: 143 } as const;

/** The global flags that bear on work, and that only a command which sets work going can honour. */
export const WORK_FLAGS = ['agent', 'budget', 'concurrency'] as const;
export type WorkFlag = (typeof WORK_FLAGS)[number];
/** A run's agents are fixed when it starts, so these are what is left to change. */
export const LIMIT_FLAGS = ['budget', 'concurrency'] as const;
