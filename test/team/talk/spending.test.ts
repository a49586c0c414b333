import { expect, test } from 'vitest';
import { thinkers, whose } from '../../support/members.js';
import { callTool, inOrder, say, write } from '../../support/model.js';

test("thinking for a leaf's sake is stopped when the run's budget ends", async () => {
  const { here, model } = await thinkers(
    (turn) =>
      whose(turn.prompt) === 'api'
        ? inOrder(...Array(150).fill(callTool('roster')), say({ reply: 'Go on.' }))(turn)
        : inOrder(callTool('ask', { text: 'May I?' }), write('api/one', 'x'))(turn),
    { 'README.md': '' },
    { budget: { tokens: 600, reserve: 400 } },
  );
  const team = await here.team();
  await team.run({ tasks: [{ id: 'one', description: 'One', outputs: [{ file: 'api/one' }] }] }, { solo: true });
  expect(model.turns.length).toBeLessThan(150);
});

test("mail outside a run has the settings' budget for each wake, or the one that comes with it", async () => {
  const { here, model } = await thinkers(() => callTool('roster'), undefined, {
    budget: { tokens: 300, reserve: 200 },
  });
  const team = await here.team();
  expect(await team.ask('api', 'Well?')).toMatchObject({ status: 'failed', text: 'The budget is spent.' });
  expect(model.turns).toHaveLength(3);
  expect((await team.ask('api', 'Well?', { budget: { tokens: 100 } })).text).toContain('reserves 200 tokens');
  expect(model.turns).toHaveLength(3);
});
