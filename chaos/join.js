// What the programs of a stage share: the team, as built, and two machines that remember all that they take.
import { randomUUID } from 'node:crypto';
import { appendFileSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { assign, createMachine } from 'xstate';

const { createTeam, tell } = await import(pathToFileURL(`${process.env.BUILD}/index.js`).href);

// The stamp differs each time that a turn is worked out, so two writers of one turn cannot look alike.
const take = assign({ taken: ({ context, event }) => [...context.taken, event.note] });
const passOn = tell('ledger', ({ event }) => ({ type: 'note', note: event.note, stamp: randomUUID() }));
const machines = {
  ledger: createMachine({ context: { taken: [] }, on: { note: { actions: take } } }),
  relay: createMachine({ context: { taken: [] }, on: { note: { actions: [take, passOn] } } }),
};

export async function join(options) {
  const team = await createTeam({ name: 'chaos', machines, notify: console.log, ...options });
  team.signal.addEventListener('abort', () => {
    if (team.signal.reason.code === 'closed') return;
    console.error(team.signal.reason);
    process.exit(1);
  });
  // So that it never outlives the harness.
  process.stdin.on('end', () => process.exit()).resume();
  console.log('joined');
  return team;
}

export function trace(...words) {
  appendFileSync(process.env.TRACE, `${words.join(' ')}\n`);
}
