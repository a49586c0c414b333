import { spawnSync } from 'node:child_process';
import { type TestContext, test } from 'vitest';

const everyTestIsRequired = process.env.TROUPE_TEST_REQUIRE_ALL === '1';

/** A test that runs only with `TROUPE_TEST_REQUIRE_ALL=1`, as in `.ci/run`, so that `npm test` stays short. */
export const slowTest = test.runIf(everyTestIsRequired);

/** Skips a test whose tool is absent. With `TROUPE_TEST_REQUIRE_ALL=1` the test fails instead. */
export function needs(what: string, present: boolean, context: Pick<TestContext, 'skip'>) {
  if (present) return;
  if (everyTestIsRequired) throw new Error(`This test needs ${what}, which is not installed.`);
  context.skip(`needs ${what}`);
}

/** Whether a command, such as `git lfs version`, can be started and exits with 0. */
export function succeeds(program: string, ...args: string[]) {
  return spawnSync(program, args, { stdio: 'ignore' }).status === 0;
}
