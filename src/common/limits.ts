const KB = 1024;

export const limits = {
  contractBytes: 8 * KB * KB,
  tasks: 10_000,
  aliasesPerTask: 100,
  /** And in the settings. A task may well depend on all the others, and read their files. */
  valuesPerTask: 50_000,
  /** A task's outputs and checks together. Its evidence for them all travels in one message. */
  clausesPerTask: 200,
  messageBytes: 256 * KB,
  attachments: 20,
  attachmentBytes: 5 * KB * KB,
  stateBytes: 512 * KB,
  /** Of one process's output, on disk. */
  logBytes: 16 * KB * KB,
  /** Of one process's output, kept in memory and in evidence. */
  outputTailBytes: 8 * KB,
} as const;
