import { codeOf, TroupeError } from '../../common/errors.js';
import type { OpenQuestion } from '../../machines/talk/questions.js';
import type { Session } from '../../session/session.js';
import type { Ruling } from '../../team/talk/settle.js';
import { EXIT, LIMIT_FLAGS } from '../command.js';
import type { Invocation } from '../invocation.js';
import { withBoard } from './go-on.js';

/**
 * For `answer`, `approve` and `reject`: settles a member's or the leader's question, and resolves with the exit code.
 * Undefined where the command is meant for a run.
 */
export async function settleQuestion(
  invocation: Invocation,
  id: string | undefined,
  ruling: Ruling,
): Promise<number | undefined> {
  const meant = await invocation.read((session) => questionMeant(invocation, session, id, ruling));
  if (meant === undefined) return undefined;
  const [{ sayProgress }, { describeRun, exitCodeOf }, { describeAnswer, exitCodeOfAnswer }] = await Promise.all([
    import('../print/progress.js'),
    import('../print/run.js'),
    import('../print/talk.js'),
  ]);
  const { budget, concurrency } = await invocation.limits();
  const { question, reply, run, latest } = await invocation.host(async (team) => {
    const settlement = await withBoard(invocation, team, () =>
      team.settle(meant, ruling, { budget, concurrency, onEvent: (event) => sayProgress(invocation, event) }),
    );
    await team.drained();
    return { ...settlement, latest: (await team.runs()).at(-1) };
  });
  if (!run) invocation.warnOfIgnored(LIMIT_FLAGS, 'no run waited for this question');
  if (run) invocation.print(run, () => `\n${describeRun(run, invocation.program, run.run === latest)}`);
  else if (reply) invocation.print(reply, () => describeAnswer(reply, invocation.program));
  else invocation.print({ ok: true, question }, () => describeOutcome(question, ruling));
  return run ? exitCodeOf(run) : reply ? exitCodeOfAnswer(reply) : EXIT.done;
}

/** With none named, a run that waits comes first, unless what it waits for is one of these questions. */
async function questionMeant(
  invocation: Invocation,
  session: Session,
  id: string | undefined,
  { approve }: Ruling,
): Promise<string | undefined> {
  const isAnswer = approve === undefined;
  if (isAnswer && id !== undefined) return id;
  const { openQuestions } = await import('../../store/questions.js');
  const open = await openQuestions(session.bus);
  const [run, task = id] = [invocation.text('run'), invocation.text('task')];
  if (open.some((question) => question.id === id)) return id;
  const fitting = open.filter(
    ({ move, serves }) =>
      (isAnswer || move) && (run === undefined || serves?.run === run) && (task === undefined || serves?.task === task),
  );
  const waitId = invocation.text('waitId');
  if (waitId !== undefined) return disputeBehind(session, fitting, waitId);
  const [first, second] = fitting;
  if (!first || (!fitting.some(({ serves }) => serves) && (await runWaits(session, isAnswer)))) return undefined;
  if (!second) return first.id;
  const { describeQuestions } = await import('../print/talk.js');
  throw new TroupeError(
    'ambiguous',
    `Several questions wait. Name one.\n\n${describeQuestions(fitting, invocation.program)}`,
  );
}

/** The question that holds up the task which waits under this id, if one does. */
async function disputeBehind({ bus }: Session, questions: OpenQuestion[], waitId: string): Promise<string | undefined> {
  const [{ readRun }, { heldUpBy }] = await Promise.all([
    import('../../store/journal.js'),
    import('../../machines/steering/question.js'),
  ]);
  for (const { id, move, serves } of questions)
    if (move && serves && heldUpBy(move, await readRun(bus, serves.run)).some((task) => task.waitId === waitId))
      return id;
  return undefined;
}

async function runWaits(session: Session, forAnswer: boolean): Promise<boolean> {
  const { runStatus } = await import('../../team/reading.js');
  const report = await runStatus(session).catch((error: unknown) =>
    codeOf(error) === 'no-run' ? undefined : Promise.reject(error),
  );
  const all = report ? [report, ...report.tasks.flatMap((task) => [task, ...(task.leaves ?? [])])] : [];
  const holds = forAnswer ? ['answer', 'loan'] : ['approval', 'loan', 'repeat', 'baseline'];
  return all.some(({ waitsFor = '' }) => holds.includes(waitsFor));
}

function describeOutcome({ asker, move }: OpenQuestion, { approve }: Ruling): string {
  if (!move) return `${asker} has your answer.`;
  return approve ? `${move.path} belongs to ${move.to} now.` : `${move.path} stays with ${move.from}.`;
}
