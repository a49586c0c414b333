import { expect, test } from 'vitest';
import { assign, createActor, createMachine, setup, spawnChild } from 'xstate';
import { Activation } from '../../src/actors/turn/activation.js';
import { systemClock } from '../../src/common/clock.js';

const child = createMachine({});
const activate = (machine, from) =>
  new Activation({ machine, from, name: 'parent', clock: systemClock, onChange() {} });

test('a child that was spawned without a name from `setup` is refused, since it could not be woken', () => {
  const parent = activate(createMachine({ on: { go: { actions: spawnChild(child, { id: 'kid' }) } } }), { input: {} });
  expect(() => parent.deliver({ type: 'go' }, '1')).toThrow(/"kid".*setup/);
});

test('a child with no id never takes the place of one from an earlier process', () => {
  const machine = setup({ actors: { child } }).createMachine({
    context: {},
    on: { go: { actions: assign({ last: ({ spawn }) => spawn('child') }) } },
  });
  const { memory } = activate(machine, { input: {} }).collectTurn();
  // XState counts ids in each process: this one for the probe, then the parent, the restored child and the new one.
  const probe = createActor(child);
  const next = `x:${Number(probe.sessionId.slice(2)) + 3}`;
  memory.snapshot.children[next] = { src: 'child', snapshot: probe.getPersistedSnapshot() };
  const parent = activate(machine, { memory });
  parent.deliver({ type: 'go' }, '1');
  expect(Object.keys(parent.collectTurn().memory.snapshot.children)).toHaveLength(2);
});
