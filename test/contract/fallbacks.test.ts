import { expect, test } from 'vitest';
import { readSettings } from '../../src/contract/settings.js';
import { chainOf } from '../../src/machines/fallback.js';
import { scratch } from '../support/scratch.js';
import { errorsOf, read, task } from './support.js';

const settingsWith = (...agents: string[]) =>
  readSettings(scratch({ 'troupe.yaml': `agents:\n${agents.map((line) => `  ${line}\n`).join('')}` }));

test("a chain has each fallback's own after it, each name once, and programs that have no entry", async () => {
  const settings = await settingsWith(
    'a: { use: claude, fallback: [b, gemini, codex] }',
    'b: { use: opencode, fallback: codex }',
  );
  expect(chainOf('a', settings)).toEqual(['a', 'b', 'codex', 'gemini']);
  expect(chainOf('codex', settings)).toEqual(['codex']);
});

test.each([
  [['a: { use: claude }', 'b: { use: codex, fallback: [a, codx] }'], /yaml:3:34.*no agent is named "codx".*codex/s],
  [['claude: { use: claude, fallback: [claude] }'], /yaml:2:37.*"claude" is its own fallback/s],
  [
    ['a: { use: claude, fallback: [b] }', 'b: { use: codex, fallback: [gemini, a] }'],
    /yaml:3:39.*circle: "a" -> "b" -> "a".*`a-spare: \{ use: claude \}`/s,
  ],
])('%j is refused at its place', async (agents, message) => {
  await expect(settingsWith(...agents)).rejects.toThrow(message);
});

test('what the error about a circle advises lets two agents cover each other', async () => {
  const settings = await settingsWith(
    'a: { use: claude, fallback: [b] }',
    'b: { use: codex, fallback: [a-spare] }',
    'a-spare: { use: claude }',
  );
  expect(chainOf('b', settings)).toEqual(['b', 'a-spare']);
});

test('a contract cannot close a circle that troupe.yaml begins', async () => {
  const root = scratch({ 'troupe.yaml': 'agents: { a: { use: claude, fallback: [codex] } }' });
  const reading = await read([task('x')], { agents: { codex: { use: 'codex', fallback: ['a'] } } }, { root });
  expect(errorsOf(reading).map(({ message }) => message)).toEqual([expect.stringContaining('Remove "a" here')]);
});
