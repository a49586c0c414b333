// A sandbox has a network of its own, with nothing in it. Before its command starts, a short program in there opens a
// listening socket for each way out, hands them to Troupe and ends. So nothing of Troupe's runs beside the command.
import { connect, Server, type Socket } from 'node:net';
import { type HostRule, isLoopback, LOWEST_OWN_PORT } from '../contract/hosts.js';
import type { Environment } from '../system/process.js';
import { createProxy, splice } from './proxy.js';

/** Above the ports that the system gives out. */
export const PROXY_PORT = 61_080;
const PROXY_URL = `http://127.0.0.1:${PROXY_PORT}`;
/** Each takes two of Troupe's own open files, which other work needs too. */
const MOST_CONNECTIONS = 200;
const OWN_HOSTS = 'localhost,127.0.0.1,::1';

export const PROXY_VARIABLES: Environment = {
  ...{ HTTP_PROXY: PROXY_URL, HTTPS_PROXY: PROXY_URL, NO_PROXY: OWN_HOSTS },
  ...{ http_proxy: PROXY_URL, https_proxy: PROXY_URL, no_proxy: OWN_HOSTS },
  // Node's `fetch` heeds those from version 22.21 on, if it is told to.
  NODE_USE_ENV_PROXY: '1',
};

/** Its last message tells that all have come. */
const OPENER = `const open = ([address, ...rest], index = 0) => {
  if (!address) return process.send("open", () => process.exit());
  const server = require("net").createServer();
  server.listen({ ...address, exclusive: true }, () => process.send(index, server, () => open(rest, index + 1)));
};
open(JSON.parse(process.argv[1]));`;

/** The command must not get the channel to Troupe, nor the opener the command's NODE_OPTIONS. */
const LAUNCHER = `/usr/bin/env -i NODE_CHANNEL_FD=3 "$1" -e "$2" "$3" </dev/null || exit
shift 3; unset NODE_CHANNEL_FD NODE_CHANNEL_SERIALIZATION_MODE; exec "$@" 3>&-`;

interface Door {
  host: string;
  port: number;
  enter(socket: Socket): void;
}

/** The ways out of one sandbox: the proxy, and each allowed port of this machine, under the same number. */
export class Doors {
  /** Whether the sandbox came as far as its command. */
  areOpen = false;
  private readonly doors: Door[];
  private readonly servers: Server[] = [];
  private readonly sockets = new Set<Socket>();

  constructor(rules: readonly HostRule[], onDenied: (rule: string) => void) {
    const proxy = createProxy(rules, onDenied);
    const toProxy: Door = { host: '127.0.0.1', port: PROXY_PORT, enter: (socket) => proxy.emit('connection', socket) };
    const doors = [...rules.flatMap(doorTo), toProxy];
    this.doors = [...new Map(doors.map((door) => [`${door.host} ${door.port}`, door])).values()];
  }

  /** What to run in the sandbox for a command. */
  launcher(command: readonly string[]): string[] {
    const addresses = JSON.stringify(this.doors.map(({ host, port }) => ({ host, port })));
    return ['/bin/sh', '-c', LAUNCHER, 'sandbox', process.execPath, OPENER, addresses, ...command];
  }

  /** Takes a message of the opener's. */
  take(message: unknown, handle: unknown): void {
    if (message === 'open') this.areOpen = true;
    const door = this.doors[Number(message)];
    if (!door || !(handle instanceof Server)) return;
    this.servers.push(handle);
    handle.on('error', () => {});
    handle.on('connection', (socket) => {
      if (this.sockets.size >= MOST_CONNECTIONS) return void socket.destroy();
      this.sockets.add(socket.setNoDelay().once('close', () => this.sockets.delete(socket)));
      socket.allowHalfOpen = true;
      door.enter(socket);
    });
  }

  close(): void {
    for (const server of this.servers) server.close();
    for (const socket of this.sockets) socket.destroy();
  }
}

function doorTo({ host, port = 0 }: HostRule): Door[] {
  if (!isLoopback(host) || port < LOWEST_OWN_PORT) return [];
  const enter = (socket: Socket): void => splice(socket, connect({ host, port, allowHalfOpen: true, noDelay: true }));
  return [{ host: host === 'localhost' ? '127.0.0.1' : host, port, enter }];
}
