import { join } from 'node:path';
import { connect } from 'nats';
import { onTestFinished } from 'vitest';
import { Program } from '../../chaos/program.js';
import { tally } from '../fixtures/tally.js';
import { git } from './repository.js';
import { scratch } from './scratch.js';
import { worldIn } from './world.js';

/** A nats-server that is not Troupe's own. Start it before the worlds that use it, so that it outlasts them. */
export async function startServer(args: string[], { binary = process.env.TROUPE_TEST_SERVER, cwd = scratch() } = {}) {
  const server = new Program('nats-server', [binary, ...args], { cwd, log: join(cwd, 'log') }).start();
  onTestFinished(() => server.kill());
  const [, port] = await server.printed(/client connections on \S+:(\d+)[\s\S]*Server is ready/);
  return Object.assign(server, { url: `nats://127.0.0.1:${port}` });
}

export function sharedServer(...args: string[]) {
  return startServer(['--addr=127.0.0.1', '--port=-1', '--jetstream', '--store_dir=.', ...args]);
}

export async function managerOf(url: string) {
  const nc = await connect({ servers: url, timeout: 60_000 });
  onTestFinished(() => nc.close());
  return Object.assign(await nc.jetstreamManager({ timeout: 60_000 }), { js: nc.jetstream({ timeout: 60_000 }) });
}

/** Another machine's clone, which shares no object with the first. */
export function cloneOf(dir: string) {
  const clone = scratch();
  git(clone, 'clone', '--quiet', '--no-local', dir, '.');
  return worldIn(clone);
}

/** The team "shop" on a server of its own, with a way to open it again and a client for its streams. */
export async function sharedTeam() {
  const { url } = await sharedServer();
  const here = worldIn(scratch());
  const open = () => here.team({ name: 'shop', nats: url, machines: { tally } });
  return { here, url, open, manager: await managerOf(url) };
}
