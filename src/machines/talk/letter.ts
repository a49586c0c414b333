// What people and members write to each other.
import { z } from 'zod';
import { announcement, type Effect, mail } from '../../actors/effects.js';
import type { Envelope } from '../../bus/envelope.js';
import { budgetSchema } from '../../contract/model.js';
import { message } from '../step.js';

/** Jobs that members start outside any run. */
export const MEMBERS_SCOPE = 'members';

/** The start of a thread whose reply a tool waits for. That reply wakes no new thought. */
export const AWAITED = 'ask-';

/** The task for whose sake something is said. The run pays for thinking about it, and lends `agent` if it has no default. */
export const servesSchema = z.object({
  run: z.string(),
  plan: z.string(),
  task: z.string(),
  agent: z.string().optional(),
});
export type Serves = z.infer<typeof servesSchema>;

export const moveSchema = z.object({ path: z.string(), from: z.string(), to: z.string() });
export type Move = z.infer<typeof moveSchema>;

/** The paths stay their owner's, and `to` may change them for one task. */
const loanSchema = z.object({ paths: z.array(z.string()), to: z.string(), task: z.string() });

/** What a proposal is for: one of the two. */
const proposed = { move: moveSchema.optional(), loan: loanSchema.optional() };
export type Proposed = Pick<Letter, keyof typeof proposed>;

const answersSchema = z.array(z.object({ question: z.string(), answer: z.string() }));

/** Only `text` is needed. The rest is what Troupe's own agents add. */
const said = {
  text: z.string(),
  /** How many messages between agents led up to this one. */
  hops: z.number().optional(),
  serves: servesSchema.optional(),
  /** Words from outside the team led up to it, so it may start and steer no work. */
  fromOutside: z.boolean().optional(),
};

export const replySchema = message('reply', {
  ...said,
  /** Absent from an ordinary answer. With `waiting`, the answer follows on the same thread. */
  status: z.enum(['waiting', 'needs-person', 'failed', 'no-agent', 'agreed', 'disputed']).optional(),
  /** The id of the question that a person was asked. */
  question: z.string().optional(),
  /** The start of what it answers. */
  re: z.string().optional(),
});
export type Reply = z.infer<typeof replySchema>;

/** What the receiver may spend on thinking about it, where no run pays. */
const budget = budgetSchema.optional();

export const MOST_MARKS = 64;

export const messageSchema = message('message', { ...said, budget });
/** A mark for each member, of any team, that waits for the answer. */
export const viaSchema = z.array(z.string().max(64)).max(MOST_MARKS).optional();
export const questionSchema = message('question', { ...said, budget, agent: z.string().optional(), via: viaSchema });
export const proposalSchema = message('proposal', { ...said, ...proposed });
/** A person's answer to the open question `id`. */
export const personsAnswerSchema = message('answer', { id: z.string(), text: z.string() });

/** One piece of mail as it waits for a member's attention. */
export const letterSchema = z.object({
  ...said,
  type: z.enum(['message', 'question', 'reply', 'proposal', 'answer']),
  from: z.string(),
  thread: z.string(),
  /** A person's letter has -1, so that the first that an agent writes has 0. */
  hops: z.number(),
  agent: z.string().optional(),
  budget,
  via: viaSchema,
  ...proposed,
  re: z.string().optional(),
  id: z.string().optional(),
  /** What a person has said about it so far. */
  answers: answersSchema.default([]),
});
export type Letter = z.infer<typeof letterSchema>;

export function threadOf({ thread, id }: Envelope): string {
  return thread ?? id;
}

export function isAgent(address: string): boolean {
  return /^(member|leaf)\./.test(address);
}

/** The start of the address from which a caller of `troupe a2a` asks. */
export const CALLER = 'leaf.a2a-';

/** A person has no inbox, so a reply to one is announced. */
export function replyTo({ from, thread }: { from: string; thread: string }, reply: Omit<Reply, 'type'>): Effect {
  const event = { ...reply, type: 'reply' };
  return isAgent(from) ? mail({ address: from }, event, thread) : { ...announcement(event), thread };
}

/** Completes "NAME proposes …". */
export function describeProposal({ move, loan }: Proposed): string {
  if (move) return `to move ${describeMove(move)}, for good`;
  return `that you lend ${loan?.paths.join(', ')} for the task ${loan?.task} only`;
}

export function describeMove({ path, from, to }: Move): string {
  return `${path} from ${from} to ${to}`;
}
