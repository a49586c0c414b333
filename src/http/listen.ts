// Browsers keep drafts by port, and callers an address, so each of a team's servers keeps its port.
import { once } from 'node:events';
import { readFile, writeFile } from 'node:fs/promises';
import type { Server } from 'node:http';
import type { AddressInfo, Socket } from 'node:net';
import { join } from 'node:path';
import { codeOf, messageOf, TroupeError } from '../common/errors.js';
import { slug } from '../common/slug.js';
import type { Session } from '../session/session.js';

export interface Listener {
  /** With no slash at its end. */
  url: string;
  close(): Promise<void>;
}

interface Wanted {
  /** 0 is any free one. The default is the one in `portFile`. */
  port: number | undefined;
  portFile: string;
  /** Whether any free port will do if the last one is taken. */
  mayMove: boolean;
}

/** Where one of a team's servers keeps something for its next start. No sandbox can read there. */
export function serverFile({ home, name }: Session, server: string, what: string): string {
  return join(home.stateDir, `${server}-${slug(name)}.${what}`);
}

/** Listens on loopback only. */
export async function listen(server: Server, { port, portFile, mayMove }: Wanted): Promise<Listener> {
  // The server lets go of a connection that asks to be a WebSocket: it neither closes it nor hears its errors.
  const connections = new Set<Socket>();
  server.on('connection', (socket) => {
    connections.add(socket.on('error', () => {}).on('close', () => connections.delete(socket)));
  });
  const wanted = port ?? (await lastPort(portFile));
  const on = (each: number): Promise<unknown> => once(server.listen(each, '127.0.0.1'), 'listening');
  await (port === undefined && mayMove ? on(wanted).catch(() => on(0)) : on(wanted)).catch((error: unknown) => {
    const cause = codeOf(error) === 'EADDRINUSE' ? 'it is in use' : messageOf(error);
    const advice = mayMove ? 'Give another, or leave --port out.' : 'Free it, or give another with --port.';
    throw new TroupeError('bad-port', `Cannot serve on port ${wanted}: ${cause}. ${advice}`);
  });
  const taken = (server.address() as AddressInfo).port;
  // It is only a convenience, so a failure is passed over.
  await writeFile(portFile, String(taken)).catch(() => {});
  return {
    url: `http://127.0.0.1:${taken}`,
    async close(): Promise<void> {
      const closed = once(server.close(), 'close');
      for (const socket of connections) socket.destroy();
      await closed;
    },
  };
}

async function lastPort(file: string): Promise<number> {
  const port = Number(await readFile(file, 'utf8').catch(() => ''));
  return Number.isInteger(port) && port > 0 && port < 2 ** 16 ? port : 0;
}
