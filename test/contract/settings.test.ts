import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ContractError } from '../../src/contract/diagnostic.js';
import { parseBudget, readSettings } from '../../src/contract/settings.js';
import { scratch } from '../support/scratch.js';
import { codes, contractOf, errorsOf, read, task } from './support.js';

const FILE = `default_agent: coder
agents:
  coder: { use: codex, args: [--depth, 02], env: { x-port: 80 } }
  x-ai: { use: openai-compatible, base_url: "http://localhost/v1", model: m, api_key_env: KEY }
members: [{ name: api, paths: ./src/api/ }, { name: ui }]
verification: [{ test_passes: npm test, junit: out/junit.xml }]
workspace: { copy: [.env], setup: npm ci }
budget: { tokens: 500k, usd: 2.50, reserve: 10000 }
mission_timeout: 1h
thread_cap: 3
`;

test('no file and an empty file give the defaults', async () => {
  const defaults = await readSettings(scratch());
  expect(defaults).toMatchObject({ concurrency: 8, reserveTokens: 50_000, missionTimeoutMs: 1_800_000, threadCap: 8 });
  expect(await readSettings(scratch({ 'troupe.yaml': '# nothing yet\n' }))).toEqual(defaults);
});

test('settings saved as troupe.yml are not passed over in silence', async () => {
  await expect(readSettings(scratch({ 'troupe.yml': FILE }))).rejects.toThrow('Rename it to troupe.yaml');
});

test('troupe.yaml is read', async () => {
  expect(await readSettings(scratch({ 'troupe.yaml': FILE }))).toMatchObject({
    agents: {
      coder: { args: ['--depth', '02'], env: { 'x-port': '80' } },
      'x-ai': { baseUrl: 'http://localhost/v1', apiKeyEnv: 'KEY' },
    },
    members: [{ name: 'api', paths: ['src/api'] }, { name: 'ui' }],
    checks: [{ kind: 'test_passes', command: 'npm test', junit: 'out/junit.xml' }],
    budget: { tokens: 500_000, usd: 2.5 },
    reserveTokens: 10_000,
    missionTimeoutMs: 3_600_000,
    threadCap: 3,
  });
});

test("a contract's settings win", async () => {
  const own = {
    verification: [],
    members: [{ name: 'ui', paths: 'web' }],
    workspace: { setup: 'make' },
    protected_paths: 'test',
  };
  const { settings } = await contractOf([task('a', { agent: 'x-ai' })], own, {
    root: scratch({ 'troupe.yaml': FILE }),
  });
  expect(settings).toMatchObject({
    checks: [],
    members: [{ name: 'ui', paths: ['web'] }, { name: 'api' }],
    workspace: { copy: ['.env'], setup: 'make' },
    protectedPaths: ['test', 'troupe.yaml'],
  });
});

test.each([
  ['concurency: 2', 'Did you mean "concurrency"?'],
  ['verification: [{ manual: look }]', 'test_passes'],
  ['members: [{ name: leader }]', 'reserved'],
  ['members: [{ name: a }, { name: a }]', 'two members'],
  ['review: nobody', 'no agent'],
  ['agents: { a: { use: acp } }', '`command`'],
  ['agents: { a: { use: command, command: node a.js } }', 'list'],
  ['workspace: { copy: [/etc/.env] }', 'absolute'],
  ['- a', 'mapping'],
])('%s is refused', async (text, words) => {
  const error = await readSettings(scratch({ 'troupe.yaml': text })).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(ContractError);
  expect(error.errors).toMatchObject([{ line: 1, message: expect.stringContaining(words) }]);
});

test('faults in troupe.yaml come with those of the contract, and cause no false ones', async () => {
  const root = scratch({ 'troupe.yaml': 'agents: [' });
  const errors = errorsOf(await read([task('a', { agent: 'coder', depends_on: 'a' })], {}, { root }));
  expect(codes(errors)).toEqual(['syntax', 'self-dependency']);
  expect(errors[0].file).toBe(join(root, 'troupe.yaml'));
});

test('a budget is tokens or money', () => {
  expect(['500k', '1.5M', '20,000', '5usd', '$0.50'].map(parseBudget)).toEqual([
    { tokens: 500_000 },
    { tokens: 1_500_000 },
    { tokens: 20_000 },
    { usd: 5 },
    { usd: 0.5 },
  ]);
  for (const text of ['', '0', '-5', '2.5', '5eur', '1,5k']) expect(() => parseBudget(text)).toThrow('not a budget');
});
