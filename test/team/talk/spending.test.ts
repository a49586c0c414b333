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
