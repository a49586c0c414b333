import { expect, onTestFinished, test, vi } from 'vitest';
import { scratch } from '../../support/scratch.js';
import { worldIn } from '../../support/world.js';

const draws = vi.hoisted(() => ['aaaa', 'aaaa', 'bbbb']);
vi.mock('node:crypto', async (original) => {
  const crypto = await original();
  const randomBytes = (size) => (size === 2 ? Buffer.from(draws.shift(), 'hex') : crypto.randomBytes(size));
  return { ...crypto, randomBytes };
});

test('a run that draws the id of another in the same second does its own work', async () => {
  const team = await worldIn(scratch()).team();
  const second = vi.spyOn(Date.prototype, 'toISOString').mockReturnValue(new Date().toISOString());
  onTestFinished(() => second.mockRestore());
  const done = [];
  for (const id of ['a', 'b']) await team.run({ tasks: [{ id, run: () => done.push(id) }] }, { solo: true });
  expect(done).toEqual(['a', 'b']);
  expect(await team.runs()).toHaveLength(2);
});
