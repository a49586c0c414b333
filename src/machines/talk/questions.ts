// Questions that a member or the leader has put to a person. Those with no answer yet are folded from one journal.
import { z } from 'zod';
import { announcement, type Effect } from '../../actors/effects.js';
import { moveSchema, servesSchema } from './letter.js';

export const QUESTIONS_JOURNAL = 'questions';

export const openQuestionSchema = z.object({
  id: z.string(),
  /** A member's name, or `leader`. */
  asker: z.string(),
  text: z.string(),
  /** The thread on which a person's own question will get its reply, once this one has its answer. */
  thread: z.string().optional(),
  /** For a disputed boundary: what approval would do, and the task that waits for it. */
  move: moveSchema.optional(),
  serves: servesSchema.optional(),
  /** For the leader's questions: the members who are told the answer. */
  parties: z.array(z.string()).optional(),
});
export type OpenQuestion = z.infer<typeof openQuestionSchema>;

export function putToPerson(question: OpenQuestion): Effect {
  return announcement({ type: 'question.asked', ...question }, QUESTIONS_JOURNAL);
}

export function settle(id: string): Effect {
  return announcement({ type: 'question.settled', id }, QUESTIONS_JOURNAL);
}
