import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { atLength, tidied } from '../../src/agents/activity.js';
import { readPage } from '../../src/store/log-pages.js';
import { Trail } from '../../src/store/trail.js';
import { hider } from '../../src/system/redact.js';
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

test('a message that comes slowly is not written again from its start', () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const file = join(scratch(), 'a.activity.log');
  const trail = new Trail(file, 'It begins');
  for (const text of ['I', 'I will', 'I will', 'I will look.', 'Done.']) {
    trail.add({ kind: 'says', text });
    vi.runAllTimers();
  }
  trail.close();
  expect(deedsIn(readFileSync(file, 'utf8')).map(({ text }) => text)).toEqual([
    'It begins',
    'I',
    'will',
    'look.',
    'Done.',
  ]);
});

test('a key with a colour in it does not reach the trail', () => {
  const doing = { kind: 'says', text: 'It is made-up-\x1b[1mkey-1234.' } as const;
  expect(tidied(doing, '/', hider(['made-up-key-1234']), atLength)).toEqual({ kind: 'says', text: 'It is [hidden].' });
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
