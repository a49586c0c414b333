// `npm test`: installs what is missing, then runs vitest with the given arguments.
import { ensureInstalled, root } from './ensure-installed.js';

ensureInstalled();
process.chdir(root);
// In this process, so that vitest itself gets the signals and sets the exit code.
process.argv.splice(2, 0, 'run');
await import('../node_modules/vitest/vitest.mjs');
