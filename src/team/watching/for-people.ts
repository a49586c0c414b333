// What the team has for a person to read: all that is kept, and then what comes.
import { SET_ASIDE_JOURNAL } from '../../actors/mail.js';
import type { Bus } from '../../bus/bus.js';
import type { Envelope } from '../../bus/envelope.js';
import type { Tail } from '../../bus/tail.js';
import { type OpenQuestion, openQuestionSchema, QUESTIONS_JOURNAL } from '../../machines/talk/questions.js';
import { envelopeIn } from '../../store/journal.js';
import { type SetAside, setAsideSchema } from '../../views/set-aside.js';

export function followSetAside(bus: Bus, onMail: (mail: SetAside) => void): Tail {
  return bus.tail('journal', { filter: bus.subjects.journal(SET_ASIDE_JOURNAL) }, (entry) => {
    const event = envelopeIn(entry);
    const mail = setAsideSchema.safeParse(event?.body).data;
    if (event && mail) onMail({ ...mail, at: event.at });
  });
}

export function followReplies(bus: Bus, onReply: (reply: Envelope) => void): Tail {
  return bus.tail('events', { filter: bus.subjects.event('reply') }, (entry) => {
    const reply = envelopeIn(entry);
    if (reply) onReply(reply);
  });
}

export function followQuestions(bus: Bus, onChange: (open: OpenQuestion[]) => void): Tail {
  const open = new Map<unknown, OpenQuestion>();
  const taken = new Set<string>();
  return bus.tail('journal', { filter: bus.subjects.journal(QUESTIONS_JOURNAL) }, (entry) => {
    const event = envelopeIn(entry);
    if (!event || taken.has(event.id)) return;
    taken.add(event.id);
    const question = openQuestionSchema.safeParse(event.body).data;
    if (event.type === 'question.settled') open.delete(event.body.id);
    else if (question) open.set(question.id, question);
    onChange([...open.values()]);
  });
}
