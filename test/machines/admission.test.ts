import { expect, test } from 'vitest';
import { Activation } from '../../src/actors/turn/activation.js';
import { withinLimit } from '../../src/actors/turn/apply.js';
import { systemClock } from '../../src/common/clock.js';
import { limits } from '../../src/common/limits.js';
import { noUsage } from '../../src/common/usage.js';
import { admissionMachine } from '../../src/machines/admission/machine.js';
import { assignmentMachine } from '../../src/machines/assignment/machine.js';
import { Plan } from '../../src/machines/plan.js';
import { contractOf, task } from '../contract/support.js';

const agent = 'a-long-name-'.repeat(50);

async function planOf(count: number, settings = {}, outputsOf = (_: number) => []) {
  const contract = await contractOf([task('t')], { agents: { [agent]: { use: 'claude' } }, ...settings });
  const tasks = Array.from({ length: count }, (_, n) => ({ ...contract.tasks[0], id: `t${n}`, outputs: outputsOf(n) }));
  return new Plan({ id: 'r', run: 'r', contract: { ...contract, tasks }, git: null, carried: [], spent: noUsage });
}

/** The mail that a machine sends in answer to `events`. Throws if its state could not be stored afterwards. */
function answersTo(machine, events, context = {}) {
  const start = (from) => new Activation({ machine, from, name: '', clock: systemClock, onChange() {} });
  const first = structuredClone(start({ input: { index: 0 } }).collectTurn().memory);
  Object.assign(first.snapshot.context, context);
  const actor = start({ memory: first });
  for (const event of events) actor.deliver(event, '');
  const { memory, effects } = actor.collectTurn();
  withinLimit(JSON.stringify(memory));
  return effects.flatMap((effect) => (effect.kind === 'mail' ? { type: effect.type, ...effect.body } : []));
}

const asks = (count: number, more = (_: number) => ({})) =>
  Array.from({ length: count }, (_, index) => ({ type: 'slot.ask', index, launch: 1, agent, ...more(index) }));

const paused = { type: 'slot.free', index: 0, pause: { provider: 'p' } };
const held = { type: 'limits.held', agent, waitsFor: 'provider', reason: 'Overloaded.', needsPerson: false };

test('the largest run can wait for a paused provider within the limit of a state', async () => {
  const plan = await planOf(limits.tasks);
  const mail = answersTo(admissionMachine(plan), [...asks(limits.tasks), paused, held]);
  expect(mail.filter(({ waitsFor }) => waitsFor === 'provider')).toHaveLength(limits.tasks - plan.settings.concurrency);
});

test('slots that the state has no room for are granted as others come free', async () => {
  const plan = await planOf(limits.tasks, { concurrency: limits.tasks });
  const freed = Array.from({ length: 200 }, (_, index) => ({ type: 'slot.free', index }));
  expect(answersTo(admissionMachine(plan), asks(400)).length).toBeLessThan(400);
  const types = answersTo(admissionMachine(plan), [...asks(400), ...freed]).map(({ type }) => type);
  expect(types).toEqual(Array(400).fill('slot.granted'));
});

test('a leaf that the state has no room for fails with the cause', async () => {
  const plan = await planOf(1);
  const boundary = { files: [], allowed: [], forbidden: ['x'.repeat(1000)] };
  const leaf = (n: number) => ({ leaf: { plan: 'm', id: `leaf${n}`, owner: 'core', boundary, alone: false } });
  const refusal = answersTo(admissionMachine(plan), asks(600, leaf)).at(-1);
  expect(answersTo(assignmentMachine(plan), [{ type: 'mission' }, refusal]).at(-1)).toMatchObject({
    type: 'report',
    state: 'failed',
    reason: expect.stringContaining('512 KB'),
  });
});

test('tasks wait while so many have yet to land that the queue could not store their offers', async () => {
  const plan = await planOf(3010, {}, (n) => [{ file: `f${n}`, exports: [] }]);
  const locks = Array.from({ length: 3000 }, (_, index) => ({ index, launch: 1 }));
  const machine = admissionMachine(plan);
  const ask = { type: 'slot.ask', index: 3000, launch: 1 };
  expect(answersTo(machine, [ask], { locks })).toEqual([]);
  const again = { type: 'slot.ask', index: 0, launch: 2 };
  expect(answersTo(machine, [ask, again], { locks })).toEqual([{ type: 'slot.granted', launch: 2 }]);
  expect(answersTo(machine, [ask, { type: 'lock.free', index: 0 }], { locks })).toMatchObject([
    { type: 'slot.granted' },
  ]);
});

test("work that comes back paused is held as the team's limits say, until they say otherwise", async () => {
  const plan = await planOf(1);
  const [ask] = asks(1);
  const answers = (...events) => answersTo(admissionMachine(plan), [ask, paused, ask, ...events]).slice(1);
  expect(answers()).toMatchObject([{ type: 'wait.begun', agent, provider: 'p' }]);
  expect(answers({ ...held, needsPerson: true }).at(-1)).toMatchObject({ waitsFor: 'provider', needsPerson: true });
  expect(answers({ ...held, waitsFor: 'day' }).at(-1)).toMatchObject({ waitsFor: 'day', needsPerson: false });
  for (const waitsFor of ['provider', 'day'])
    expect(answers({ ...held, waitsFor }, { type: 'provider.resumed', agent }).at(-1).type).toBe('slot.granted');
});

test("a task that a person holds keeps its paths and frees its slot, and no worker inherits a rival's lock", async () => {
  const plan = await planOf(
    3,
    { concurrency: 1 },
    (n) => [{ file: n < 2 ? 'same.txt' : 'other.txt', exports: [] }] as never,
  );
  const ask = (index, launch = 1) => ({ type: 'slot.ask', index, launch });
  const hold = (index) => ({ type: 'lock.hold', index, launch: 1 });
  const answers = (...events) => answersTo(admissionMachine(plan), events).map(({ type }) => type);
  expect(answers(ask(0), ask(1), ask(2), hold(0))).toEqual(['slot.granted', 'slot.withheld', 'slot.granted']);
  expect(answers(ask(0), hold(0), hold(1), ask(1, 2))).toEqual(['slot.granted', 'slot.withheld']);
});
