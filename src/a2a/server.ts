import type { Server } from 'node:http';
import { AGENT_CARD_PATH, AgentCard } from '@a2a-js/sdk';
import { A2A_ERROR_CODE } from '@a2a-js/sdk/errors';
import { createAdaptorServer, type HttpBindings } from '@hono/node-server';
import { type Context, Hono, type MiddlewareHandler } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { etag } from 'hono/etag';
import type { ContentfulStatusCode } from 'hono/utils/http-status';
import { codeOf, messageOf } from '../common/errors.js';
import { limits } from '../common/limits.js';
import { bearerOf, isForOwnHost, isFromOtherPage, isToken } from '../http/admit.js';
import { type Listener, listen, serverFile } from '../http/listen.js';
import type { Hosting } from '../team/hosting.js';
import { cardOf, publicCard, requireServed } from './card.js';
import { Handler } from './handler.js';
import { answer, failure } from './rpc.js';
import { Tasks } from './tasks.js';
import { tokenOf } from './token.js';

type Env = { Bindings: HttpBindings };

const AGENTS = ['', '/members/:member'];
const TOO_LARGE = `The request is over the limit of ${limits.messageBytes / 1024} KB. Say it in short.`;

/** Serves a team as an A2A agent on loopback. With no port it takes its last and no other, as callers look for it there. */
export async function serveA2a(hosting: Hosting, port?: number): Promise<Listener & { token: string }> {
  const { session } = hosting;
  const token = await tokenOf(session);
  const tasks = new Tasks(hosting);
  const { fetch } = routes(hosting, tasks, token);
  const server = createAdaptorServer({ fetch, overrideGlobalObjects: false }) as Server;
  const listener = await listen(server, { port, portFile: serverFile(session, 'a2a', 'port'), mayMove: false });
  tasks.takeUp().catch((error: unknown) => session.bus.fail(error));
  return { ...listener, token };
}

function routes({ session }: Hosting, tasks: Tasks, token: string): Hono<Env> {
  const app = new Hono<Env>({ strict: false }).use(guard(token));
  const limit = bodyLimit({ maxSize: limits.messageBytes, onError: (context) => refuse(context, 413, TOO_LARGE) });
  for (const base of AGENTS) {
    app.get(`${base}/${AGENT_CARD_PATH}`, etag(), async (context) => {
      const { url, member } = agentOf(context);
      const card = bearerOf(context.env.incoming) === undefined ? publicCard(url) : await cardOf(session, url, member);
      const headers = { 'Cache-Control': 'private, max-age=0', Vary: 'Authorization' };
      // The protocol requires `skills`, and the SDK leaves an empty list out.
      return context.json({ skills: [], ...Object(AgentCard.toJSON(card)) }, 200, headers);
    });
    app.post(base || '/', limit, async (context) => {
      const { url, member } = agentOf(context);
      const gone = new AbortController();
      context.env.outgoing.once('close', () => gone.abort());
      if (member !== undefined) await requireServed(session, member);
      return answer(context, new Handler(tasks, member, gone.signal, () => cardOf(session, url, member)));
    });
  }
  return app
    .notFound((context) => refuse(context, 404, `Nothing is here. The team's card is at /${AGENT_CARD_PATH}.`))
    .onError((error, context) => refuse(context, codeOf(error) === 'unknown-member' ? 404 : 500, messageOf(error)));
}

/** Only a card may be read with no token, since that is how a client learns that it needs one. */
function guard(token: string): MiddlewareHandler<Env> {
  return async (context, next) => {
    const { incoming } = context.env;
    if (!isForOwnHost(incoming) || isFromOtherPage(incoming))
      return refuse(context, 403, 'The team answers only as 127.0.0.1 or localhost, and no web page.');
    const given = bearerOf(incoming);
    const isForCard = incoming.method === 'GET' && context.req.path.endsWith(`/${AGENT_CARD_PATH}`);
    if (given === undefined ? isForCard : isToken(given, token)) return next();
    context.header('WWW-Authenticate', 'Bearer');
    return refuse(context, 401, 'Send the token that `troupe a2a` printed, as `Authorization: Bearer TOKEN`.');
  };
}

function agentOf({ req }: Context<Env>): { url: string; member: string | undefined } {
  const member = req.param('member');
  return { url: new URL(req.url).origin + (member ? `/members/${encodeURIComponent(member)}` : ''), member };
}

function refuse(context: Context, status: ContentfulStatusCode, message: string): Response {
  const code = status === 500 ? A2A_ERROR_CODE.INTERNAL_ERROR : A2A_ERROR_CODE.INVALID_REQUEST;
  return context.json(failure({ code, message }), status);
}
