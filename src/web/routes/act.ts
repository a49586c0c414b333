import { Hono } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { z } from 'zod';
import { codeOf, TroupeError } from '../../common/errors.js';
import { limits } from '../../common/limits.js';
import { digest } from '../../common/slug.js';
import { withNotices } from '../../session/overhear.js';
import type { Team } from '../../team/team.js';
import { ACTS, type Acted } from '../acts/index.js';
import type { ActKind, Confirm } from '../acts/kind.js';
import { forPage } from '../for-page.js';
import { parseRequest } from '../parse-request.js';

const OUTCOMES_KEPT = 10_000;
const kinds = new Map<string, ActKind>(Object.entries(ACTS));
const envelopeSchema = z.looseObject({
  act: z.string(),
  id: z
    .string()
    .regex(/^[\w-]{1,100}$/)
    .optional(),
  /** The warnings that the person has read. */
  confirmed: z.array(z.string()).default([]),
});

/** The one route that writes. An act whose limit is over a message's is named in the query too, as `?act=`. */
export function actRoute(team: Team): Hono {
  const outcomes = new Map<string, { asked: string; outcome: Promise<Acted> }>();

  const once = async (id: string, asked: string, perform: () => Promise<Acted>): Promise<Acted> => {
    const first = outcomes.get(id);
    if (first && first.asked !== asked)
      throw new TroupeError('bad-argument', `The id ${id} was used for another act. Give each act its own.`);
    if (first) return { ...(await first.outcome), repeated: true };
    const outcome = perform();
    outcomes.set(id, { asked, outcome });
    const [oldest = id] = outcomes.keys();
    if (outcomes.size > OUTCOMES_KEPT) outcomes.delete(oldest);
    // A question is no outcome: the act may come again with its answer.
    outcome.catch((error: unknown) => codeOf(error) === 'unconfirmed' && outcomes.delete(id));
    return outcome;
  };

  return new Hono().post(
    '/act',
    (context, next) => {
      const maxSize = kinds.get(context.req.query('act') ?? '')?.maxBytes ?? limits.messageBytes;
      return bodyLimit({ maxSize, onError: () => Promise.reject(tooLarge(maxSize)) })(context, next);
    },
    async (context) => {
      const body: unknown = await context.req.json().catch(() => {
        throw new TroupeError('bad-argument', 'The request is not JSON.');
      });
      const { act, id, confirmed, ...rest } = parseRequest(envelopeSchema, body);
      const kind = kinds.get(act);
      if (!kind)
        throw new TroupeError('bad-argument', `There is no such act. The acts are ${[...kinds.keys()].join(', ')}.`);
      const text = await context.req.text();
      if (Buffer.byteLength(text) > kind.maxBytes) throw tooLarge(kind.maxBytes);
      const fields = parseRequest(kind.fields, rest);
      const confirm: Confirm = (warning) => {
        // A client that sends no id is older than confirmations.
        if (id !== undefined && !confirmed.includes(warning)) throw new TroupeError('unconfirmed', warning);
      };
      const perform = async (): Promise<Acted> => {
        const { value, notices } = await withNotices(() => kind.perform(team, fields, id, confirm));
        return { ok: true, result: value, notices: notices.map((text) => forPage(text.replace(/^warning: /, ''))) };
      };
      if (id === undefined) return context.json(await perform());
      return context.json(await once(id, digest(JSON.stringify([act, fields]), 32), perform));
    },
  );
}

function tooLarge(bytes: number): TroupeError {
  const limit = bytes < 1024 ** 2 ? `${Math.floor(bytes / 1024)} KB` : `${Math.floor(bytes / 1024 ** 2)} MB`;
  return new TroupeError('message-too-large', `That is over the limit of ${limit}, so nothing was sent. Shorten it.`);
}
