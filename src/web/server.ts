import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { getRequestListener, type HttpBindings } from '@hono/node-server';
import { Hono } from 'hono';
import { codeOf, messageOf, TroupeError } from '../common/errors.js';
import { packagePath } from '../common/package-path.js';
import { digest } from '../common/slug.js';
import type { Team } from '../team/team.js';
import { api } from './api.js';
import { guard } from './guard.js';

export interface Dashboard {
  /** With the token. */
  url: string;
  close(): Promise<void>;
}

const FILES = { 'main.js': 'text/javascript', 'style.css': 'text/css', 'icon.svg': 'image/svg+xml' };

/** Serves a team's dashboard on loopback. Port 0 is any free one. */
export async function serveDashboard(team: Team, port = 0): Promise<Dashboard> {
  const token = randomBytes(24).toString('base64url');
  const listener = getRequestListener(routes(team, token).fetch, { overrideGlobalObjects: false });
  const server = createServer(listener).listen(port, '127.0.0.1');
  await once(server, 'listening').catch((error: unknown) => {
    const cause = codeOf(error) === 'EADDRINUSE' ? 'it is in use' : messageOf(error);
    throw new TroupeError('bad-port', `Cannot serve on port ${port}: ${cause}. Give another, or leave --port out.`);
  });
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/?token=${token}`;
  const withdraw = team.offerDashboard(url);
  return {
    url,
    async close(): Promise<void> {
      withdraw();
      const closed = once(server.close(), 'close');
      server.closeAllConnections();
      await closed;
    },
  };
}

function routes(team: Team, token: string): Hono<{ Bindings: HttpBindings }> {
  const app = new Hono<{ Bindings: HttpBindings }>();
  app.use(guard(token)).route('/api', api(team));
  app.get('/', async (context) =>
    context.html((await pageFile('index.html')).replaceAll('{token}', token).replace('{team}', digest(team.name))),
  );
  for (const [name, type] of Object.entries(FILES))
    app.get(`/${name}`, async (context) =>
      context.body(await pageFile(name), 200, { 'Content-Type': `${type}; charset=utf-8` }),
    );
  return app.onError((error, context) => {
    if (!(error instanceof TroupeError)) return context.json({ code: 'internal', message: error.message }, 500);
    return context.json({ code: error.code, message: error.message }, error.code.startsWith('unknown-') ? 404 : 400);
  });
}

function pageFile(name: string): Promise<string> {
  return readFile(packagePath('dist', 'page', name), 'utf8');
}
