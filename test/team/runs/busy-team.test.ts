import { expect, test } from 'vitest';
import { createMachine } from 'xstate';
import { tell } from '../../../src/index.js';
import { world } from '../../support/world.js';

test('a run ends although the team is never idle', { timeout: 400_000 }, async () => {
  const restless = createMachine({ on: { again: { actions: tell('restless', { type: 'again' }) } } });
  const team = await world().team({ machines: { restless } });
  await team.spawnMember({ name: 'restless', machine: 'restless' });
  await team.send('restless', { type: 'again' });
  const report = await team.run({ tasks: [{ id: 'one', description: 'Count', run: () => 1 }] }, { solo: true });
  expect(report.status).toBe('accepted');
});
