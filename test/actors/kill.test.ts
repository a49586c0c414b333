import { writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect } from 'vitest';
import { slowTest } from '../support/needs.js';
import { scratch } from '../support/scratch.js';
import { libraryUrl, worldIn } from '../support/world.js';

const MESSAGES = 2000;
const LINES = 4;
const KILLS = 8;

// Each relay passes its numbers on to a counter, so both a client's mail and a member's are put to the test.
const hostProgram = `
import { createTeam, tell } from ${JSON.stringify(libraryUrl)};
import xstate from ${JSON.stringify(pathToFileURL(createRequire(import.meta.url).resolve('xstate')).href)};
const { assign, createMachine } = xstate;
const note = assign({ seen: ({ context, event }) => [...context.seen, event.n] });
let taken = 0;
const mayDie = () => {
  // A later tick lands the kill between a turn's write and its effects as well as before the write.
  if (++taken === Number(process.env.DIE_AT)) setTimeout(() => process.kill(process.pid, 'SIGKILL'), Number(process.env.DIE_AFTER));
};
const relay = createMachine({
  context: { seen: [] },
  on: { count: { actions: [mayDie, note, tell(({ event }) => 'counter-' + event.line, ({ event }) => event)] } },
});
const counter = createMachine({ context: { seen: [] }, on: { count: { actions: [mayDie, note] } } });
const team = await createTeam({ machines: { relay, counter } });
for (let line = 0; line < ${LINES}; line++) {
  await team.spawnMember({ name: 'relay-' + line, machine: 'relay' });
  await team.spawnMember({ name: 'counter-' + line, machine: 'counter' });
}
console.log('hosting');
process.stdin.on('end', () => team.idle().then(() => team.close())).resume();
`;

slowTest('counts each of 2,000 messages once and in order while the host is killed again and again', async () => {
  const world = worldIn(scratch());
  const program = join(world.outside, 'host.mjs');
  writeFileSync(program, hostProgram);
  const first = world.startNode([program]);
  first.child.stdin.end();
  expect(await first.ended).toMatchObject({ code: 0 });

  const share = MESSAGES / KILLS;
  for (let round = 0; round < KILLS; round++) {
    // The host is alone when it dies, so the next one must find its own way back.
    const client = await world.team();
    const numbers = Array.from({ length: share }, (_, index) => round * share + index);
    await Promise.all(numbers.map((n) => client.send(`relay-${n % LINES}`, { type: 'count', n, line: n % LINES })));
    if (round % 2 === 0) await client.close();
    const host = world.startNode([program], {
      env: { DIE_AT: String(1 + ((round * 97) % share)), DIE_AFTER: String(round % 4) },
    });
    expect((await host.ended).code).toBe(null);
    await client.close();
  }

  const last = world.startNode([program]);
  last.child.stdin.end();
  expect(await last.ended).toMatchObject({ code: 0 });
  const reader = await world.team();
  for (let line = 0; line < LINES; line++) {
    const expected = Array.from({ length: MESSAGES / LINES }, (_, index) => index * LINES + line);
    expect((await reader.snapshot(`relay-${line}`)).context.seen).toEqual(expected);
    expect((await reader.snapshot(`counter-${line}`)).context.seen).toEqual(expected);
  }
  expect(await reader.setAside()).toEqual([]);
});
