import type { HttpBindings } from '@hono/node-server';
import type { MiddlewareHandler } from 'hono';
import { bearerOf, isForOwnHost, isFromOtherPage, isToken } from '../http/admit.js';

const HEADERS = {
  'Content-Security-Policy':
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
  'Cache-Control': 'no-store',
  'Cross-Origin-Opener-Policy': 'same-origin',
  'Cross-Origin-Resource-Policy': 'same-origin',
  'Referrer-Policy': 'no-referrer',
  'X-Content-Type-Options': 'nosniff',
};

/**
 * Lets in only requests for this server's own name, from its own page, with the token. There is no cookie: a browser
 * would send one to every port of this machine, workers' development servers included.
 */
export function guard(token: string): MiddlewareHandler<{ Bindings: HttpBindings }> {
  return async (context, next) => {
    for (const [name, value] of Object.entries(HEADERS)) context.header(name, value);
    const { incoming } = context.env;
    if (!isForOwnHost(incoming)) return context.text('The dashboard answers only as 127.0.0.1 or localhost.', 403);
    if (isFromOtherPage(incoming)) return context.text('The dashboard answers only its own page.', 403);
    if (!isToken(bearerOf(incoming) ?? context.req.query('token') ?? '', token))
      return context.text('Open the whole address that `troupe ui` printed, with its token.', 401);
    return next();
  };
}
