import { readPack } from '../../contract/pack.js';
import type { Reading } from '../../contract/reading.js';
import { readSettings } from '../../contract/settings.js';
import type { TaskReport } from '../../views/run-report.js';
import type { Hosting } from '../hosting.js';
import { drive } from './drive.js';
import { accept, startRun } from './start.js';

export interface LeafOptions {
  /** A member, or `leader`. */
  owner: string;
  /** The seven parts, and optionally `id`, `run` and `agent`. */
  pack: object;
}

export type LeafResult = TaskReport & { run: string; branch: string | null };

/** One pack is a run of one task, so it gets the same checks, ladder and branch as any other. */
export async function spawnLeaf(hosting: Hosting, { owner, pack }: LeafOptions): Promise<LeafResult> {
  const { runtime, session } = hosting;
  if (owner !== 'leader') await runtime.roster.require(owner);
  const reading = accept(session, await readPack(pack, owner, await readSettings(session.home.root)));
  const plan = await startRun(hosting, reading, {});
  const { run, branch, tasks } = await drive(hosting, plan.run, {});
  const [task] = tasks;
  if (!task) throw new Error(`The run ${run} lost its task.`);
  return { ...task, run, branch };
}

/** Starts a member's leaf as a run of its own on this host, and resolves with the run's id. */
export async function dispatch(hosting: Hosting, pack: Reading): Promise<string> {
  const { run } = await startRun(hosting, accept(hosting.session, pack), {});
  await drive(hosting, run, { wait: false });
  return run;
}
