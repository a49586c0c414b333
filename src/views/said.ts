// A member's mail and replies, as a conversation shows them.
import type { Envelope } from '../bus/envelope.js';
import { nameOf } from '../bus/subjects.js';
import { TAKEN, type Taken, takenSchema } from '../machines/talk/taken.js';
import { gistOf } from './history.js';

export interface Said {
  id: string;
  at: string;
  from: string;
  to: string;
  type: string;
  /** Whole. */
  text: string;
  /** Where it is no message, but what a member did about one. */
  outcomes?: Outcome[];
}

export interface Outcome {
  text: string;
  run?: string;
  task?: string;
}

export function saidIn(envelope: Envelope): Said {
  const { id, at, from, to, type, body } = envelope;
  const head = { id: `${from} ${id}`, at, from: nameOf(from), to: nameOf(to), type };
  const taken = type === TAKEN ? takenSchema.safeParse(body).data : undefined;
  if (taken) {
    const outcomes = outcomesOf(taken);
    return { ...head, text: '', outcomes: outcomes.length > 0 ? outcomes : [{ text: `${taken.member} has read it.` }] };
  }
  if (type === 'question.asked') return { ...head, type: 'question', text: gistOf(envelope) };
  const hasFailed = type === 'reply' && (body.status === 'failed' || body.status === 'no-agent');
  return { ...head, text: hasFailed ? couldNotAnswer(head.from, gistOf(envelope)) : gistOf(envelope) };
}

export function couldNotAnswer(member: string, why: string): string {
  return `${member} could not answer. ${why}`;
}

/** What a member did about a person's message. Only a leaf that it started has a run and no task. */
export function outcomesOf({ member, steered = [], dispatched = [], note }: Partial<Taken>): Outcome[] {
  return [
    ...steered.map(({ run, task, text, outcome }) => ({
      run,
      task,
      text: `${member} told ${task}: ${text}\n  ${outcome}`,
    })),
    ...dispatched.map((run) => ({ run, text: `${member} started a leaf for it.` })),
    ...(note ? [{ text: `${member} keeps it as the note ${note}.` }] : []),
  ];
}
