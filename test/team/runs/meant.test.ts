// An act does what the person meant, to the thing that they saw, and once.
import { expect, test } from 'vitest';
import { plan, planned, task } from '../../jobs/planning/planner.js';
import { commandAgent } from '../../support/command-agent.js';
import { gate } from '../../support/gate.js';
import { thinkers } from '../../support/members.js';
import { callTool, say } from '../../support/model.js';
import { world, writes } from '../../support/world.js';

const states = ({ tasks }) => Object.fromEntries(tasks.map(({ id, state }) => [id, state]));
const outcomes = async (calls) =>
  (await Promise.allSettled(calls)).map((each) => (each.status === 'fulfilled' ? 'done' : each.reason.code)).sort();

test('cancelling or giving up a task of an interrupted run starts no other', async () => {
  const here = world();
  const held = await gate();
  const first = await here.team();
  const slow = (id) => writes(id, undefined, { run: `echo half > ${id}.txt; ${held.wait}` });
  const judged = writes('judged', 'judged.txt', { verification: [{ manual: 'Look.' }] });
  await first.run({ concurrency: 3, tasks: [slow('a'), slow('b'), judged] }, { wait: false });
  await held.reached(2);
  await expect.poll(async () => states(await first.status()).judged, { timeout: 100_000 }).toBe('waiting');
  await first.close();

  const { json } = await here.troupe('cancel', 'a', '--json');
  expect(json).toMatchObject({
    status: 'interrupted',
    tasks: [{ state: 'cancelled', saved: expect.any(String) }, {}, {}],
  });
  const team = await here.team();
  expect(await team.reject('judged')).toMatchObject({ status: 'interrupted', tasks: [{}, {}, { state: 'failed' }] });
  expect((await team.cancel('b')).status).toBe('failed');
  await team.drained();
  expect(held.arrived).toBe(2);
});

test("the reason for rejecting a task's question reaches its agent, and of two words at once one counts", async () => {
  const here = world();
  const agent = commandAgent(
    here,
    `if (role === 'member' && !prompt.includes('Rejected: Keep')) return { question: 'May I drop the table?' };
     if (role === 'leaf') write('a.txt', 'a');
     return { status: 'DONE', summary: 'Done.' };`,
  );
  const [team, other] = [await here.team(), await here.team()];
  const tasks = [task('a', { owner: 'core', kind: 'mission' })];
  const [{ waitId }] = (await team.run({ ...agent.settings, tasks }, { solo: true })).tasks;
  const both = [team, other].map((each, n) => each.reject('a', { waitId, reason: `Keep it, says ${n}.` }));
  expect(await outcomes(both)).toEqual(['done', 'outdated']);
  expect((await team.status()).status).toBe('accepted');
});

test("of two answers at once to a member's question, it gets one and the other is refused", async () => {
  const { here, model } = await thinkers(({ prompt }) =>
    /Use (euros|pounds)/.test(prompt) ? say({ reply: 'Fine.' }) : callTool('ask_person', { question: 'Which?' }),
  );
  const [team, other] = [await here.team(), await here.team()];
  await team.ask('api', 'Pick a currency.');
  const [{ id }] = await team.questions();
  const both = [team.settle(id, { text: 'Use euros' }), other.settle(id, { text: 'Use pounds' })];
  expect(await outcomes(both)).toEqual(['done', expect.stringMatching(/^(outdated|unknown-question)$/)]);
  await Promise.all([team.drained(), other.drained()]);
  expect(model.prompts.filter((prompt) => /Use (euros|pounds)/.test(prompt))).toHaveLength(1);
});

test('a retry or a cancellation is for the attempt that was seen, and two at once retry once', async () => {
  const here = world();
  const [team, other] = [await here.team(), await here.team()];
  const frail = writes('frail', 'frail.txt', { run: 'false', retries: 0 });
  const judged = writes('judged', 'judged.txt', { verification: [{ manual: 'Look.' }] });
  await team.run({ tasks: [frail, judged] });
  const stood = { attempts: 1 };
  const both = await outcomes([team, other].map((each) => each.retry('frail', { stood })));
  expect(both).toEqual(['done', expect.stringMatching(/^(outdated|cannot-retry)$/)]);
  await expect(team.retry('frail', { stood })).rejects.toMatchObject({ code: 'outdated' });
  await expect(team.cancel('judged', { stood: { attempts: 0 } })).rejects.toMatchObject({ code: 'outdated' });
  await expect(team.cancel(undefined, { stood: { status: 'running' } })).rejects.toMatchObject({ code: 'outdated' });
  expect((await team.status()).tasks).toMatchObject([{ state: 'failed', attempts: 2 }, { state: 'waiting' }]);
});

test('a bare number is no budget in dollars, a lower one is announced, and one unit leaves the other', async () => {
  const here = world();
  const agent = commandAgent(here, `write(task + '.txt', task); return { usage: { inputTokens: 9, usd: 1 } };`);
  const tasks = [task('a'), task('b', { depends_on: ['a'] })];
  await (await here.team()).run({ ...agent.settings, budget: { usd: 1 }, tasks }, { solo: true });
  const said = async (budget) => (await here.troupe('resume', '--budget', budget)).stderr;
  expect(await said('10')).toMatch(/is read as tokens\. 10 may mean dollars.*Give dollars/s);
  expect(await said('2000')).toContain("This run's budget is $1.00, and 2000 tokens would be a second limit");
  expect(await said('0.5usd')).toContain('lowered from $1.00 to $0.50');
  const team = await here.team();
  expect((await team.resume({ budget: { tokens: 900_000 } })).tasks[1].reason).toContain("budget's $0.50");
  expect((await team.resume({ budget: { usd: 10 }, raises: true })).status).toBe('accepted');
});

test("a raise is held against a goal's own budget while it is planned", async () => {
  const team = await planned([plan([task('a')])]).team();
  await team.goal('write a', { budget: { tokens: 2000 } });
  await expect(team.resume({ budget: { tokens: 1500 }, raises: true })).rejects.toThrow('is 2000 tokens already');
  expect((await team.resume({ budget: { tokens: 900_000 }, raises: true })).waitsFor).toBe('approval');
});

test('what an agent was told about its report is put otherwise for a person', async () => {
  const team = await planned([{ level: 7 }, { level: 7 }, { level: 7 }]).team();
  expect((await team.goal('write a')).reason).toMatch(
    /tries\. Its report file has wrong or missing fields: `level`\.$/,
  );
});
