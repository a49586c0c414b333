import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    globalSetup: 'test/support/global-setup.ts',
    // Most tests spend some of their time waiting for a server or a worker.
    maxWorkers: availableParallelism() + 1,
    // Tests wait on events. These limits only end one that hangs, and leave room for a loaded machine.
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
});
