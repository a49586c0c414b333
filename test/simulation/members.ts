// A user's own machines, and the program that writes to them.
import { assign, createMachine, fromPromise, raise, setup } from 'xstate';
import { RELAYS, SLOW_RELAY } from '../../chaos/workload.js';
import { tell } from '../../src/actors/effects.js';
import { wake } from '../../src/actors/mail.js';
import { memberAddress } from '../../src/bus/subjects.js';
import { sleep } from '../../src/common/clock.js';
import { Roster } from '../../src/store/roster.js';
import type { Program } from './program.js';
import type { World } from './world.js';

export const MEMBERS = { ledger: 'ledger', clock: 'clock' };
for (const name of RELAYS) MEMBERS[name] = name === SLOW_RELAY ? 'slowRelay' : 'relay';

// More than a receiver's record keeps.
const FLOOD = 135;
const take = assign({ taken: ({ context, event }) => [...context.taken, event.note] });
const ledger = createMachine({ context: { taken: [] }, on: { note: { actions: take } } });
const clock = createMachine({
  context: { taken: [] },
  on: {
    remind: { actions: raise(({ event }) => ({ type: 'ring', note: event.note }), { delay: ({ event }) => event.ms }) },
    ring: { actions: take },
  },
});

/** As the user has written them, with or without a change to the slow relay's code. */
export function machinesOf(world: World, host: Program, change?: string) {
  // The stamp differs each time that a turn is worked out, so two writers of one turn cannot look alike.
  const passOn = (noteIn) => tell('ledger', (args) => ({ type: 'note', note: noteIn(args), stamp: world.dice.id() }));
  const act = ({ event }) => world.note('acted', event.note, `${host.name}@${world.time.events}`);
  const refuse = () => {
    throw new Error('It was meant to throw.');
  };
  const relay = createMachine({
    context: { taken: [] },
    on: { note: { actions: [take, act, passOn(({ event }) => event.note)] }, poison: { actions: refuse } },
  });

  const waiting = change === 'state' ? 'resting' : 'waiting';
  const src = change === 'invocation' ? 'rest' : 'pause';
  const slowRelay = setup({ actors: { [src]: fromPromise(() => sleep(host.bus.clock, 1000)) } }).createMachine({
    context: { taken: [], passed: 0 },
    on: { note: { actions: take } },
    initial: 'idle',
    states: {
      idle: { always: { guard: ({ context }) => context.passed < context.taken.length, target: waiting } },
      [waiting]: { after: { [change === 'after' ? 900 : 1000]: 'working' } },
      working: {
        invoke: {
          src,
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
  });
  return { ledger, clock, relay, slowRelay };
}

export class Writer {
  private notes = 0;
  private readonly withIds: string[] = [];

  constructor(
    private readonly world: World,
    private readonly user: Program,
    private readonly hosts: ReadonlyMap<Program, unknown>,
  ) {}

  async spawn() {
    const roster = new Roster(this.user.bus.store);
    const spawn = async ([name, machine]) => {
      await roster.enrol({ name, machine });
      await wake(this.user.bus, [{ address: memberAddress(name) }]);
    };
    await Promise.all(Object.entries(MEMBERS).map(spawn));
  }

  /** Resolves once all that it sent in the storm is stored. */
  async write() {
    const { dice, recipe, time } = this.world;
    const some = (count: number, act: (index: number) => Promise<unknown>) =>
      Array.from({ length: count }, (_, index) => this.world.sometime().then(() => act(index)));
    const quick = RELAYS.filter((name) => name !== SLOW_RELAY);
    const repeatOne = () => this.withIds.length > 0 && this.repeat(dice.pick(this.withIds));
    await Promise.all([
      ...some(4, () => this.note(SLOW_RELAY)),
      ...some(6, () => this.note(dice.pick(quick))),
      // The older format had no direct mail, and that of a process cannot be put back in its order.
      ...some(recipe.olderFormat ? 0 : 4, async () => this.notesFromHost(dice.pick(quick))),
      ...some(3, async () => repeatOne()),
      ...some(1, () =>
        Promise.all([this.note(quick[0]), this.note(quick[0]), this.send(quick[0], { type: 'poison' })]),
      ),
      ...some(Number(recipe.flood), async () => {
        await Promise.all(Array.from({ length: FLOOD }, () => this.note(quick[1], true)));
        const oldest = this.withIds.filter((note) => note.startsWith(quick[1])).slice(0, 4);
        for (const note of oldest)
          await time.sleep(300).then(() => Promise.all([this.note(quick[1]), this.repeat(note)]));
      }),
      // Each timer is due before those that were set earlier.
      ...some(1, async () => {
        for (const ms of [dice.pick([5000, 20_000]), 3000, 1500]) {
          const note = `timer:${ms}`;
          await this.send('clock', { type: 'remind', note, ms });
          this.world.note('timer', note);
          await time.sleep(dice.between(0, 500));
        }
      }),
    ]);
  }

  async note(relay: string, hasId = this.world.dice.chance(0.4)) {
    const note = `${relay}:user:${this.notes++}`;
    if (hasId) this.withIds.push(note);
    await this.send(relay, { type: 'note', note }, hasId ? note : undefined);
    this.world.note('acknowledged', note);
  }

  /** On the router these are direct mail, or go by the stream, in any mix. A host that dies never learns the outcome. */
  private notesFromHost(relay: string) {
    const { dice } = this.world;
    const host = dice.pick([...this.hosts.keys()]);
    const send = () => {
      const note = `${relay}:${host.name}:${this.notes++}`;
      host.sender
        .send({ address: memberAddress(relay) }, { type: 'note', note }, { needsPlace: dice.chance(0.3) })
        .then(() => this.world.note('acknowledged', note), host.fail);
    };
    for (const ms of [0, 0, 2, 10]) host?.after(ms, send);
  }

  /** As by a program that cannot tell whether the first arrived. */
  private repeat(note: string) {
    return this.send(note.split(':')[0], { type: 'note', note }, note);
  }

  private send(name: string, event, id?: string) {
    return this.user.sender.send({ address: memberAddress(name) }, event, { id });
  }
}
