import { setTimeout as sleep } from 'node:timers/promises';
import { blockUntil } from '../../system/block.js';
import { isAlive, type ProcessIdentity, signalProcess } from '../../system/identity.js';

const GRACE_MS = 5000;

export async function stopServer(server: ProcessIdentity): Promise<void> {
  signalProcess(server, 'SIGINT');
  const deadline = performance.now() + GRACE_MS;
  while (isAlive(server) && performance.now() < deadline) await sleep(2);
  killServer(server);
}

/** For a process that is exiting. */
export function stopServerNow(server: ProcessIdentity): void {
  signalProcess(server, 'SIGINT');
  blockUntil(() => !isAlive(server), GRACE_MS);
  killServer(server);
}

export function killServer(server: ProcessIdentity): void {
  if (signalProcess(server, 'SIGKILL')) blockUntil(() => !isAlive(server), GRACE_MS);
}
