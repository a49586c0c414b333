import { execFileSync } from 'node:child_process';
import { findServer } from '../../src/bus/server/binary.js';

/** Builds the program that the command-line tests run, and fetches the server once for all of them. */
export default async function setup() {
  execFileSync(process.execPath, ['scripts/build.js'], { stdio: 'inherit' });
  process.env.TROUPE_TEST_SERVER = (await findServer(console.error)).path;
}
