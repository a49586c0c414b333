import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import { TroupeError } from '../../common/errors.js';
import { packagePath } from '../../common/package-path.js';
import { findHome, logFile } from '../../store/home.js';
import type { Team } from '../../team/team.js';
import type { RunReport } from '../../views/run-report.js';
import type { Invocation } from '../invocation.js';

/** Leaves a run to a serving host or, with none, to a `troupe resume` in the background. Resolves once that has it. */
export async function detach(invocation: Invocation, team: Team, run: string): Promise<RunReport> {
  // The team as a whole may never be idle, so this waits only until the leader has taken the run in.
  while (!(await team.runs()).includes(run)) await delay(20);
  let report = await team.status(run);
  if (report.status !== 'interrupted') return report;

  const log = logFile(await findHome('.'), run, 'detached');
  const output = openSync(log, 'a');
  const env = { ...process.env, TROUPE_NATS_URL: invocation.text('nats') ?? process.env.TROUPE_NATS_URL };
  const args = [packagePath('dist', 'troupe.js'), `--team=${team.name}`, 'resume', run, '--keep-pauses'];
  const child = spawn(process.execPath, args, { env, detached: true, stdio: ['ignore', output, output] });
  closeSync(output);
  await once(child, 'spawn');
  child.unref();
  while (report.status === 'interrupted') {
    const hasEnded = child.exitCode !== null || child.signalCode !== null;
    await delay(50);
    report = await team.status(run);
    if (hasEnded && report.status === 'interrupted')
      throw new TroupeError('detach-failed', `The run ${run} could not go on in the background. ${log} says why.`);
  }
  return report;
}
