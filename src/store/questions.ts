import type { Bus } from '../bus/bus.js';
import { type OpenQuestion, openQuestionSchema, QUESTIONS_JOURNAL } from '../machines/talk/questions.js';
import { readJournal } from './journal.js';

/** What members and the leader have asked a person, and have no answer to. Oldest first. */
export async function openQuestions(bus: Bus): Promise<OpenQuestion[]> {
  const open = new Map<string, OpenQuestion>();
  for (const { type, body } of await readJournal(bus, QUESTIONS_JOURNAL)) {
    const asked = type === 'question.asked' ? openQuestionSchema.safeParse(body).data : undefined;
    if (asked) open.set(asked.id, asked);
    else open.delete(String(body.id));
  }
  return [...open.values()];
}
