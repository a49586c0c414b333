import type { z } from 'zod';
import { clip, LONGEST } from '../common/caps.js';
import { codeOf, faultsOf, messageOf } from '../common/errors.js';
import type { Link } from './link.js';
import type { Subjects } from './subjects.js';

export type Answer<T> = { answer: T } | { silence: 'nobody' | 'timeout' };

/** Questions between Troupe's processes. Unlike mail they are not stored, and may go unanswered. */
export class Services {
  onUnreadable: ((subject: string, problem: string, text: string) => Promise<void>) | undefined;

  constructor(
    private readonly link: Link,
    private readonly subjects: Subjects,
  ) {}

  /** Answers until the returned function is called. Of several that serve one name, one gets each question. */
  serve<T>(name: string, schema: z.ZodType<T>, answer: (question: T) => object | Promise<object>): () => void {
    const subject = this.subjects.service(name);
    const answerTo = async (text: string): Promise<object> => {
      const read = readQuestion(text, schema);
      if ('question' in read) return answer(read.question);
      await this.onUnreadable?.(subject, read.problem, text);
      return { error: { code: 'malformed', message: `The request was set aside: ${read.problem}.` } };
    };
    const subscription = this.link.nc.subscribe(subject, {
      queue: 'troupe',
      callback: (error, message) => {
        if (error) return;
        // A question that cannot be answered gets no answer, and its asker tries elsewhere.
        (async () => message.respond(JSON.stringify(await answerTo(message.string()))))().catch(() => {});
      },
    });
    return () => subscription.unsubscribe();
  }

  async ask<T>(name: string, question: object, schema: z.ZodType<T>, timeout: number): Promise<Answer<T>> {
    try {
      const reply = await this.link.nc.request(this.subjects.service(name), JSON.stringify(question), { timeout });
      return { answer: schema.parse(reply.json()) };
    } catch (error) {
      this.link.signal.throwIfAborted();
      if (codeOf(error) === '503') return { silence: 'nobody' };
      if (/timeout|disconnect/i.test(messageOf(error))) return { silence: 'timeout' };
      throw error;
    }
  }
}

function readQuestion<T>(text: string, schema: z.ZodType<T>): { question: T } | { problem: string } {
  try {
    const parsed = schema.safeParse(JSON.parse(text));
    return parsed.success ? { question: parsed.data } : { problem: clip(faultsOf(parsed.error), LONGEST.excerpt) };
  } catch {
    return { problem: 'it is not JSON' };
  }
}
