import type { WaitOptions } from '../../team/runs/drive.js';
import type { SteerOptions } from '../../team/runs/steer.js';
import type { Team } from '../../team/team.js';
import type { RunReport } from '../../views/run-report.js';
import { EXIT } from '../command.js';
import { Interrupted, type Invocation } from '../invocation.js';

type RunCall<Report> = (team: Team, options: Required<Pick<WaitOptions, 'onEvent'>> & SteerOptions) => Promise<Report>;

/** For a call that does more than drive a run. */
interface Ending<Report> {
  /** What to print below the report. */
  describe(report: Report): string;
  /** After Ctrl-C, with the call if it had begun. Resolves with its report if it came to its end all the same. */
  interrupted(call: Promise<Report> | undefined): Promise<Report | undefined>;
}

/** For every command that sets a run going: shows its progress, then its report. Resolves with the exit code. */
export async function goOn<Report extends RunReport>(
  invocation: Invocation,
  call: RunCall<Report>,
  ending?: Ending<Report>,
): Promise<number> {
  const [{ sayProgress }, { describeRun, exitCodeOf }] = await Promise.all([
    import('../print/progress.js'),
    import('../print/run.js'),
  ]);
  const { budget, concurrency } = await invocation.limits();
  const waitId = invocation.text('waitId');
  let run = invocation.text('run');
  const onEvent: NonNullable<WaitOptions['onEvent']> = (event) => {
    run = event.run;
    sayProgress(invocation, event);
  };
  let isLatest = true;
  const describe = (report: RunReport): string => describeRun(report, invocation.program, isLatest);
  const show = (report: RunReport, below?: string): void =>
    invocation.print(report, () => `\n${describe(report)}${below ? `\n\n${below}` : ''}`);
  const finish = (report: Report): number => {
    show(report, ending?.describe(report));
    if (invocation.json && report.status === 'waiting') invocation.say(describe(report));
    return exitCodeOf(report);
  };
  let called: Promise<Report> | undefined;
  try {
    const report = await invocation.host(async (team) => {
      const report = await withBoard(invocation, team, () => {
        called = call(team, { run, waitId, onEvent, budget, concurrency });
        return called;
      });
      isLatest = (await team.runs()).at(-1) === report.run;
      return report;
    });
    return finish(report);
  } catch (error) {
    if (!(error instanceof Interrupted)) throw error;
    const ended = await ending?.interrupted(called);
    if (ended) return finish(ended);
    if (run === undefined) throw error;
    const { runStatus } = await import('../../team/reading.js');
    show(await invocation.afterwards((session) => runStatus(session, run)));
    return EXIT[error.signal];
  }
}

/** After a crash it is natural to type the same command again, which would pay for the same work twice. */
export async function warnOfInterrupted({ say, program }: Invocation, team: Team): Promise<void> {
  // Whatever is wrong with the last run, or there being none, must not stop the next.
  const last = await team.status().catch(() => undefined);
  if (last?.status === 'interrupted')
    say(`This starts a new run. The last one was interrupted, and \`${program} resume ${last.run}\` goes on with it.`);
}

/** On a terminal, shows the live board whenever `work` waits for a run. */
export async function withBoard<T>(invocation: Invocation, team: Team, work: () => Promise<T>): Promise<T> {
  if (!invocation.isLive) return work();
  const close = (await import('../board/board.js')).showBoard(invocation, team.store);
  return Promise.race([work(), invocation.untilStopped()]).finally(close);
}

export const runOption = { '--run <id>': 'the run (default: the one that has the task, or else the latest)' };
export const waitOptions = { ...runOption, '--wait-id <id>': 'only if what you read under this id still waits' };
