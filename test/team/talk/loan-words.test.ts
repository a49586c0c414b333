import { expect, test } from 'vitest';
import { changedIn } from '../../scenarios/support.js';
import { commandAgent } from '../../support/command-agent.js';
import { configure, members } from '../../support/members.js';
import { world } from '../../support/world.js';

const route = { id: 'route', description: 'Add a route', outputs: ['api/route'], retries: 0 };
const PLAN = `return { contract: { tasks: [${JSON.stringify({ ...route, id: 'part' })}] } };`;
const TAKES = `write('api/route', 'x'); write('db/a', 'x'); return { status: 'DONE', needs: ['db/a'] };`;

/** db lends nothing, and api steers its task whenever it gets mail. */
async function waiting({ plan = PLAN, review = false, task = route as object } = {}) {
  const w = world();
  const agent = commandAgent(
    w,
    `if (role === 'reviewer') return { verdict: 'pass' };
     if (owner === 'db') return { agree: false, reply: 'It is mine.' };
     if (pack.stage === 'plan') ${plan}
     if (role === 'member') return { reply: await tool('steer', { task: 'route', text: 'Go ahead.' }) };
     ${TAKES}`,
  );
  configure(w, { ...agent.settings, review, members });
  const team = await w.team();
  const report = await team.run({ tasks: [task] }, { solo: true });
  return { w, team, agent, asked: report.tasks[0] };
}

test('a steer is no ruling on a loan, whoever gives it, and the next worker has it', async () => {
  const { w, team, agent, asked } = await waiting();
  await w.troupe('send', 'api', 'How is the route?');
  await team.steer('route', 'Keep it short.', { wait: true });
  const [task] = (await team.resume()).tasks;
  expect(task).toMatchObject({ waitsFor: 'loan', waitId: asked.waitId });
  expect(task.steers).toMatchObject([
    { from: 'api', fate: 'kept' },
    { from: 'user', fate: 'kept' },
  ]);
  expect((await team.approve()).status).toBe('accepted');
  expect(agent.calls().at(-1).pack.steers).toHaveLength(2);
});

test("a member's steer leaves a question for the person to answer", async () => {
  const { w, team, asked } = await waiting({
    plan: `return void (await tool('ask_person', { question: 'Which port?' }));`,
    task: { ...route, kind: 'mission' },
  });
  await w.troupe('send', 'api', 'How is the route?');
  expect((await team.resume()).tasks[0]).toMatchObject({
    waitsFor: 'answer',
    waitId: asked.waitId,
    steers: [{ fate: 'kept' }],
  });
});

test('with no reviewer, words that are no plain consent lend nothing, and the person is asked for a yes', async () => {
  const { w, team, agent } = await waiting();
  const again = await team.answer('Leave db alone');
  expect(again.tasks[0]).toMatchObject({ waitsFor: 'loan', reason: expect.stringContaining('Leave db alone') });
  expect(changedIn(w, again.branch)).toEqual([]);
  expect(agent.calls().filter(({ owner }) => owner === 'db')).toHaveLength(1);
  expect((await team.approve()).status).toBe('accepted');
  expect((await w.troupe('status')).stdout).toContain('api borrowed db/a from db for route.');
});

test.each([
  ['task', route],
  ['mission', { ...route, kind: 'mission' }],
])('the reviewer of a %s is shown the words, and the files that were changed on them', async (_, task) => {
  const { team, agent } = await waiting({ review: true, task });
  await team.answer('Leave db alone');
  const { prompt } = agent.calls().findLast(({ role }) => role === 'reviewer');
  expect(prompt.split('## Paths taken')[1]).toMatch(/Leave db alone[\s\S]*`db\/a`/);
});
