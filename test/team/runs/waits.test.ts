// A person's word is for the thing that they read, and for nothing that has taken its place.
import { expect, test } from 'vitest';
import type { Team } from '../../../src/index.js';
import { plan, planned, task } from '../../jobs/planning/planner.js';
import { checks } from '../../scenarios/support.js';
import { commandAgent } from '../../support/command-agent.js';
import { world, writes } from '../../support/world.js';

const outdated = { code: 'outdated' };
const solo = { solo: true };
const manual = { tasks: [writes('a', 'a.txt', { verification: [{ manual: 'It reads well.' }] })] };

/** Both acts are decided on one view, so only the machine can tell that the second comes too late. */
async function race(team: Team, first: () => Promise<unknown>, second: () => Promise<unknown>) {
  await team.idle();
  const outcomes = await Promise.allSettled([first(), second()]);
  return outcomes.map((each) => (each.status === 'rejected' ? each.reason.code : 'taken')).sort();
}

test('the printed command approves the attempt that was read, and not the next', async () => {
  const here = world();
  const { stdout } = await here.troupe('run', here.contract(manual), '--solo');
  const printed = /troupe (approve a --wait-id \w+)/.exec(stdout)[1].split(' ');
  const { json } = await here.troupe('reject', '--reason', 'Shorter.', '--json');

  const late = await here.troupe(...printed);
  expect([late.code, late.stderr]).toEqual([2, expect.stringContaining('troupe status')]);
  expect((await here.troupe('status', '--json')).json.tasks).toMatchObject([{ state: 'waiting', attempts: 2 }]);
  expect((await here.troupe('approve', '--wait-id', json.tasks[0].waitId)).code).toBe(0);
});

test('of two words on one attempt, the second is refused by the task itself', async () => {
  const team = await world().team();
  await team.run(manual, solo);
  const reject = () => team.reject('a', { reason: 'Shorter.' });
  expect(await race(team, reject, reject)).toEqual(['outdated', 'taken']);
  expect((await team.status()).tasks).toMatchObject([{ state: 'waiting', attempts: 2 }]);
});

test('an answer is for one question', async () => {
  const here = world();
  const agent = commandAgent(here, `return { question: prompt.includes('Blue') ? 'Which size?' : 'Which colour?' };`);
  const team = await here.team();
  const { tasks } = await team.run({ ...agent.settings, tasks: [task('a', { kind: 'mission' })] }, solo);
  const { waitId } = tasks[0];
  const answer = () => team.answer('Blue', { waitId });
  expect(await race(team, answer, answer)).toEqual(['outdated', 'taken']);
  await expect(answer()).rejects.toMatchObject(outdated);
  await expect(team.reject('a', { waitId })).rejects.toMatchObject(outdated);
  expect((await team.status()).tasks).toMatchObject([{ reason: 'Which size?' }]);
});

test('a side effect is failed or repeated, and never both, by two who read the same', async () => {
  const team = await world().team();
  const publish = (run: string) => ({ tasks: [writes('a', 'a.txt', { description: '[side-effect] Publish', run })] });
  await team.run(publish('echo 1 > a.txt'), solo);
  const { tasks } = await team.amend(publish('echo 2 > a.txt'), { yes: true });
  expect(tasks).toMatchObject([{ waitsFor: 'repeat' }]);
  const retry = () => team.retry('a', { waitId: tasks[0].waitId });
  expect(await race(team, () => team.reject('a'), retry)).toEqual(['outdated', 'taken']);
  await expect(retry()).rejects.toMatchObject(outdated);
});

test("a goal's question and each of its plans, and each amendment, is a thing of its own", async () => {
  const team = await planned([{ question: 'Which letter?' }, plan([task('a')]), plan([task('b')])]).team();
  const asked = await team.goal('write a letter');
  const first = await team.answer('a', { waitId: asked.waitId });
  await expect(team.answer('b', { waitId: asked.waitId })).rejects.toMatchObject(outdated);
  const change = () => team.answer('Make it b.');
  expect(await race(team, change, change)).toEqual(['outdated', 'taken']);
  await expect(team.approve(undefined, { waitId: first.waitId })).rejects.toMatchObject(outdated);
  expect(await team.approve()).toMatchObject({ status: 'accepted', tasks: [{ id: 'b' }] });

  const { goal } = await team.amend({ tasks: [writes('c')] });
  const later = await team.amend({ tasks: [writes('d')] });
  await expect(team.approve(undefined, { waitId: goal.waitId })).rejects.toMatchObject(outdated);
  expect((await team.reject(undefined, { waitId: later.goal.waitId })).goal.state).toBe('cancelled');
});

test('a decision on a red check is not taken for the check that replaced it', async () => {
  const team = await world().team();
  const { waitId } = await team.run({ ...checks('test -e two'), tasks: [writes('a')] }, solo);
  const narrow = () => team.approve(undefined, { narrow: 'false' });
  expect(await race(team, narrow, narrow)).toEqual(['outdated', 'taken']);
  await expect(team.approve(undefined, { waitId })).rejects.toMatchObject(outdated);
  const now = await team.status();
  expect((await team.reject(undefined, { waitId: now.waitId })).status).toBe('cancelled');
});

test('to reject a red base also ends an amendment that is being planned', async () => {
  const team = await planned([], { before: `sh('sleep 600');` }).team();
  await team.run({ ...checks('test -e two'), tasks: [writes('a')] }, solo);
  await team.amend('Write b too.', { wait: false });
  expect(await team.reject()).toMatchObject({ status: 'cancelled', goal: { state: 'cancelled' } });
});
