import type { Team } from '../../team/team.js';
import type { Confirm } from './kind.js';

/** For an act after which this process does the run's work, and so would start all that was interrupted. */
export async function confirmResuming(team: Team, run: string | undefined, confirm: Confirm): Promise<void> {
  if (run !== undefined && (await team.status(run)).status === 'interrupted')
    confirm('This also resumes the run, which is interrupted: its other tasks start again.');
}
