import { type ChildProcess, spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { closeSync, openSync, readFileSync, writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { TroupeError } from '../../common/errors.js';
import { printableLine } from '../../common/printable.js';
import { identify, isAlive, type ProcessIdentity } from '../../system/identity.js';
import { configFor } from './config.js';
import type { ReadyServer, ServerFolder, ServerRecord } from './folder.js';
import { killServer } from './stop.js';
import type { ServerBinary } from './version.js';

/** A server reads its whole store before it listens. */
const READY_MS = 120_000;
const ANY_PORT = -1;
/** Holds the server back until it is on record, so that no kill -9 leaves one that nobody knows of. */
const GATE = 'read -r go && exec "$@"';

/** Starts a server, with the secret and if possible the port of the one that it replaces. */
export async function launchServer(
  folder: ServerFolder,
  binary: ServerBinary,
  previous: ServerRecord | undefined,
): Promise<ReadyServer> {
  const token = previous?.token ?? randomBytes(32).toString('hex');
  writeFileSync(folder.config, configFor(binary.version, token), { mode: 0o600 });
  try {
    return await launchOn(previous?.port ?? ANY_PORT, folder, binary, token);
  } catch (error) {
    if (previous?.port === undefined) throw error;
    return launchOn(ANY_PORT, folder, binary, token);
  }
}

async function launchOn(port: number, folder: ServerFolder, binary: ServerBinary, token: string): Promise<ReadyServer> {
  // With a relative path the store follows a folder that is moved, and nothing is made at the old place.
  const child = spawnGated([binary.path, '--config', folder.config, '--store_dir=.', `--port=${port}`], folder);
  await once(child, 'spawn');
  const server = identify(child.pid ?? 0);
  if (!server) throw cannotStart(folder, 'it ended at once');
  try {
    const record = { server, version: binary.version, token, home: folder.home() };
    folder.write(record);
    child.stdin?.on('error', () => {}).end('\n');
    const ready = { ...record, port: await portOnceReady(server, folder) };
    folder.write(ready);
    return ready;
  } catch (error) {
    killServer(server);
    throw error;
  }
}

function spawnGated(command: string[], folder: ServerFolder): ChildProcess {
  const log = openSync(folder.log, 'w', 0o600);
  try {
    // In a session of its own, Ctrl-C does not reach it, and those who are interrupted can still store their state.
    const child = spawn('/bin/sh', ['-c', GATE, 'sh', ...command], {
      cwd: folder.path,
      detached: true,
      stdio: ['pipe', log, log],
    });
    child.unref();
    return child;
  } finally {
    closeSync(log);
  }
}

async function portOnceReady(server: ProcessIdentity, folder: ServerFolder): Promise<number> {
  for (const deadline = performance.now() + READY_MS; performance.now() < deadline; await sleep(2)) {
    const alive = isAlive(server);
    const log = readFileSync(folder.log, 'utf8');
    if (!alive) throw cannotStart(folder, causeIn(log));
    const port = /Listening for client connections on \S+:(\d+)/.exec(log)?.[1];
    if (port && log.includes('Server is ready')) return Number(port);
  }
  throw cannotStart(folder, `it was not ready after ${READY_MS / 1000} seconds`);
}

function causeIn(log: string): string {
  const lines = log.split('\n').filter((line) => line.trim() && !line.includes('[INF]'));
  const cause = lines.find((line) => line.includes('[FTL]')) ?? lines.at(-1) ?? 'it ended without a word';
  return printableLine(cause.replace(/^.*?\[(FTL|ERR|WRN)\] |^nats-server: /, '')).trim();
}

function cannotStart(folder: ServerFolder, cause: string): TroupeError {
  return new TroupeError('server-failed', `nats-server could not start (${cause}); its log is ${folder.log}.`);
}
