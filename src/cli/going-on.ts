import type { WaitOptions } from '../team/runs/drive.js';
import type { Team } from '../team/team.js';
import type { RunReport } from '../views/run-report.js';
import { EXIT } from './command.js';
import { Interrupted, type Invocation } from './invocation.js';

type Act = (team: Team, options: Required<Pick<WaitOptions, 'onEvent'>> & { run?: string }) => Promise<RunReport>;

/** For every command that sets a run going: shows its progress, then its report. Resolves with the exit code. */
export async function goOn(invocation: Invocation, act: Act): Promise<number> {
  const [{ sayProgress }, { describeRun, exitCodeOf }] = await Promise.all([
    import('./print/progress.js'),
    import('./print/run.js'),
  ]);
  let run = invocation.text('run');
  const onEvent: NonNullable<WaitOptions['onEvent']> = (event) => {
    run = event.run;
    sayProgress(invocation, event);
  };
  const show = (report: RunReport): void =>
    invocation.print(report, () => `\n${describeRun(report, invocation.program)}`);
  try {
    const report = await invocation.host((team) => withBoard(invocation, team, () => act(team, { run, onEvent })));
    show(report);
    if (invocation.json && report.status === 'waiting') invocation.say(describeRun(report, invocation.program));
    return exitCodeOf(report);
  } catch (error) {
    if (!(error instanceof Interrupted) || run === undefined) throw error;
    const { runStatus } = await import('../team/reading.js');
    show(await invocation.afterwards((session) => runStatus(session, run)));
    return EXIT[error.signal];
  }
}

/** On a terminal, shows the live board whenever `work` waits for a run. */
export async function withBoard<T>(invocation: Invocation, team: Team, work: () => Promise<T>): Promise<T> {
  if (!invocation.isLive) return work();
  const close = (await import('./board/board.js')).showBoard(invocation, team.store);
  return Promise.race([work(), invocation.untilStopped()]).finally(close);
}

export const runOption = { '--run <id>': 'the run (default: the latest)' };
