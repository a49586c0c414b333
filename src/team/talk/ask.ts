// A person's side of a conversation with a member.
import { randomUUID } from 'node:crypto';
import prettyMs from 'pretty-ms';
import { z } from 'zod';
import { askRouterOnce } from '../../actors/ask-router.js';
import { listHalts } from '../../actors/halts.js';
import { keyOf } from '../../actors/identity.js';
import type { Envelope } from '../../bus/envelope.js';
import { addressOf, nameOf } from '../../bus/subjects.js';
import { parseArgument } from '../../common/arguments.js';
import { TroupeError } from '../../common/errors.js';
import type { Budget } from '../../contract/model.js';
import type { Session } from '../../session/session.js';
import { envelopeIn } from '../../store/journal.js';
import { firstIn, replyIn } from '../../store/listen.js';
import { pauseAmong } from '../../store/stall.js';
import type { Members } from '../members.js';

export interface AskOptions {
  /** The agent that thinks, for a member that names none. */
  agent?: string;
  /** What it may spend on this question, in place of the settings' budget. */
  budget?: Budget;
  /** Ends the waiting. The member still deals with the question. */
  signal?: AbortSignal;
}

export interface Answer {
  from: string;
  thread: string;
  /** With `waiting`, `text` is the member's own question to a person, and `question` its id. */
  status: 'answered' | 'waiting' | 'failed';
  text: string;
  question?: string;
}

export async function ask(
  session: Session,
  members: Members,
  name: string,
  typed: string,
  { agent, budget, signal }: AskOptions,
): Promise<Answer> {
  const text = parseArgument('The question', z.string(), typed);
  if (text.trim() === '') throw new TroupeError('bad-argument', 'The question is empty. Say what you want to know.');
  const thread = randomUUID();
  const send = (): Promise<number> => members.send(name, { type: 'question', text, agent, budget }, { thread });
  return replyAfter(session, name, thread, send, signal);
}

/** Resolves with the first reply to a person on a thread, from `act` on. Throws if the question is set aside. */
export async function replyAfter(
  { bus, notify }: Session,
  name: string,
  thread: string,
  act: () => Promise<unknown>,
  signal = bus.signal,
): Promise<Answer> {
  const from = (await bus.end('events')) + 1;
  const place = await act();
  const isRouted = await askRouterOnce(bus, { until: await bus.end('mail') });
  const halt =
    isRouted && (await listHalts(bus)).find(({ identity }) => keyOf(identity) === keyOf({ address: addressOf(name) }));
  if (halt)
    return { from: name, thread, status: 'failed', text: `It is halted, and keeps your message. ${halt.cause}` };
  const pause = await pauseAmong(bus, [name]);
  if (pause) notify(pause);
  const found = await firstIn(bus, 'events', { from }, signal, (envelope) => {
    const { type, body } = envelope;
    if (type === 'thinking.paused' && envelope.thread === thread)
      notify(
        body.waitsFor === 'day' || body.needsPerson
          ? `${body.member} waits. ${body.reason}`
          : `${body.member} will try again in ${prettyMs(Number(body.ms))}, or when you next write to it. ${body.reason}`,
      );
    if (type === 'thinking.moved' && envelope.thread === thread)
      notify(`${body.to} thinks for ${body.member} in place of ${body.from}. ${body.reason}`);
    if (type !== 'mail.set-aside' || body.seq !== place) return answerIn(envelope, thread);
    return new TroupeError('set-aside', `${nameOf(String(body.to))} cannot take a question: ${body.reason}.`);
  });
  if (found instanceof TroupeError) throw found;
  return found;
}

/** What members have replied to a person on a thread, oldest first. */
export async function repliesOn({ bus }: Session, thread: string): Promise<Answer[]> {
  const entries = await bus.scan('events', { filter: bus.subjects.event('reply') });
  const envelopes = new Map(entries.flatMap((entry) => envelopeIn(entry) ?? []).map((each) => [each.id, each]));
  return [...envelopes.values()].flatMap((envelope) => {
    const answer = answerIn(envelope, thread);
    return answer instanceof TroupeError ? [] : (answer ?? []);
  });
}

function answerIn(envelope: Envelope, thread: string): Answer | TroupeError | undefined {
  const reply = replyIn(envelope, thread);
  if (!reply) return undefined;
  const { text, question } = reply;
  if (reply.status === 'no-agent') return new TroupeError('no-agent', text);
  const status = reply.status === 'waiting' || reply.status === 'failed' ? reply.status : 'answered';
  return { from: nameOf(envelope.from), thread, status, text, question };
}
