// A person's word on a question that a member or the leader has put.
import type { AnyEventObject } from 'xstate';
import { addressOf } from '../../bus/subjects.js';
import { TroupeError } from '../../common/errors.js';
import { didYouMean } from '../../common/nearest.js';
import { everyTask } from '../../machines/steering/standing.js';
import { describeMove } from '../../machines/talk/letter.js';
import type { OpenQuestion } from '../../machines/talk/questions.js';
import { firstIn } from '../../store/listen.js';
import { openQuestions } from '../../store/questions.js';
import type { RunReport } from '../../views/run-report.js';
import type { Hosting } from '../hosting.js';
import { currentView, type WaitOptions } from '../runs/drive.js';
import { type RunLimits, steer } from '../runs/steer.js';
import { type Answer, replyAfter } from './ask.js';

/** `approve` is for a disputed boundary. Without it the boundary stays. */
export type Ruling = { text: string; approve?: false } | { approve: boolean; text?: string };

/** The limits are for the run that waited, if one did. */
export type SettleOptions = WaitOptions & RunLimits;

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
  const question = await find(hosting, id, ruling);
  const { asker, thread } = question;
  const send = (): Promise<number> => session.sender.send({ address: addressOf(asker) }, mailFor(question, ruling));
  if (thread) return { question, reply: await replyAfter(session, thread, send) };

  const { bus } = session;
  const range = { filter: bus.subjects.event('question.settled'), from: (await bus.end('events')) + 1 };
  await send();
  await firstIn(bus, 'events', range, bus.signal, ({ body }) => body.id === id || undefined);
  return { question, run: await releaseTask(hosting, question, ruling, options) };
}

async function find({ session, host }: Hosting, id: string, { text, approve }: Ruling): Promise<OpenQuestion> {
  await host.idleAbout(() => id);
  const open = await openQuestions(session.bus);
  const question = open.find((each) => each.id === id);
  if (!question) {
    const ids = open.map((each) => each.id);
    const advice = didYouMean(id, ids, 1) || ' `troupe members` lists those that are.';
    throw new TroupeError('unknown-question', `No question ${JSON.stringify(id)} is open.${advice}`);
  }
  if (question.move || (!approve && text?.trim())) return question;
  throw new TroupeError('bad-argument', `The question ${id} needs an answer in words. Give it with \`troupe answer\`.`);
}

function mailFor(
  { id, asker, text: asked, move, parties = [] }: OpenQuestion,
  { text, approve }: Ruling,
): AnyEventObject {
  if (asker !== 'leader') return { type: 'answer', id, text };
  const told = text && `The leader asked a person: ${asked}\nThe person's answer: ${text}`;
  return { type: 'ruling', id, move: approve ? move : undefined, text: told, parties };
}

async function releaseTask(
  hosting: Hosting,
  { move, serves }: OpenQuestion,
  { approve, text = '' }: Ruling,
  options: SettleOptions,
): Promise<RunReport | undefined> {
  if (!move || !serves) return undefined;
  const task = everyTask(await currentView(hosting, serves.run)).find(
    ({ state, waitsFor, reason }) =>
      state === 'waiting' && waitsFor === 'answer' && reason?.includes(describeMove(move)),
  );
  if (!task) return undefined;
  const word = approve
    ? `Approved: ${move.path} is ${move.to}'s now. Name it in \`needs\`, and change it.`
    : `Rejected: ${move.path} stays with ${move.from}. ${text}`.trim();
  return steer(hosting, { verb: 'answer', text: word }, { ...options, run: serves.run, task: task.id });
}
