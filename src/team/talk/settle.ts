// A person's word on a question that a member or the leader has put.
import { TroupeError } from '../../common/errors.js';
import { didYouMean } from '../../common/nearest.js';
import { mailToAsker, type Ruling, releases } from '../../machines/steering/question.js';
import { outdated } from '../../machines/steering/waits.js';
import type { OpenQuestion } from '../../machines/talk/questions.js';
import { firstIn } from '../../store/listen.js';
import { askingOf, openQuestions } from '../../store/questions.js';
import type { RunReport } from '../../views/run-report.js';
import type { Hosting } from '../hosting.js';
import { currentView, type WaitOptions } from '../runs/drive.js';
import { goOn, type RunLimits } from '../runs/steer.js';
import { type Answer, replyAfter } from './ask.js';
import { sendIfFirst } from './first-ruling.js';

export type { Ruling };

/** The limits are for the run that waited, if one did. */
export interface SettleOptions extends WaitOptions, RunLimits {
  /** @internal For one who follows the conversation, and so need not wait for `reply`. */
  skipsReply?: boolean;
}

export interface Settlement {
  question: OpenQuestion;
  /** The reply to the person's own question, which waited for this one. */
  reply?: Answer;
  /** The run that waited for it, and has gone on. */
  run?: RunReport;
}

export async function settle(
  hosting: Hosting,
  id: string,
  ruling: Ruling,
  options: SettleOptions,
): Promise<Settlement> {
  const { session } = hosting;
  const question = await find(hosting, id);
  const { asker, thread, move, serves } = question;
  const mail = mailToAsker(question, ruling);
  const { bus } = session;
  const range = { filter: bus.subjects.event('question.settled'), from: (await bus.end('events')) + 1 };
  const asking = await askingOf(bus, id);
  if (asking === undefined) throw outdated();
  const send = (): Promise<number> => sendIfFirst(session, { asker, asking }, mail);
  if (thread && !options.skipsReply) return { question, reply: await replyAfter(session, asker, thread, send) };

  await send();
  await firstIn(bus, 'events', range, bus.signal, ({ body }) => body.id === id || undefined);
  if (!move || !serves) return { question };
  const view = await currentView(hosting, serves.run);
  const letters = releases(move, ruling, view);
  return { question, run: letters.length > 0 ? await goOn(hosting, view, letters, options) : undefined };
}

async function find({ session, host }: Hosting, id: string): Promise<OpenQuestion> {
  await host.idleAbout(() => id);
  const open = await openQuestions(session.bus);
  const question = open.find((each) => each.id === id);
  if (question) return question;
  const ids = open.map((each) => each.id);
  const advice = didYouMean(id, ids, 1) || ' `troupe members` lists those that are.';
  throw new TroupeError('unknown-question', `No question ${JSON.stringify(id)} is open.${advice}`);
}
