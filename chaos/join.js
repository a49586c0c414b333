// What the programs of a stage share: the team, as built, and machines that remember all that they take.
import { randomUUID } from 'node:crypto';
import { appendFileSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { assign, createMachine, fromPromise } from 'xstate';

const { createTeam, tell } = await import(pathToFileURL(`${process.env.BUILD}/index.js`).href);

// The stamp differs each time that a turn is worked out, so two writers of one turn cannot look alike.
const take = assign({ taken: ({ context, event }) => [...context.taken, event.note] });
const passOn = (noteIn) => tell('ledger', (args) => ({ type: 'note', note: noteIn(args), stamp: randomUUID() }));
const machines = {
  ledger: createMachine({ context: { taken: [] }, on: { note: { actions: take } } }),
  relay: createMachine({
    context: { taken: [] },
    on: { note: { actions: [take, passOn(({ event }) => event.note)] } },
  }),
  /** Passes each note on after a timer and a promise, so that turns which take no mail meet the faults too. */
  slowRelay: createMachine({
    context: { taken: [], passed: 0 },
    on: { note: { actions: take }, nothing: {} },
    initial: 'idle',
    states: {
      idle: { always: { guard: ({ context }) => context.passed < context.taken.length, target: 'waiting' } },
      waiting: { after: { 100: 'working' } },
      working: {
        invoke: {
          src: fromPromise(() => delay(100)),
          onDone: {
            target: 'idle',
            actions: [
              passOn(({ context }) => context.taken[context.passed]),
              assign({ passed: ({ context }) => context.passed + 1 }),
            ],
          },
        },
      },
    },
  }),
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
