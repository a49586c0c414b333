import type { Reading } from '../../contract/reading.js';
import type { Hosting } from '../hosting.js';
import { drive } from './drive.js';
import { accept, startRun } from './start.js';

/** Starts a member's leaf as a run of its own on this host, and resolves with the run's id. */
export async function dispatch(hosting: Hosting, pack: Reading): Promise<string> {
  const { run } = await startRun(hosting, accept(hosting.session, pack), {});
  await drive(hosting, run, { wait: false });
  return run;
}
