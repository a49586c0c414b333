import { expect, test } from 'vitest';
import { Recent } from '../../src/common/recent.js';

test('keeps the answers that were used last, and no failure', async () => {
  const recent = new Recent<string>(2);
  const asked = [];
  for (const key of ['a', 'b', 'a', 'c', 'a', 'b']) await recent.get(key, async () => String(asked.push(key)));
  expect(asked).toEqual(['a', 'b', 'c', 'b']);
  await expect(recent.get('d', () => Promise.reject(new Error('not yet')))).rejects.toThrow('not yet');
  expect(await recent.get('d', async () => 'now')).toBe('now');
});
