// What came of a member's thinking about one letter, and what the member says and does about that.
import { z } from 'zod';
import { announcement, type Effect, mail } from '../../actors/effects.js';
import { nameOf } from '../../bus/subjects.js';
import { digest } from '../../common/slug.js';
import { usageSchema } from '../../common/usage.js';
import { announce } from '../events.js';
import type { AgentChange } from '../fallback.js';
import { describeHeld, type Held } from '../limits/protocol.js';
import { parts } from '../plan.js';
import { rotaSchema } from '../rota.js';
import { AWAITED, isAgent, type Letter, letterSchema, type Reply, replyTo } from './letter.js';
import { putToPerson } from './questions.js';

export const shelveOrderSchema = z.object({ n: z.number(), letter: letterSchema });
export type ShelveOrder = z.infer<typeof shelveOrderSchema>;

export const thinkOrderSchema = z.object({ n: z.number(), mayPause: z.boolean(), rota: rotaSchema.optional() });
export type ThinkOrder = z.infer<typeof thinkOrderSchema>;

export const thoughtSchema = z.object({
  outcome: z.enum(['considered', 'agreed', 'asks', 'capped', 'paused', 'no-agent', 'failed']),
  /** With only the start of its text. Absent if there was nothing to think about. */
  letter: letterSchema.optional(),
  /** The reply, the question for a person, or the cause. */
  text: z.string().optional(),
  provider: z.string().optional(),
  /** For a pause: the member's agent and its fallbacks, and whether it only stands for a fallback's failure. */
  chain: z.array(z.string()).optional(),
  isUnusable: z.boolean().optional(),
  spent: z.object({ agent: z.string(), usage: usageSchema }).optional(),
});
export type Thought = z.infer<typeof thoughtSchema>;

const LEADER = { address: 'leader' };

export function questionId(member: string, n: number): string {
  return digest(`${member} ${n}`, 6);
}

/** Whether the member asks a person itself. An asker who is waiting in a tool does that instead, as its task may wait. */
export function asksPersonItself({ from, thread }: Letter): boolean {
  return !isAgent(from) || !thread.startsWith(AWAITED);
}

export function actOn(member: string, n: number, { outcome, letter, text = '' }: Thought): Effect[] {
  if (!letter) return [];
  const { type, from, thread, serves, fromOutside, move, loan } = letter;
  const hops = isAgent(from) ? letter.hops + 1 : undefined;
  const reply = (more: Partial<Reply> = {}): Effect[] =>
    from === 'leader' ? [] : [replyTo(letter, { text, hops, serves, fromOutside, re: letter.text, ...more })];
  const isOwedReply = type === 'question' || type === 'proposal';

  if (outcome === 'capped') {
    const capped = mail(LEADER, { type: 'thread.capped', with: from, reason: text, last: letter.text }, thread);
    return [capped, ...(isOwedReply ? reply({ status: 'failed', text: `${text} It has gone to the leader.` }) : [])];
  }
  const isVerdict = outcome === 'agreed' || outcome === 'considered' || outcome === 'asks';
  // The task that borrows puts the refusals of all its peers to a person as one question.
  if (loan && isVerdict) return reply({ status: outcome === 'agreed' ? 'agreed' : 'disputed' });
  if (move && isVerdict) {
    const verdict = outcome === 'agreed' ? 'boundary.agreed' : 'boundary.disputed';
    return [mail(LEADER, { type: verdict, move, proposer: from, reason: letter.text, answer: text, serves }, thread)];
  }
  if (outcome === 'asks') {
    if (!asksPersonItself(letter)) return reply({ status: 'needs-person' });
    const id = questionId(member, n);
    const isPersonWaiting = isOwedReply && !isAgent(from);
    return [
      putToPerson({ id, asker: member, text, thread: isPersonWaiting ? thread : undefined }),
      ...(isOwedReply || !isAgent(from) ? reply({ status: 'waiting', question: id }) : []),
    ];
  }
  if (outcome === 'no-agent') return isOwedReply ? reply({ status: outcome }) : [];
  if (outcome === 'failed') return isOwedReply || !isAgent(from) ? reply({ status: outcome }) : [];
  return text ? reply() : [];
}

/** Thinking for a task's sake counts for that task, and against its run's budget. */
export function charge(member: string, job: string, { letter, spent }: Thought): Effect[] {
  if (!letter?.serves || !spent) return [];
  const { run, plan, task } = letter.serves;
  return [
    announce({ type: 'usage.counted', run, task, member, launch: `${member}/${job}`, role: 'member', ...spent }),
    mail(parts.admission(plan), { type: 'spending.added', usage: spent.usage }),
  ];
}

/** To whoever follows the thread, and in the journal of the run that the letter serves. */
export function showAgentChange(member: string, { letter }: Thought, change: AgentChange): Effect[] {
  const moved = { ...announcement({ type: 'thinking.moved', member, ...change }), thread: letter?.thread };
  if (!letter?.serves) return [moved];
  const { run, plan, task } = letter.serves;
  return [moved, announce({ type: 'agent.changed', run, plan, task, owner: member, ...change })];
}

/** Whose thought was put off, and who is to hear why. */
export const putOffSchema = z.object({
  agent: z.string(),
  provider: z.string().optional(),
  from: z.string(),
  thread: z.string().optional(),
});
export type PutOff = z.infer<typeof putOffSchema>;

export function showPause(member: string, putOff: PutOff | undefined, held: Held): Effect {
  const { waitsFor, needsPerson, ms = 0 } = held;
  const about = { member, asker: nameOf(putOff?.from ?? ''), reason: describeHeld(held), ms, waitsFor, needsPerson };
  return { ...announcement({ type: 'thinking.paused', ...about }), thread: putOff?.thread };
}
