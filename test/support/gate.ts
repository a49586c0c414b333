import { EventEmitter, once } from 'node:events';
import { createServer, type Socket } from 'node:net';
import { onTestFinished } from 'vitest';

/** Holds workers until the test lets them go, and tells the test when one has arrived. Once open it stays so. */
export async function gate() {
  const held = new Set<Socket>();
  const arrivals = new EventEmitter();
  let arrived = 0;
  let isOpen = false;
  const server = createServer((socket) => {
    socket
      .on('error', () => {})
      .on('close', () => arrivals.emit('left', held.delete(socket)))
      .resume();
    arrived++;
    if (isOpen) socket.end();
    else held.add(socket);
    arrivals.emit('arrived');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const open = () => {
    isOpen = true;
    for (const socket of held) socket.end();
  };
  onTestFinished(() => {
    open();
    server.close();
  });
  const { port } = server.address() as { port: number };
  return {
    /** A shell command that waits here. */
    wait: `node -e "require('net').connect(${port}, '127.0.0.1').resume()"`,
    port,
    open,
    /** Resolves once so many have arrived, in all. */
    async reached(count = 1) {
      while (arrived < count) await once(arrivals, 'arrived');
    },
    /** Resolves once nobody waits here. */
    async emptied() {
      while (held.size > 0) await once(arrivals, 'left');
    },
    get arrived() {
      return arrived;
    },
  };
}
