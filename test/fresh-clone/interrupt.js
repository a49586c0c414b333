// Lets a worker have Troupe interrupted at a chosen point of its work.
import { once } from 'node:events';
import { createServer } from 'node:net';
import { endOf } from './shell.js';

/** A shell command that asks for the signal, and waits until Troupe has ended. Elsewhere it does nothing. */
export const askFor = (signal) =>
  `test -z "$INTERRUPT_PORT" || node -e "require('net').connect($INTERRUPT_PORT, '127.0.0.1').resume().write('${signal}')"`;

/** Runs what `start` starts with the given variables, and sends it the signal that a worker asks for. */
export async function interruptibly(start) {
  const server = createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const child = start({ INTERRUPT_PORT: server.address().port });
  const held = [];
  server.on('connection', (socket) => {
    held.push(socket);
    socket.on('error', () => {}).once('data', (signal) => child.kill(String(signal)));
  });
  try {
    return { ...(await endOf(child)), wasInterrupted: child.killed && held.length > 0 };
  } finally {
    for (const socket of held) socket.destroy();
    server.close();
  }
}
