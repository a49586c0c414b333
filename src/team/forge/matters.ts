// What a run needs a person for, and what a writer's comment does about it.
import { codeOf } from '../../common/errors.js';
import { digest } from '../../common/slug.js';
import { isConsent, isYes, readOrder } from '../../forge/text/orders.js';
import { everyTask, isCalled } from '../../machines/steering/standing.js';
import { readRun } from '../../store/journal.js';
import { openQuestions } from '../../store/questions.js';
import { holdOf } from '../../views/needs.js';
import { type Matter, matterOfQuestion, mattersOf } from '../../views/notices.js';
import type { RunView } from '../../views/run-view.js';
import { statusOf } from '../../views/status.js';
import type { Hosting } from '../hosting.js';
import { amend } from '../runs/goal.js';
import { steer } from '../runs/steer.js';
import { settle } from '../talk/settle.js';

/** `question` is the id of a member's or the leader's. */
export type OpenMatter = Matter & { question?: string };

/** Undefined if the run has not begun. It is read once the mail that could change it has been handled. */
export async function settledView({ host, session }: Hosting, run: string): Promise<RunView | undefined> {
  await host.idleAbout(() => run);
  return readRun(session.bus, run).catch((error: unknown) =>
    codeOf(error) === 'unknown-run' ? undefined : Promise.reject(error),
  );
}

/** Their keys are short, and fit in a mark. */
export async function openMatters({ session }: Hosting, view: RunView): Promise<OpenMatter[]> {
  const status = statusOf(view, true);
  const questions = (await openQuestions(session.bus)).filter(({ serves }) => serves?.run === view.run);
  return [
    // While an amendment is planned, the ending of the plan before is no news.
    ...mattersOf(view).filter(({ event, cause }) => (event === 'waiting' ? cause !== 'forge' : cause === status)),
    ...questions.map((each) => ({ ...matterOfQuestion(each, `${view.plan} ${each.id}`), question: each.id })),
  ].map((matter) => ({ ...matter, key: digest(matter.key) }));
}

export function isPlan({ cause, task, question }: OpenMatter): boolean {
  return cause === 'approval' && task === undefined && question === undefined;
}

/** Does what the terminal would for those words. Throws a TroupeError if they do not fit. */
export async function obey(
  hosting: Hosting,
  view: RunView,
  matter: OpenMatter,
  words: string,
  { who, sandbox }: { who: string; sandbox: boolean },
): Promise<void> {
  const { cause, task, question, event } = matter;
  const { verb: typed, text } = readOrder(words);
  const verb = typed === 'answer' && isYes(text) && (cause === 'approval' || cause === 'loan') ? 'approve' : typed;
  if (verb === 'answer' && (text === '' || (isConsent(text) && cause !== 'answer'))) return;
  if (question)
    return void (await settle(hosting, question, verb === 'answer' ? { text } : { approve: verb === 'approve', text }, {
      wait: false,
    }));

  const { waitId } =
    (task ? everyTask(view).find((each) => isCalled(each, task)) : holdOf({ ...view, status: view.state })) ?? {};
  const options = { run: view.run, waitId, wait: false, keepPauses: true };
  const hasFailed = event === 'ended' || cause === 'retry';
  if (verb === 'retry' && !task) {
    // To resume does nothing for a stall, and a retry only resumes a halt whose cause has gone.
    const isResumed =
      cause !== 'halt' &&
      (matter.steps[0]?.[0].startsWith('resume') || view.tasks.every(({ state }) => state === 'accepted'));
    await steer(hosting, { verb: isResumed ? 'resume' : 'retry', task }, { ...options, waitId: undefined }, who);
  } else if (verb !== 'answer') await steer(hosting, { verb, task }, { ...options, reason: text || undefined }, who);
  else if (hasFailed) await amend(hosting, text, { run: view.run, wait: false }, { sandbox });
  else if (cause === 'approval' && task)
    await steer(hosting, { verb: 'reject', task }, { ...options, reason: text }, who);
  else await steer(hosting, { verb, text }, { ...options, task }, who);
}
