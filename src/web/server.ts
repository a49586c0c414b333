import { readFile } from 'node:fs/promises';
import type { Server } from 'node:http';
import { createAdaptorServer, type HttpBindings } from '@hono/node-server';
import { Hono } from 'hono';
import { WebSocketServer } from 'ws';
import { TroupeError } from '../common/errors.js';
import { packagePath } from '../common/package-path.js';
import { digest } from '../common/slug.js';
import { newToken } from '../http/admit.js';
import { listen, serverFile } from '../http/listen.js';
import type { Team } from '../team/team.js';
import { api } from './api.js';
import { forPage } from './for-page.js';
import { guard } from './guard.js';

export interface Dashboard {
  /** With the token. */
  url: string;
  close(): Promise<void>;
}

const FILES = { 'main.js': 'text/javascript', 'style.css': 'text/css', 'icon.svg': 'image/svg+xml' };

/** Serves a team's dashboard on loopback. Port 0 is any free one; with none, it is the team's last if that is free. */
export async function serveDashboard(team: Team, port?: number): Promise<Dashboard> {
  const token = newToken();
  // A page says nothing on its socket.
  const sockets = new WebSocketServer({ noServer: true, maxPayload: 1 });
  const { fetch } = routes(team, token);
  const server = createAdaptorServer({ fetch, overrideGlobalObjects: false, websocket: { server: sockets } }) as Server;
  const portFile = serverFile(team.hosting.session, 'dashboard', 'port');
  const listener = await listen(server, { port, portFile, mayMove: true });
  const url = `${listener.url}/?token=${token}`;
  const withdraw = team.offerDashboard(url);
  return {
    url,
    close(): Promise<void> {
      withdraw();
      return listener.close();
    },
  };
}

function routes(team: Team, token: string): Hono<{ Bindings: HttpBindings }> {
  const app = new Hono<{ Bindings: HttpBindings }>();
  app.use(guard(token)).route('/api', api(team));
  app.get('/', async (context) =>
    context.html(
      (await pageFile('index.html'))
        .replaceAll('{token}', token)
        .replace('{team}', digest(`${team.hosting.session.home.stateDir} ${team.name}`)),
    ),
  );
  for (const [name, type] of Object.entries(FILES))
    app.get(`/${name}`, async (context) =>
      context.body(await pageFile(name), 200, { 'Content-Type': `${type}; charset=utf-8` }),
    );
  return app.onError((error, context) => {
    if (!(error instanceof TroupeError)) return context.json({ code: 'internal', message: error.message }, 500);
    return context.json(
      { code: error.code, message: forPage(error.message) },
      error.code.startsWith('unknown-') ? 404 : 400,
    );
  });
}

function pageFile(name: string): Promise<string> {
  return readFile(packagePath('dist', 'page', name), 'utf8');
}
