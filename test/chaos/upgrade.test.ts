import { expect } from 'vitest';
import { builtRelease, RELEASED, ROOT } from '../../chaos/release.js';
import { upgradeTrial } from '../../chaos/upgrade-trial.js';
import { slowTest, succeeds } from '../support/needs.js';

for (const seed of [1, 3, 5]) {
  slowTest(`a run that the release began is finished, with seed ${seed}`, { timeout: 600_000 }, async (context) => {
    if (!succeeds('git', '-C', ROOT, 'cat-file', '-e', RELEASED)) context.skip(`needs the commit ${RELEASED}`);
    const server = process.env.TROUPE_TEST_SERVER;
    const { broken } = await upgradeTrial({ seed, release: builtRelease(), server, keep: false });
    expect(broken).toEqual([]);
  });
}
