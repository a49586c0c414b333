import { codeOf } from '../../common/errors.js';
import { printableLine } from '../../common/printable.js';
import { EXIT } from '../command.js';
import type { CommandDefinition } from '../invocation.js';

export const status: CommandDefinition = {
  usage: 'status [run]',
  summary: 'show a run, and what each task waits for',
  options: { '--watch': 'show it live, until it ends, waits for a person or loses its host' },
  example: 'troupe status --watch',
  async run(invocation) {
    const [{ runStatus }, { openQuestions }, { describeRun }, { describeQuestions }, { withNews }, { latestRun }] =
      await Promise.all([
        import('../../team/reading.js'),
        import('../../store/questions.js'),
        import('../print/run.js'),
        import('../print/talk.js'),
        import('../../team/runs/map-news.js'),
        import('../../store/journal.js'),
      ]);
    const [{ otherLiveRuns }, { describeRuns }, { describeLimits, limitsIfAny }, { lastFailure }] = await Promise.all([
      import('../../team/run-list.js'),
      import('../print/runs.js'),
      import('../../team/limits.js'),
      import('../../team/notices/send.js'),
    ]);
    const { withDelivery } = await import('../../team/runs/delivery.js');
    const [run] = invocation.args;
    const { report, questions, latest, others, limits } = await invocation.read(async (session) => {
      const trouble = (await (await import('../../store/machine-state.js')).lookoutState(session))?.trouble;
      if (trouble) invocation.say(`warning: The forge could not be watched. ${trouble.message}`);
      const reading = invocation.flag('watch')
        ? (await import('../flows/watch-run.js')).watchRun(invocation, session, run)
        : runStatus(session, run);
      // A team with no run may still wait for a person, or have spent.
      const hasNews = async (): Promise<boolean> =>
        (await openQuestions(session.bus)).length > 0 ||
        (await limitsIfAny(session)) !== undefined ||
        trouble !== undefined;
      const report = await reading.catch(async (error: unknown) =>
        codeOf(error) === 'no-run' && (await hasNews()) ? undefined : Promise.reject(error),
      );
      const failure = await lastFailure(session.home);
      if (failure) invocation.say(`warning: ${failure}`);
      return {
        report: report && (await withNews(session, await withDelivery(session, report))),
        questions: await openQuestions(session.bus),
        others: await otherLiveRuns(session, report?.run),
        limits: await limitsIfAny(session),
        latest: await latestRun(session.bus),
      };
    });
    const { program } = invocation;
    const some = <T>(list: T[]): T[] | undefined => (list.length > 0 ? list : undefined);
    invocation.print({ ...report, questions: some(questions), otherRuns: some(others), limits }, () =>
      [
        report && describeRun(report, program, report.run === latest),
        some(others) && `Other live runs, which \`${program} status RUN\` shows:\n${describeRuns(others, '  ')}`,
        limits && describeLimits(limits).map(printableLine).join('\n'),
        describeQuestions(questions, program),
      ]
        .filter(Boolean)
        .join('\n\n'),
    );
    return EXIT.done;
  },
};
