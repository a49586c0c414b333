import type { Reading } from '../../contract/reading.js';
import type { Crew } from '../crew.js';
import { drive } from './drive.js';
import { accept, startRun } from './start.js';

/** Starts a member's leaf as a run of its own on this host, and resolves with the run's id. */
export async function dispatch(crew: Crew, pack: Reading): Promise<string> {
  const { run } = await startRun(crew, accept(crew.session, pack), {});
  await drive(crew, run, { wait: false });
  return run;
}
