import { expect, test } from 'vitest';
import { noUsage } from '../../src/common/usage.js';
import { readContractObject } from '../../src/contract/read.js';
import { newAssignment } from '../../src/machines/assignment/context.js';
import { assignmentMachine } from '../../src/machines/assignment/machine.js';
import { Plan } from '../../src/machines/plan.js';
import { checkTakeover } from '../../src/machines/steering/takeover.js';
import { task } from '../scenarios/support.js';
import { shellAgent } from '../support/command-agent.js';
import { awake } from './awake.js';

const A = { index: 0, task: 'a' };
const work = { base: 'view', commit: 'b1', ref: 'refs/b', changed: true };

async function planOfTwo() {
  const tasks = [task('a', 'a.txt'), task('b', 'b.txt', { depends_on: 'a' })];
  const reading = await readContractObject({ ...shellAgent('true'), review: true, start_early: true, tasks });
  const { contract } = reading as typeof reading & { ok: true };
  const git = { base: 'base', start: 'base', ref: 'refs/heads/r' };
  return new Plan({ id: 'r', run: 'r', contract, git, carried: [], spent: noUsage });
}

/** The task `b`, at work on the unlanded change of `a`. */
async function startedEarly() {
  const b = awake(assignmentMachine(await planOfTwo()), { index: 1 });
  let launch = 0;
  const effects: { kind: string; type?: string; body?: object }[] = [];
  const note = (more) => {
    effects.push(...more);
    launch = more.findLast(({ type }) => type === 'slot.ask')?.body.launch ?? launch;
  };
  const send = (event) => note(b.send(event));
  const grant = () => send({ type: 'slot.granted', launch });
  const verify = (commit: string) => send({ type: 'dependency.verified', ...A, commit, under: [] });
  send({ type: 'mission' });
  verify('a1');
  grant();
  return {
    send,
    grant,
    verify,
    withdraw: () => send({ type: 'dependency.withdrawn', ...A }),
    finish: (outcome: string, more = {}) => note(b.finish({ outcome, work, evidence: [], usage: noUsage, ...more })),
    order: () => b.job()?.input,
    said: (type: string) => effects.filter((effect) => effect.type === type),
    shown: () => effects.findLast(({ type }) => type?.startsWith('task.')),
  };
}

test('a step that gives up on unlanded work is final only once that has landed', async () => {
  const b = await startedEarly();
  b.finish('hopeless', { reason: 'The setup failed.' });
  expect(b.shown()).toMatchObject({ type: 'task.pending', body: { waitsFor: 'dependencies' } });
  b.withdraw();
  b.verify('a2');
  b.grant();
  expect(b.order()).toMatchObject({ stage: 'work', footing: [{ commit: 'a2' }] });

  b.finish('passed');
  b.grant();
  b.finish('hopeless', { reason: 'The reviewer crashed.' });
  expect(b.said('change.recalled')).toHaveLength(1);
  b.send({ type: 'receipt', ...A });
  expect(b.shown()).toMatchObject({ type: 'task.failed', body: { reason: 'The reviewer crashed.' } });
});

test("an agent that goes on after a person hears of both their work and a dependency's", async () => {
  const b = await startedEarly();
  b.send({ type: 'takeover', holder: { who: 'Ann', host: 'here', folder: '/held' } });
  b.finish('stopped');
  b.withdraw();
  b.verify('a2');
  b.send({ type: 'handback', folder: '/held', work, done: false });
  b.grant();
  expect(b.order()).toMatchObject({ notice: expect.stringContaining('Keep what they wrote'), revised: [0] });

  b.send({ type: 'budget.spent', launch: b.order().launch });
  b.finish('stopped');
  b.grant();
  expect(b.order().revised).toEqual([0]);
  b.finish('failed');
  b.grant();
  expect(b.order().revised).toBeUndefined();
});

test('a task that was stopped for its dependency says so, for as long as that is true', async () => {
  const b = await startedEarly();
  b.withdraw();
  b.finish('stopped');
  expect(b.shown()).toMatchObject({ type: 'task.pending', body: { reason: expect.stringContaining('work of a') } });
  b.send({ type: 'receipt', ...A });
  expect(b.shown()?.body).not.toHaveProperty('reason', expect.anything());
});

test('a task that waits because too much under it has not landed cannot be taken over', async () => {
  const plan = await planOfTwo();
  const under = Array.from({ length: 32 }, (_, at) => ({ index: at + 2, commit: 'c' }));
  const state = { ...newAssignment(plan, 1), hasMission: true, verified: [{ index: 0, commit: 'a1', under }] };
  const standing = { id: 'b', index: 1, state: 'pending' };
  expect(() => checkTakeover({ tasks: [], leaves: {} } as never, plan, standing as never, state)).toThrow('on a,');
});
