import { upgradeWebSocket } from '@hono/node-server';
import { Hono } from 'hono';
import { streamSSE } from 'hono/streaming';
import type { WebSocket } from 'ws';
import { messageOf } from '../../common/errors.js';
import { LiveInbox } from '../../team/inbox/live.js';
import type { Team } from '../../team/team.js';
import { feed } from '../feed/feed.js';

/**
 * The feed, as server-sent events or on a WebSocket. The page takes the socket: a browser opens only six other
 * connections to one server, over all its tabs, and an act would wait behind six feeds for ever.
 */
export function feedRoutes(team: Team): Hono {
  const inbox = new LiveInbox(team.hosting.session, team.hosting.watcher);
  const runNamed = async (typed?: string): Promise<string | undefined> =>
    typed === undefined ? undefined : (await team.view(typed)).run;

  const tell = async (socket: WebSocket, run: string | undefined, closed: AbortSignal): Promise<void> => {
    try {
      for await (const change of feed(team, inbox, run, closed))
        await new Promise((resolve) => socket.send(JSON.stringify(change), resolve));
    } catch (error) {
      if (!closed.aborted) console.error(`warning: A page's feed broke off. ${messageOf(error)}`);
    }
    socket.close();
  };

  return (
    new Hono()
      // A page is not told why a socket was refused, so it asks here first.
      .get('/feed/check', async (context) => context.json({ run: await runNamed(context.req.query('run')) }))
      .get(
        '/feed/socket',
        upgradeWebSocket(async (context) => {
          const run = await runNamed(context.req.query('run'));
          const closed = new AbortController();
          return {
            onOpen: (_event, { raw }) => void tell(raw as WebSocket, run, closed.signal),
            onClose: () => closed.abort(),
          };
        }),
      )
      .get('/feed', async (context) => {
        const run = await runNamed(context.req.query('run'));
        return streamSSE(context, async (stream) => {
          const closed = new AbortController();
          stream.onAbort(() => closed.abort());
          for await (const change of feed(team, inbox, run, closed.signal))
            await stream.writeSSE({ data: JSON.stringify(change) });
        });
      })
  );
}
