import { expect, onTestFinished, test, vi } from 'vitest';
import { Activation } from '../../../src/actors/activation.js';
import { envelopeFor } from '../../../src/actors/mail.js';
import { describeRun } from '../../../src/cli/print/run.js';
import { Office } from '../../machines/walk/office.js';
import { anyPlan } from '../../machines/walk/plans.js';
import { git } from '../../support/repository.js';
import { states, world, writes } from '../../support/world.js';

const tasks = [writes('a'), writes('b', 'b.txt', { depends_on: ['a'] })];

/** Makes machines throw on the mail that `fails` picks, as a fault in their code would. */
function throwOn(fails: (event) => boolean) {
  const { deliver } = Activation.prototype;
  const spy = vi.spyOn(Activation.prototype, 'deliver').mockImplementation(function (event, cause) {
    if (fails(event)) throw new Error('a slip');
    deliver.call(this, event, cause);
  });
  onTestFinished(() => spy.mockRestore());
}

test('a run that is too large to store ends with the cause, and can be amended', async () => {
  const team = await world().team();
  const verification = [{ test_passes: `true ${'a word '.repeat(80_000)}` }];
  const report = await team.run({ tasks, verification });
  expect(report).toMatchObject({ status: 'failed', reason: expect.stringContaining('state is 512 KB') });
  expect(describeRun(report, 'troupe')).toContain('troupe amend FILE');
  expect((await team.amend({ tasks }, { yes: true })).status).toBe('accepted');
});

test.each([
  ["a task's", ({ type, task }) => type === 'receipt' && task === 'a'],
  ["admission's", ({ type, index }) => type === 'slot.ask' && index === 1],
  ["the queue's", ({ type, job }) => type === 'merge.done' && job !== 'queue-1'],
])('a run ends when %s turn throws, keeps its work, and is not retried into a hang', async (_, fails) => {
  const here = world();
  const team = await here.team();
  throwOn(fails);
  const report = await team.run({ tasks });
  expect(report).toMatchObject({ status: 'failed', reason: expect.stringContaining('a slip') });
  expect(states(report)).toEqual({ a: 'accepted', b: 'cancelled' });
  expect(git(here.dir, 'show', `${report.branch}:a.txt`)).toBe('a');
  expect(await team.setAside()).toMatchObject([{ reason: 'a slip' }]);
  expect(await team.retry()).toMatchObject({ status: 'failed', reason: report.reason });
});

test('a run ends even if the leader can take no word of the fault', async () => {
  const team = await world().team();
  throwOn(({ type }) => type === 'report' || type === 'run.broken');
  expect(await team.run({ tasks })).toMatchObject({ status: 'failed', reason: expect.stringContaining('a slip') });
});

test.each(['goal.start', 'goal.approve'])(
  'an amendment whose turn throws on %s fails with the cause',
  async (failing) => {
    const team = await world().team();
    const nothing = (id: string) => ({ id, run: () => id });
    await team.run({ tasks: ['a', 'b'].map(nothing) });
    throwOn(({ type }) => type === failing);
    const amended = team.amend({ tasks: ['a', 'b', 'c'].map(nothing) }).then(() => team.approve());
    await expect(amended).rejects.toMatchObject({ code: 'amend-failed', message: expect.stringContaining('a slip') });
  },
);

test('a broken run stops waiting for a task that never reports', async () => {
  const plan = await anyPlan({ pick: ([first]) => first, chance: () => false });
  const office = new Office(new Map([[plan.id, plan]]), () => {});
  for (const event of [{ type: 'run.start' }, { type: 'run.broken', reason: 'A slip.' }])
    await office.deliver(envelopeFor('user', plan.dispatcher, event));
  expect(office.fold.view.state).toBe('running');
  office.passTime(15_000);
  expect(office.fold.view).toMatchObject({ state: 'failed', reason: expect.stringContaining('A slip.') });
});
