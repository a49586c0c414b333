// A user's program: it writes to members and runs contracts until it reads a line, and then finishes what it began.
import { randomBytes } from 'node:crypto';
import { setTimeout as delay } from 'node:timers/promises';
import { join, trace } from './join.js';
import { contract, RELAYS, SLOW_RELAY, TOKENS_PER_CALL } from './workload.js';

const NOTE_EVERY_MS = 200;
const MOST_UNANSWERED = 20;

const team = await join({ slots: 1 });
let isStopping = false;
process.stdin.once('data', () => {
  isStopping = true;
});

// A run that an earlier life had only just handed in is known once its mail is handled.
await team.idle();
await Promise.all([writeNotes(), runContracts()]);
await team.idle();
while ((await team.snapshot(SLOW_RELAY)).value !== 'idle') await delay(NOTE_EVERY_MS);
// Its last turn took no mail, so only more mail shows when that turn's note has gone out.
await team.send(SLOW_RELAY, { type: 'nothing' });
await team.idle();
console.log('finished');

async function writeNotes() {
  await team.spawnMember({ name: 'ledger', machine: 'ledger' });
  for (const name of RELAYS) await team.spawnMember({ name, machine: name === SLOW_RELAY ? 'slowRelay' : 'relay' });
  const life = randomBytes(3).toString('hex');
  const unanswered = [];
  for (let n = 0; !isStopping || n < RELAYS.length; n++) {
    const relay = RELAYS[n % RELAYS.length];
    const note = `${relay}:${life}:${n}`;
    // Every fifth is sent twice under one id, as by a program that cannot tell whether the first arrived.
    const copies = Array.from({ length: n % 5 === 0 ? 2 : 1 }, () =>
      team.send(relay, { type: 'note', note }, n % 5 === 0 ? { id: note } : {}),
    );
    unanswered.push(Promise.all(copies).then(() => trace('acknowledged', note)));
    if (unanswered.length > MOST_UNANSWERED) await unanswered.shift();
    await delay(NOTE_EVERY_MS);
  }
  await Promise.all(unanswered);
}

async function runContracts() {
  const earlier = await team.runs();
  for (const run of earlier) await seeThrough(await team.resume({ run }));
  for (let count = earlier.length; !isStopping || count === 0; count++) {
    await seeThrough(await team.run(contract()));
  }
}

async function seeThrough(first) {
  const { run } = first;
  for (let report = first; report.status === 'waiting'; ) {
    const { id, waitsFor } = report.tasks.find(({ state }) => state === 'waiting');
    if (waitsFor === 'repeat') {
      trace('asked', run, id);
      report = await team.approve(id, { run });
    } else {
      trace('budget', run, 2 * TOKENS_PER_CALL);
      report = await team.resume({ run, budget: { tokens: 2 * TOKENS_PER_CALL } });
    }
  }
}
