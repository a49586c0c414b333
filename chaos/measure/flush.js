// What it costs that Troupe's own server flushes each write. It measures the disk that holds the temporary folder.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { assign, createMachine } from 'xstate';
import { createTeam } from '../../dist/index.js';
import { defaultServer } from '../binaries.js';

const ROUNDS = 5;
const MESSAGES = 200;
const count = assign({ count: ({ context }) => context.count + 1 });
const counter = createMachine({ context: { count: 0 }, on: { add: { actions: count } } });
process.env.TROUPE_NATS_SERVER = defaultServer();

const results = { always: [], lazy: [] };
for (let round = 0; round < ROUNDS; round++)
  for (const sync of ['always', 'lazy']) results[sync].push(await measure(sync));
for (const [sync, rounds] of Object.entries(results)) {
  const median = (index) =>
    rounds
      .map((round) => round[index])
      .sort((a, b) => a - b)
      [(ROUNDS - 1) / 2].toFixed(2);
  console.log(`TROUPE_SYNC=${sync}: ${median(0)} ms a message one at a time, ${median(1)} ms a message all at once`);
}

async function measure(sync) {
  process.env.TROUPE_SYNC = sync;
  const dir = mkdtempSync(join(tmpdir(), 'troupe-flush-'));
  const team = await createTeam({ dir, machines: { counter }, env: {} });
  await team.spawnMember({ name: 'counter', machine: 'counter' });
  const send = () => team.send('counter', { type: 'add' });
  const timed = async (sendAll) => {
    const started = performance.now();
    await sendAll();
    await team.idle();
    return (performance.now() - started) / MESSAGES;
  };
  const serial = await timed(async () => {
    for (let sent = 0; sent < MESSAGES; sent++) await send();
  });
  const parallel = await timed(() => Promise.all(Array.from({ length: MESSAGES }, send)));
  const { context } = await team.snapshot('counter');
  await team.close();
  rmSync(dir, { recursive: true });
  if (context.count !== 2 * MESSAGES) throw new Error(`The member counted ${context.count} messages.`);
  return [serial, parallel];
}
