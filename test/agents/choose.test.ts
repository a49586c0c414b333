import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { installedAgents, noAgentError, resolveAgent } from '../../src/agents/choose.js';
import type { Settings } from '../../src/contract/model.js';
import { scratch } from '../support/scratch.js';

const coder = { use: 'codex', model: 'big', args: [], env: {} };
const settings = { agents: { coder, claude: coder } } as unknown as Settings;

test('a name is a configured agent first, and else one of the four programs', () => {
  expect(resolveAgent('coder', settings)).toBe(coder);
  expect(resolveAgent('claude', settings)).toBe(coder);
  expect(resolveAgent('gemini', settings)).toEqual({ use: 'gemini', args: [], env: {} });
});

test('an unknown name gets the nearest ones', () => {
  expect(() => resolveAgent('gemni', settings)).toThrow('Did you mean "gemini"?');
  expect(() => resolveAgent('constructor', settings)).toThrow('no agent named "constructor"');
});

test('only programs that can be run count as installed, in the order of preference', async () => {
  const dir = scratch({ 'a/opencode': '', 'b/codex': '', 'b/gemini': '', 'b/claude/file': '' });
  for (const file of ['a/opencode', 'b/codex']) chmodSync(join(dir, file), 0o755);
  expect(await installedAgents({ PATH: `${dir}/a:${dir}/b` })).toEqual(['codex', 'opencode']);
  expect(await installedAgents({})).toEqual([]);
});

test('with no agent, the error says how to get one', () => {
  expect(noAgentError().message).toContain('npm install -g @openai/codex');
});
