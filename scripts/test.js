// `npm test`: installs what is missing, then runs vitest with the given arguments.
import { SLOW_SUITES } from '../test/slow-suites.js';
import { ensureInstalled, root } from './ensure-installed.js';

ensureInstalled();
process.chdir(root);

const { parseCLI } = await import('vitest/node');
const { filter: paths, options } = parseCLI(['vitest', 'run', ...process.argv.slice(2)]);
if (paths.length === 0 && !options.testNamePattern && process.env.TROUPE_TEST_REQUIRE_ALL !== '1') {
  console.error('The suites in test/slow-suites.js are left out. `npm test -- PATH` runs one, and `.ci/run` all.');
  process.argv.push(...SLOW_SUITES.map((suites) => `--exclude=${suites}`));
}

// In this process, so that vitest itself gets the signals and sets the exit code.
process.argv.splice(2, 0, 'run');
await import('../node_modules/vitest/vitest.mjs');
