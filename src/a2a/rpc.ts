// JSON-RPC over HTTP, around the SDK's transport, which comes with a binding for Express only.

import type { ServerResponse } from 'node:http';
import { A2A_VERSION_HEADER, formatSSEErrorEvent, formatSSEEvent, SSE_HEADERS } from '@a2a-js/sdk';
import { A2A_ERROR_CODE, ContentTypeNotSupportedError, toJsonRpcError } from '@a2a-js/sdk/errors';
import { JsonRpcTransportHandler, ServerCallContext, validateVersion } from '@a2a-js/sdk/server';
import type { HttpBindings } from '@hono/node-server';
import { RESPONSE_ALREADY_SENT } from '@hono/node-server/utils/response';
import type { Context } from 'hono';
import { z } from 'zod';
import { faultsOf } from '../common/errors.js';
import { jsonOf } from '../common/json.js';
import { publicCard } from './card.js';
import type { Handler } from './handler.js';
import { checked, paramsSchema } from './request.js';

/** Python's HTTP client gives up on a stream after five silent seconds, and an agent may think for an hour. */
const KEEP_ALIVE_MS = 2000;

const idSchema = z.union([z.string(), z.int()]).nullish();
const requestSchema = z.object({
  jsonrpc: z.literal('2.0'),
  id: idSchema,
  method: z.string().min(1),
  params: z.unknown().default({}),
});

type Id = z.infer<typeof idSchema>;

export function failure(error: { code: number; message: string }, id: Id = null): object {
  return { jsonrpc: '2.0', id, error };
}

export async function answer(context: Context<{ Bindings: HttpBindings }>, handler: Handler): Promise<Response> {
  const body = jsonOf(await context.req.text());
  const id = z.object({ id: idSchema }).safeParse(body).data?.id;
  try {
    if (!/^application\/(a2a\+)?json\b/i.test(context.req.header('Content-Type') ?? ''))
      throw new ContentTypeNotSupportedError('Send the request as application/json.');
    if (body === undefined)
      return context.json(failure({ code: A2A_ERROR_CODE.PARSE_ERROR, message: 'The request is not JSON.' }));
    const { data: request, error } = requestSchema.safeParse(body);
    if (error) {
      const message = `The request is not one of JSON-RPC 2.0: ${faultsOf(error)}.`;
      return context.json(failure({ code: A2A_ERROR_CODE.INVALID_REQUEST, message }, id));
    }
    const requestedVersion = context.req.header(A2A_VERSION_HEADER) || context.req.query(A2A_VERSION_HEADER);
    const call = new ServerCallContext({ requestedVersion });
    validateVersion(call.requestedVersion, publicCard(''), 'JSONRPC');
    checked(paramsSchema, request.params);
    const result = await new JsonRpcTransportHandler(handler).handle(request, call);
    if (!(Symbol.asyncIterator in result)) return context.json(result);
    // What is refused gets a plain reply, so the stream begins only with its first event.
    await sendEvents(context.env.outgoing, id, (await result.next()).value, result);
    return RESPONSE_ALREADY_SENT;
  } catch (error) {
    return context.json(failure(toJsonRpcError(error), id));
  }
}

/** It writes without waiting, so that a caller who does not read, or has gone, holds nothing open. */
async function sendEvents(out: ServerResponse, id: Id, first: unknown, rest: AsyncIterable<unknown>): Promise<void> {
  out.writeHead(200, SSE_HEADERS).write(formatSSEEvent(first));
  const keepAlive = setInterval(() => out.write(':\n\n'), KEEP_ALIVE_MS);
  try {
    for await (const event of rest) out.write(formatSSEEvent(event));
  } catch (error) {
    out.write(formatSSEErrorEvent(failure(toJsonRpcError(error), id)));
  }
  clearInterval(keepAlive);
  out.end();
}
