import { expect, test } from 'vitest';
import { Walk } from './walk/walk.js';

// For a longer search: TROUPE_WALKS=20000 npx vitest run test/machines/walks --testTimeout=0
const WALKS = Number(process.env.TROUPE_WALKS ?? 400);

test('the machines of a run keep its rules through any order of mail, repeats, restarts and meddling', async () => {
  const shortest = new Map<string, string[]>();
  const met = new Set<string>();
  for (let seed = 1; seed <= WALKS; seed++) {
    const walk = new Walk(seed);
    await walk.go().catch(({ message }) => {
      const [rule] = message.split('\n');
      const story = [`seed ${seed}`, ...walk.office.story];
      if (story.length < (shortest.get(rule)?.length ?? Number.POSITIVE_INFINITY)) shortest.set(rule, story);
    });
    for (const { type, body } of walk.office.delivered) met.add(body.outcome ?? type);
  }
  expect([...shortest].map(([rule, story]) => [rule, ...story].join('\n  ')).join('\n')).toBe('');
  const rare = ['cut-off', 'needs-paths', 'paused', 'leaves.ended', 'change.withdrawn', 'reopen', 'queue.updated'];
  expect([...met]).toEqual(expect.arrayContaining(rare));
});
