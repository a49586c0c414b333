// Troupe, on members and their mail.
import assert from 'node:assert/strict';
import { EventEmitter, once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { assign, createMachine } from 'xstate';
import { createTeam, tell } from '../../dist/index.js';
import { fromEachSender, MEMBERS, range, repeat, timed } from '../measure.js';

const IDLE_MS = 3000;
const heard = new EventEmitter();

const add = assign({ total: ({ context }) => context.total + 1 });
const machines = {
  tally: createMachine({
    context: { total: 0 },
    on: {
      add: { actions: add },
      ask: { actions: [add, tell('asker', ({ context }) => ({ type: 'answer', total: context.total }))] },
    },
  }),
  asker: createMachine({ on: { answer: { actions: ({ event }) => heard.emit('answer', event.total) } } }),
};

export async function messages({ dir, runs, size }) {
  const team = await teamOf(dir, MEMBERS);
  const samples = await repeat(runs, () =>
    timed(async () => {
      await fromEachSender(size, (member) => team.send(`m${member}`, { type: 'add' }));
      await team.idle();
    }),
  );
  for (const member of range(MEMBERS))
    assert.equal((await team.snapshot(`m${member}`)).context.total, ((runs + 1) * size) / MEMBERS);
  await team.close();
  return samples;
}

/** From the call of `send` until the answer has been stored in the mail log and has come out of it again. */
export async function waking({ dir, runs, size }) {
  const team = await teamOf(dir, size);
  const rounds = await repeat(runs, async (run) => {
    await team.idle();
    assert((await team.members()).every(({ status }) => status === 'asleep'));
    const samples = [];
    for (const member of range(size)) {
      await sleep(1);
      samples.push(await timed(async () => assert.equal(await ask(team, member), run + 1)));
    }
    return samples;
  });
  await team.close();
  return rounds.flat();
}

export async function makeSleepers({ dir, size }) {
  await (await teamOf(dir, size)).close();
  return size;
}

/** From the start of the process, with no server running, until one of its sleepers has answered. */
export async function start({ dir, size, idle }) {
  const team = await createTeam({ dir, machines });
  assert((await ask(team, size - 1)) > 0);
  const ms = performance.now();
  const mb = process.memoryUsage.rss() / 2 ** 20;
  const idleCpu = idle ? await idleShareOfCpu() : undefined;
  await team.close();
  return { ms, mb, idleCpu };
}

export async function notes({ dir, size }) {
  const team = await createTeam({ dir });
  await team.spawnMember({ name: 'keeper' });
  const ms = await timed(async () => {
    await fromEachSender(size, () => team.remember('keeper', `The key of a ledger is ${crypto.randomUUID()}.`));
    assert.equal((await team.members('keeper'))[0].notes.length, size);
  });
  await team.close();
  return { ms, mb: process.resourceUsage().maxRSS / 1024 };
}

async function teamOf(dir, size) {
  const team = await createTeam({ dir, machines });
  await team.spawnMember({ name: 'asker', machine: 'asker' });
  let next = 0;
  await fromEachSender(size, () => team.spawnMember({ name: `m${next++}`, machine: 'tally' }));
  await team.idle();
  return team;
}

async function ask(team, member) {
  const [[total]] = await Promise.all([once(heard, 'answer'), team.send(`m${member}`, { type: 'ask' })]);
  return total;
}

/** In percent of one core, once the members that were woken have gone back to sleep. */
async function idleShareOfCpu() {
  await sleep(1000);
  const before = process.cpuUsage();
  await sleep(IDLE_MS);
  const { user, system } = process.cpuUsage(before);
  return (100 * (user + system)) / 1000 / IDLE_MS;
}
