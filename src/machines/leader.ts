import { setup } from 'xstate';
import { z } from 'zod';
import { announcement, type Effect, envelopeOf, mail, perform, startJob } from '../actors/effects.js';
import { memberAddress, nameOf } from '../bus/subjects.js';
import { digest } from '../common/slug.js';
import { announce, claimFields } from './events.js';
import { message } from './step.js';
import {
  describeMove,
  isAgent,
  MEMBERS_SCOPE,
  messageSchema,
  moveSchema,
  questionSchema,
  replyTo,
  servesSchema,
  threadOf,
} from './talk/letter.js';
import { putToPerson, settle } from './talk/questions.js';

const verdict = {
  move: moveSchema,
  proposer: z.string(),
  reason: z.string(),
  answer: z.string(),
  serves: servesSchema.optional(),
};

/** `asker` waits to hear that the move is recorded; `question` is the one that a person settled by approving it. */
export const moveOrderSchema = z.object({
  move: moveSchema,
  asker: z.object({ from: z.string(), thread: z.string() }).optional(),
  question: z.string().optional(),
});
export type MoveOrder = z.infer<typeof moveOrderSchema>;

export const leaderMailSchema = z.discriminatedUnion('type', [
  message('claim', claimFields),
  messageSchema,
  questionSchema,
  message('thread.capped', { with: z.string(), reason: z.string(), last: z.string() }),
  message('boundary.agreed', verdict),
  message('boundary.disputed', verdict),
  /** A person's word on the leader's question `id`: a move to make, or text for the members concerned. */
  message('ruling', {
    id: z.string(),
    move: moveSchema.optional(),
    text: z.string().optional(),
    parties: z.array(z.string()),
  }),
  message('move.done', { job: z.string(), ...moveOrderSchema.shape }),
]);
type LeaderMail = z.infer<typeof leaderMailSchema>;
type MailOf<Type> = Extract<LeaderMail, { type: Type }>;

const DIRECTIONS =
  'The leader sets boundaries and accepts results; it keeps no notes and calls no model. ' +
  'Give it work with `troupe "goal"` or `troupe run FILE`, and settle its questions with `troupe answer`. ' +
  'For anything else write to a member: `troupe members` lists them.';

/** The leader between runs: it records boundaries, and takes to a person what members cannot settle. Each run is a part of it. */
export const leaderMachine = setup({ types: {} as { events: LeaderMail } }).createMachine({
  id: 'leader',
  on: {
    claim: { actions: (args) => perform(args, announce({ ...args.event, type: 'path.claimed' })) },
    message: { actions: (args) => perform(args, isAgent(originOf(args.event).from) ? [] : direct(args.event)) },
    question: { actions: (args) => perform(args, direct(args.event)) },
    'thread.capped': { actions: (args) => perform(args, showThread(args.event)) },
    'boundary.agreed': { actions: (args) => perform(args, recordAgreement(args.event)) },
    'boundary.disputed': { actions: (args) => perform(args, showDispute(args.event)) },
    ruling: { actions: (args) => perform(args, carryOut(args.event)) },
    'move.done': { actions: (args) => perform(args, confirm(args.event)) },
  },
});

function originOf(event: LeaderMail): { id: string; from: string; thread: string } {
  const envelope = envelopeOf(event);
  if (!envelope) throw new Error('The leader takes only mail.');
  return { id: envelope.id, from: envelope.from, thread: threadOf(envelope) };
}

function direct(event: LeaderMail): Effect {
  return replyTo(originOf(event), { text: DIRECTIONS });
}

function showThread(event: MailOf<'thread.capped'>): Effect {
  const { from, thread } = originOf(event);
  const text = `${event.reason} How should they go on? The last message, from ${nameOf(event.with)}: ${event.last}`;
  const parties = [from, event.with].filter((address) => address.startsWith('member.')).map(nameOf);
  // Named for the thread, so that more mail on it does not ask a person again.
  return putToPerson({ id: digest(thread, 6), asker: 'leader', text, parties });
}

function recordAgreement(event: MailOf<'boundary.agreed'>): Effect {
  const { id, thread } = originOf(event);
  return record(id, { move: event.move, asker: { from: event.proposer, thread } });
}

function showDispute(event: MailOf<'boundary.disputed'>): Effect[] {
  const { move, proposer, reason, answer, serves } = event;
  const { from, thread } = originOf(event);
  const id = digest(describeMove(move), 6);
  const text = `${nameOf(proposer)} wants to move ${describeMove(move)}: ${reason}\n${nameOf(from)} does not agree: ${answer}`;
  return [
    putToPerson({ id, asker: 'leader', text, move, serves, parties: [move.from, move.to] }),
    replyTo({ from: proposer, thread }, { status: 'disputed', question: id, text: answer }),
  ];
}

function carryOut(event: MailOf<'ruling'>): Effect[] {
  const { id, move, text, parties } = event;
  if (move) return [record(originOf(event).id, { move, question: id })];
  const told = text ? parties.map((name) => mail({ address: memberAddress(name) }, { type: 'message', text })) : [];
  return [settle(id), ...told];
}

function record(name: string, input: MoveOrder): Effect {
  return startJob({ name, type: 'move', scope: MEMBERS_SCOPE, input });
}

function confirm({ move, asker, question }: MoveOrder): Effect[] {
  return [
    announcement({ type: 'boundary.moved', ...move }),
    ...(question ? [settle(question)] : []),
    ...(asker ? [replyTo(asker, { status: 'agreed', text: `The leader has moved ${describeMove(move)}.` })] : []),
  ];
}
