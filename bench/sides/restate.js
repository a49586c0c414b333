// Restate: one server on loopback, and its handlers in this process.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { Agent, request } from 'node:http';
import { createServer } from 'node:http2';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import getPort from 'get-port';
import { fromEachSender, MEMBERS, range, repeat, sum, timed } from '../measure.js';

// The SDK needs this, and Node 20 lacks it.
Promise.withResolvers ??= () => {
  const resolvers = {};
  resolvers.promise = new Promise((resolve, reject) => Object.assign(resolvers, { resolve, reject }));
  return resolvers;
};
process.env.RESTATE_LOGGING = 'WARN';
const { createEndpointHandler, object, RestatePromise, service } = await import('@restatedev/restate-sdk');

const HOST = '127.0.0.1';
const agent = new Agent({ keepAlive: true });

const steps = service({
  name: 'steps',
  handlers: {
    async chain(context, size) {
      let done = 0;
      for (const _ of range(size)) done += await context.run(() => 1);
      return done;
    },
    async fanOut(context, size) {
      const results = await RestatePromise.all(range(size).map(() => context.run(() => 1)));
      return sum(results) + (await context.run(() => 1));
    },
  },
});

const tally = object({
  name: 'tally',
  handlers: {
    async add(context, amount) {
      const total = ((await context.get('total')) ?? 0) + amount;
      context.set('total', total);
      return total;
    },
  },
});

export function chain({ runs, size, ...options }) {
  return withRestate(options, (call) =>
    repeat(runs, () => timed(async () => assert.equal(await call('steps/chain', size), size))),
  );
}

export function fanOut({ runs, size, ...options }) {
  return withRestate(options, (call) =>
    repeat(runs, () => timed(async () => assert.equal(await call('steps/fanOut', size), size + 1))),
  );
}

/** A call waits for the handler. A send, like Troupe's, waits only until it is stored, and a last call ends the queue. */
export function messages({ runs, size, api, ...options }) {
  return withRestate(options, (call) => {
    const totals = () => Promise.all(range(MEMBERS).map((key) => call(`tally/m${key}/add`, 0)));
    return repeat(runs, async (run) => {
      const ms = await timed(async () => {
        await fromEachSender(size, (key) => call(`tally/m${key}/add${api === 'send' ? '/send' : ''}`, 1));
        if (api === 'send') await totals();
      });
      for (const total of await totals()) assert.equal(total, ((run + 1) * size) / MEMBERS);
      return ms;
    });
  });
}

async function withRestate({ dir, flush }, use) {
  const handlers = createServer(createEndpointHandler({ services: [steps, tally] })).listen(0, HOST);
  await once(handlers, 'listening');
  const [node, admin, ingress] = await Promise.all(range(3).map(() => getPort({ host: HOST })));
  writeFileSync(join(dir, 'restate.toml'), configOf({ node, admin, ingress }, flush));
  const binary = `@restatedev/restate-server-${process.platform}-${process.arch}/bin/restate-server`;
  const server = spawn(createRequire(import.meta.url).resolve(binary), ['--config-file=restate.toml', '--no-logo'], {
    cwd: dir,
    stdio: ['ignore', 2, 2],
  });
  const ended = once(server, 'exit');
  try {
    await untilReady(() => post(admin, 'deployments', { uri: `http://${HOST}:${handlers.address().port}` }));
    await untilReady(() => post(ingress, 'tally/first/add', 0));
    return await use((path, body) => post(ingress, path, body));
  } finally {
    server.kill('SIGKILL');
    await ended;
  }
}

function configOf({ node, admin, ingress }, flush) {
  const listen = (port) =>
    `listen-mode = "tcp"\nbind-address = "${HOST}:${port}"\nadvertised-address = "http://${HOST}:${port}"`;
  return `${listen(node)}
bind-ip = "${HOST}"
advertised-host = "${HOST}"
disable-telemetry = true
log-filter = "error"
default-num-partitions = 1
[admin]
${listen(admin)}
[ingress]
${listen(ingress)}
[log-server]
rocksdb-disable-wal-fsync = ${!flush}
`;
}

async function untilReady(attempt) {
  for (let tries = 1; ; tries++) {
    try {
      return await attempt();
    } catch (error) {
      if (tries === 600) throw error;
      await sleep(100);
    }
  }
}

/** Restate's own client goes through `fetch`, which costs more of the CPU that the server needs. */
async function post(port, path, body) {
  const headers = { 'content-type': 'application/json' };
  const sent = request({ host: HOST, port, path: `/${path}`, method: 'POST', headers, agent });
  const [response] = await once(sent.end(JSON.stringify(body)), 'response');
  const answer = await text(response);
  assert(response.statusCode < 300, answer);
  return JSON.parse(answer);
}
