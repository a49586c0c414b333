import { expect, onTestFinished, test, vi } from 'vitest';
import { commands } from '../../src/cli/commands/index.js';
import { runProgram } from '../../src/cli/program.js';

const names = commands.map(({ usage }) => usage.split(' ')[0]);

async function help(...words: string[]) {
  const write = vi.spyOn(process.stdout, 'write').mockReturnValue(true);
  onTestFinished(() => write.mockRestore());
  expect(await runProgram([...words, '--help'])).toBe(0);
  return write.mock.calls.map(([text]) => text).join('');
}

test('--help lists every command', async () => {
  const text = await help();
  for (const name of names) expect(text).toMatch(new RegExp(`^  ${name}\\b`, 'm'));
  expect(text).toMatch(/^Example:\n {2}troupe /m);
});

test('--help puts every command in a group, the daily ones first', async () => {
  const text = await help();
  expect(text).not.toContain('Commands:');
  const [, first] = /\n\n([^\n]+):\n {2}init\b/.exec(text) ?? [];
  expect(first).toBe('Every day');
  expect(text.indexOf('\n  apply ')).toBeLessThan(text.indexOf('\n  check '));
});

test.each(names)('%s --help has an example of it, with options that it has', async (name) => {
  const [described, example = ''] = (await help(name)).split('\nExample:\n');
  expect(described).toContain(`Usage: troupe ${name}`);
  expect(example).toContain(`troupe ${name}`);
  for (const [flag] of example.slice(example.indexOf(`troupe ${name}`)).matchAll(/--[a-z-]+/g))
    expect(described).toContain(flag);
});
