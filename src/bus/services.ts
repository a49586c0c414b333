import type { z } from 'zod';
import { codeOf, messageOf } from '../common/errors.js';
import type { Link } from './link.js';
import type { Subjects } from './subjects.js';

export type Answer<T> = { answer: T } | { silence: 'nobody' | 'timeout' };

/** Questions between Troupe's processes. Unlike mail they are not stored, and may go unanswered. */
export class Services {
  constructor(
    private readonly link: Link,
    private readonly subjects: Subjects,
  ) {}

  /** Answers until the returned function is called. A question that cannot be read or answered gets no answer. */
  serve<T>(name: string, schema: z.ZodType<T>, answer: (question: T) => object | Promise<object>): () => void {
    const subscription = this.link.nc.subscribe(this.subjects.service(name), {
      callback: (error, message) => {
        if (error) return;
        (async () => message.respond(JSON.stringify(await answer(schema.parse(message.json())))))().catch(() => {});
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
