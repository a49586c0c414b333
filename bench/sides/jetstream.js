// JetStream with nothing on top, on the server that Troupe starts and through the client that Troupe uses.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { EventEmitter, once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { connect, createInbox } from 'nats';
import { createTeam } from '../../dist/index.js';
import { fromEachSender, range, repeat, timed, troupeCommand } from '../measure.js';

const MESSAGE = JSON.stringify({ type: 'add' });

export function version({ dir }) {
  return withStream(dir, ({ nc }) => nc.info.version);
}

export function messages({ dir, runs, size, api }) {
  return withStream(dir, async ({ nc, js, jsm }) => {
    const publish = api === 'bare' ? barePublisher(nc) : (subject) => js.publish(subject, MESSAGE);
    const samples = await repeat(runs, () => timed(() => fromEachSender(size, (member) => publish(`raw.m${member}`))));
    assert.equal((await jsm.streams.info('raw')).state.messages, (runs + 1) * size);
    return samples;
  });
}

export function waking({ dir, runs, size }) {
  return withStream(dir, async ({ js, jsm }) => {
    const heard = new EventEmitter();
    await jsm.consumers.add('raw', { name: 'reader', ack_policy: 'none', mem_storage: true });
    const consumer = await js.consumers.get('raw', 'reader');
    await consumer.consume({ max_messages: 1000, callback: ({ subject }) => heard.emit(subject) });
    const rounds = await repeat(runs, async () => {
      const samples = [];
      for (const member of range(size)) {
        const subject = `raw.m${member}`;
        await sleep(1);
        samples.push(await timed(() => Promise.all([once(heard, subject), js.publish(subject, MESSAGE)])));
      }
      return samples;
    });
    return rounds.flat();
  });
}

/** Troupe publishes in this way, which spares it most of the cost of the client's own `publish`. */
function barePublisher(nc) {
  const inbox = createInbox();
  const waiting = [];
  nc.subscribe(`${inbox}.*`, { callback: (_, { subject }) => waiting[subject.slice(inbox.length + 1)]() });
  return (subject) =>
    new Promise((resolve) => nc.publish(subject, MESSAGE, { reply: `${inbox}.${waiting.push(resolve) - 1}` }));
}

async function withStream(dir, use) {
  const team = await createTeam({ dir });
  const url = new URL(JSON.parse(execFileSync(process.execPath, [troupeCommand, '-C', dir, 'env', '--json'])).NATS_URL);
  const nc = await connect({ servers: url.host, token: url.username, noAsyncTraces: true });
  const jsm = await nc.jetstreamManager();
  await jsm.streams.add({ name: 'raw', subjects: ['raw.*'], storage: 'file' });
  const result = await use({ nc, jsm, js: nc.jetstream() });
  await nc.close();
  await team.close();
  return result;
}
