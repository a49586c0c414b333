import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { cpSync, existsSync, readdirSync, readFileSync, renameSync, rmSync, statSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { connect } from 'nats';
import { afterEach, expect, onTestFinished, test, vi } from 'vitest';
import { commandOf } from '../../chaos/processes.js';
import { configFor } from '../../src/bus/server/config.js';
import { joinLocalServer, runningLocalServer } from '../../src/bus/server/local.js';
import { isRunning, processesMarked } from '../support/processes.js';
import { scratch, writeFiles } from '../support/scratch.js';
import { program, start } from '../system/program.js';

// Named, so that an old one in the cache sets off no download.
process.env.TROUPE_NATS_SERVER = process.env.TROUPE_TEST_SERVER;

afterEach(() => void vi.unstubAllEnvs());

function setUp() {
  const tag = randomUUID();
  vi.stubEnv('TAG', tag);
  const servers = () => processesMarked(tag).filter(({ program }) => program.endsWith('nats-server'));
  return { dir: join(scratch(), `it's "a" $HOME 队伍`), servers };
}

async function joined(dir) {
  const server = await joinLocalServer(dir);
  onTestFinished(server.leave);
  return server;
}

/** Stores one message, and returns how many there are now. */
async function store({ url, token }) {
  const connection = await connect({ servers: url, token });
  await (await connection.jetstreamManager()).streams.add({ name: 'mail', subjects: ['mail'] });
  const { seq } = await connection.jetstream().publish('mail');
  await connection.close();
  return seq;
}

async function kill([{ pid }]) {
  process.kill(pid, 'SIGKILL');
  await expect.poll(() => existsSync(`/proc/${pid}`) || isRunning(pid), { timeout: 100_000 }).toBe(false);
}

/** Another process that joins, and exits without leaving on Ctrl-C or when its input ends. */
function user() {
  return program(`
    import { joinLocalServer } from './src/bus/server/local.ts';
    process.on('SIGINT', () => process.exit(130));
    console.log((await joinLocalServer(process.argv[2])).url);
    process.stdin.resume().on('end', () => process.exit(0));`);
}

test('the first to join starts the server, the last to leave stops it, and the store lasts', async () => {
  const { dir, servers } = setUp();
  expect(runningLocalServer(dir)).toBeUndefined();
  expect(existsSync(dir)).toBe(false);
  const [first, second] = await Promise.all([joined(dir), joined(dir)]);
  expect(servers()).toHaveLength(1);
  expect(runningLocalServer(dir)).toEqual({ url: first.url, token: second.token });
  await first.leave();
  await first.leave();
  expect(await store(second)).toBe(1);
  await second.leave();
  expect(servers()).toEqual([]);
  expect(runningLocalServer(dir)).toBeUndefined();
  await expect(second.revive()).rejects.toThrow('closed');
  expect(await store(await joined(dir))).toBe(2);
});

test('it listens on loopback, behind a secret that only the user can read', async () => {
  const { dir, servers } = setUp();
  const { url, token } = await joined(dir);
  await expect(connect({ servers: url })).rejects.toThrow(/authorization/i);
  expect(readFileSync(join(dir, 'nats/server.log'), 'utf8')).toContain(`connections on ${new URL(url).host}`);
  const files = readdirSync(dir, { recursive: true }).map((name) => join(dir, name));
  const holders = files.filter((file) => statSync(file).isFile() && readFileSync(file, 'utf8').includes(token));
  expect(holders.map((file) => statSync(file).mode & 0o777)).toEqual([0o600, 0o600]);
  const command = commandOf(servers()[0].pid);
  expect(command).toContain('nats-server');
  expect(command).not.toContain(token);
});

test('processes that start together share one server, which the last exit stops', async () => {
  const { dir, servers } = setUp();
  const file = user();
  const users = [1, 2, 3].map(() => start(file, [dir]));
  expect(new Set(await Promise.all(users.map(({ line }) => line()))).size).toBe(1);
  expect(servers()).toHaveLength(1);
  for (const { child } of users) child.stdin.end();
  await Promise.all(users.map(({ exited }) => exited));
  expect(servers()).toEqual([]);
});

test("Ctrl-C in the starter's terminal leaves the server to the others", async () => {
  const { dir } = setUp();
  const starter = start(user(), [dir]);
  await starter.line();
  const server = await joined(dir);
  process.kill(-starter.child.pid, 'SIGINT');
  expect(await starter.exited).toBe(130);
  expect(await store(server)).toBe(1);
});

test('after kill -9 of its users, the next adopts the server and stops it', async () => {
  const { dir, servers } = setUp();
  const other = start(user(), [dir]);
  await other.line();
  await other.kill();
  const orphan = servers();
  const server = await joined(dir);
  expect(servers()).toEqual(orphan);
  await server.leave();
  expect(servers()).toEqual([]);
});

test('a dead server comes back once, with its secret, port and store', async () => {
  const { dir, servers } = setUp();
  const [first, second] = [await joined(dir), await joined(dir)];
  const address = { url: first.url, token: first.token };
  const before = servers();
  expect(await first.revive()).toEqual(address);
  expect(servers()).toEqual(before);
  await store(first);
  await kill(before);
  expect(runningLocalServer(dir)).toBeUndefined();
  expect(await Promise.all([first.revive(), second.revive()])).toEqual([address, address]);
  expect(servers()).toHaveLength(1);
  await kill(servers());
  expect(await joined(dir)).toMatchObject(address);
  expect(await store(address)).toBe(2);
});

test('it comes back on another port when its own is taken', async () => {
  const { dir, servers } = setUp();
  const server = await joined(dir);
  const { url, token } = server;
  await kill(servers());
  const squatter = createServer().listen(Number(new URL(url).port), '127.0.0.1');
  onTestFinished(() => void squatter.close());
  await once(squatter, 'listening');
  const revived = await server.revive();
  expect(revived.url).not.toBe(url);
  expect(revived).toEqual({ url: server.url, token });
  expect(await store(revived)).toBe(1);
});

test('a folder moved under a running server keeps its store, and the old place stays gone', async () => {
  const { dir, servers } = setUp();
  const before = await joined(dir);
  await store(before);
  renameSync(dir, `${dir}2`);
  expect(runningLocalServer(`${dir}2`)).toBeUndefined();
  const after = await joined(`${dir}2`);
  await expect(before.revive()).rejects.toThrow('moved or removed');
  await before.leave();
  expect(await store(after)).toBe(2);
  await after.leave();
  expect(servers()).toEqual([]);
  expect(existsSync(dir)).toBe(false);
});

test('a copy of the folder gets a server of its own', async () => {
  const { dir, servers } = setUp();
  const original = await joined(dir);
  cpSync(dir, `${dir}2`, { recursive: true });
  const copy = await joined(`${dir}2`);
  expect([await store(copy), await store(original)]).toEqual([1, 1]);
  await copy.leave();
  expect(servers()).toHaveLength(1);
});

test('leaving stops the server though its folder was removed', async () => {
  const { dir, servers } = setUp();
  const server = await joined(dir);
  rmSync(dir, { recursive: true });
  await server.leave();
  expect(servers()).toEqual([]);
});

test("the store's ceiling does not depend on the free disk", async () => {
  const { url, token } = await joined(setUp().dir);
  const connection = await connect({ servers: url, token });
  onTestFinished(() => connection.close());
  const { streams } = await connection.jetstreamManager();
  expect((await streams.add({ name: 'large', max_bytes: 1000 * 2 ** 30 })).created).toBeTruthy();
});

test('writes are flushed where the server can, unless that is turned off', () => {
  const flushes = (version) => /^ *sync_interval: always/m.test(configFor(version, 'secret'));
  vi.stubEnv('TROUPE_SYNC', '');
  expect(['2.9.25', '2.10.0', '2.15.3'].map(flushes)).toEqual([false, true, true]);
  vi.stubEnv('TROUPE_SYNC', 'lazy');
  expect(flushes('2.15.3')).toBe(false);
  vi.stubEnv('TROUPE_SYNC', 'never');
  expect(() => flushes('2.15.3')).toThrow('always or lazy');
});

test('a server that cannot start gives the cause in one line', async () => {
  const { dir, servers } = setUp();
  writeFiles(dir, { 'nats/jetstream': 'a file where the store belongs' });
  const message = expect.stringMatching(/^nats-server could not start \(.*JetStream.*directory.*\); its log is .*\.$/);
  await expect(joinLocalServer(dir)).rejects.toMatchObject({ name: 'TroupeError', message });
  rmSync(join(dir, 'nats/jetstream'));
  await (await joined(dir)).leave();
  expect(servers()).toEqual([]);
});

test('a state folder that cannot be made is named', async () => {
  const file = join(scratch({ file: '' }), 'file');
  await expect(joinLocalServer(file)).rejects.toMatchObject({
    name: 'TroupeError',
    message: expect.stringContaining(file),
  });
});
