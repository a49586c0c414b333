import { defineConfig } from 'vitest/config';

// Each target stops itself after FUZZ_SECONDS.
export default defineConfig({
  test: { include: ['test/fuzz/*.fuzz.ts'], testTimeout: 0, fileParallelism: false, reporters: 'verbose' },
});
