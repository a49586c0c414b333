import type { Bus } from '../bus/bus.js';
import type { Tail } from '../bus/tail.js';
import { type OpenQuestion, openQuestionSchema, QUESTIONS_JOURNAL } from '../machines/talk/questions.js';
import { followJournal } from './listen.js';

/** Passes on what members and the leader have asked a person and have no answer to, oldest first, at each change. */
export function followQuestions(
  bus: Bus,
  onChange: (open: OpenQuestion[], askedAt: ReadonlyMap<unknown, string>) => void,
): Tail {
  const askedAt = new Map<unknown, string>();
  const open = new Map<unknown, OpenQuestion>();
  return followJournal(bus, QUESTIONS_JOURNAL, ({ type, body, at }) => {
    const asked = type === 'question.asked' ? openQuestionSchema.safeParse(body).data : undefined;
    if (asked) open.set(asked.id, asked);
    else open.delete(body.id);
    if (asked) askedAt.set(asked.id, at);
    onChange([...open.values()], askedAt);
  });
}

export async function openQuestions(bus: Bus): Promise<OpenQuestion[]> {
  let open: OpenQuestion[] = [];
  const reading = followQuestions(bus, (questions) => {
    open = questions;
  });
  await reading.caughtUp.finally(reading.stop);
  return open;
}

/** What tells an open question from earlier ones that had its id. Undefined if it is not open. */
export async function askingOf(bus: Bus, question: string): Promise<string | undefined> {
  let asking: string | undefined;
  const reading = followJournal(bus, QUESTIONS_JOURNAL, ({ id, type, body }) => {
    if (body.id === question) asking = type === 'question.asked' ? (asking ?? id) : undefined;
  });
  await reading.caughtUp.finally(reading.stop);
  return asking;
}
