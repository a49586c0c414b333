import { spawnSync } from 'node:child_process';
import type { TestContext } from 'vitest';

/** Skips a test whose tool is absent. With `TROUPE_TEST_REQUIRE_ALL=1` the test fails instead. */
export function needs(what: string, present: boolean, context: Pick<TestContext, 'skip'>) {
  if (present) return;
  if (process.env.TROUPE_TEST_REQUIRE_ALL === '1') throw new Error(`This test needs ${what}, which is not installed.`);
  context.skip(`needs ${what}`);
}

/** Whether a command, such as `git lfs version`, can be started and exits with 0. */
export function succeeds(program: string, ...args: string[]) {
  return spawnSync(program, args, { stdio: 'ignore' }).status === 0;
}
