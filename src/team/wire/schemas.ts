import { z } from 'zod';
import { envelopeSchema } from '../../bus/envelope.js';
import { joinAnswerSchema, joinRequestSchema } from '../../bus/join.js';
import { render } from '../../contract/schema/json-schemas.js';
import { messageSchema, questionSchema, replySchema } from '../../machines/talk/letter.js';
import { noticeSchema } from '../../views/notices.js';

/** The text of each of the wire protocol's files in `schemas/`, by its name. */
export function wireSchemas(): Map<string, string> {
  const talk = [messageSchema, questionSchema, replySchema].map(({ shape: { type, ...body } }) =>
    envelopeSchema.extend({ type, body: z.object(body) }),
  );
  return new Map([
    ['envelope.schema.json', render('Troupe envelope', envelopeSchema)],
    ['talk.schema.json', render('Troupe message, question or reply', z.union(talk))],
    ['join-request.schema.json', render('Troupe join request', joinRequestSchema)],
    ['join-answer.schema.json', render('Troupe join answer', joinAnswerSchema)],
    ['notice.schema.json', render('Troupe notice, as `notify` gets it', noticeSchema)],
  ]);
}
