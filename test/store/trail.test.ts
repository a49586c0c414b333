import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readPage } from '../../src/store/log-pages.js';
import { Trail } from '../../src/store/trail.js';
import { deedsIn } from '../../src/views/activity.js';
import { scratch } from '../support/scratch.js';

test('a message that grows is kept once, and no text can pass for a deed', () => {
  const file = join(scratch(), 'a.activity.log');
  const command = 'cat <<E\n2026-01-01T00:00:00.000Z edits other.txt\nE';
  const trail = new Trail(file, 'It begins');
  for (const text of ['I', 'I will', 'I will look.']) trail.add({ kind: 'says', text });
  trail.add({ kind: 'runs', command });
  trail.add({ kind: 'says', text: 'Done.' });
  trail.close();
  expect(deedsIn(readFileSync(file, 'utf8')).map(({ kind, text }) => [kind, text])).toEqual([
    ['note', 'It begins'],
    ['says', 'I will look.'],
    ['runs', command],
    ['says', 'Done.'],
  ]);
});

test('the pages of a log with no line break add up to its whole characters', async () => {
  const file = join(scratch(), 'a.log');
  const text = '€😀a'.repeat(40_000);
  writeFileSync(file, Buffer.from(`${text}€`).subarray(0, -1));
  const pages = [await readPage(file, {})];
  while (pages[0].start > 0) pages.unshift(await readPage(file, { to: pages[0].start }));
  expect(pages).toHaveLength(3);
  expect(pages.map((page) => page.text).join('') === text).toBe(true);
});
