// A `command` agent that knows only the table of reports in the manual, and none of the forms that prompts add.
import { expect, test } from 'vitest';
import { plan, planned, task } from '../jobs/planning/planner.js';

const RESULT = `return { status: 'DONE', summary: 'Read.', result: pack.goal, confidence: 1 };`;

test("a planner's contract serves as a map's items, its question is shown, and it is held to the budget", async () => {
  const tasks = ['a', 'b'].map((id) => ({ id, description: `Read ${id}` }));
  const usage = { inputTokens: 60_000, outputTokens: 0 };
  // The call after the one that spends the budget may begin before word of that is back. It ends only if it is stopped.
  const before = `if (prompt.includes('could not be used')) await new Promise(() => setInterval(() => {}, 1000));`;
  const here = planned([plan(tasks), { question: 'Which folder?' }, { usage }], { otherwise: RESULT, before });
  const team = await here.team();

  expect(await team.map('Compare them')).toMatchObject({
    status: 'accepted',
    results: [{ result: 'Read a' }, { result: 'Read b' }],
  });
  await expect(team.map('Compare them')).rejects.toThrow(/asks: Which folder\?/);
  await expect(team.map('Compare them', [], { budget: { tokens: 1000 } })).rejects.toThrow(/reserves 50000/);
  expect(here.callsOf('planner')).toHaveLength(2);
  await expect(team.map('Compare them', [], { budget: { tokens: 55_000 } })).rejects.toThrow(/budget.*60,000 tokens/s);
  expect(here.prompts().filter((prompt) => !prompt.includes('could not be used'))).toHaveLength(3);
});

test('an owner hears which field of its plan is wrong, keeps what it learned, and gives up no path unasked', async () => {
  const members = [
    { name: 'api', paths: ['api'] },
    { name: 'db', paths: ['db'] },
  ];
  const here = planned([], {
    settings: { members },
    otherwise: `if (owner === 'db') return { status: 'DONE', summary: 'Read it.', reply: 'I need it.' };
      if (!prompt.includes('could not be used')) return { contract: { leaves: [] } };
      return { status: 'DONE', summary: 'One leaf.', needs: ['db/b.txt'], learned: ['Amounts are cents.'] };`,
  });
  const team = await here.team();

  const report = await team.run({ tasks: [task('api/a', { kind: 'mission' })] }, { solo: true });
  expect(here.callsOf('member')[1].prompt).toContain('`contract.tasks`');
  expect(report.tasks).toMatchObject([
    { state: 'waiting', reason: expect.stringContaining('db has not lent db/b.txt') },
  ]);
  expect(here.callsOf('member')).toHaveLength(3);
  expect(await team.members()).toContainEqual(
    expect.objectContaining({ name: 'api', notes: [expect.objectContaining({ text: 'Amounts are cents.' })] }),
  );
});
