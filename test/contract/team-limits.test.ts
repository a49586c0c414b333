import { expect, test } from 'vitest';
import { readSettings } from '../../src/contract/settings.js';
import { warnOfPrice } from '../../src/contract/team-limits.js';
import { scratch } from '../support/scratch.js';
import { errorsOf, read, task } from './support.js';

const withCap = (cap: string) => readSettings(scratch({ 'troupe.yaml': `budget:\n  per_day: ${cap}\n` }));

test.each([
  ['{ tokens: 2m }', { tokens: 2e6 }],
  ['{ usd: 20, tokens: 500k }', { usd: 20, tokens: 5e5 }],
  ['20usd', { usd: 20 }],
  ['$2.50', { usd: 2.5 }],
  ['2m', { tokens: 2e6 }],
  ['500000', { tokens: 5e5 }],
])("`per_day: %s` is the team's, and no run's budget", async (cap, perDay) => {
  const settings = await withCap(cap);
  expect([settings.perDay, settings.budget]).toEqual([perDay, {}]);
});

test.each([
  ['lots', /^[^\n]*yaml:2:12.*"lots", not a budget.*20usd[^\n]*$/],
  ['0', /is 0, not a budget/],
  ['20', /is 20, which may mean dollars.*`20usd`/],
  ['{}', /is empty. Give `tokens` or `usd`/],
  ['{ usd: -1 }', /per_day.usd.*not an amount/],
  ['{ token: 2m }', /not a known key.*tokens/],
])('`per_day: %s` is refused', async (cap, message) => {
  await expect(withCap(cap)).rejects.toThrow(message);
});

test("a contract may not set the team's limits", async () => {
  const errors = errorsOf(await read([task('a'), task('b')], { team_concurrency: 2, budget: { per_day: '2m' } }));
  expect(errors.map(({ message }) => message)).toEqual([
    expect.stringMatching(/`team_concurrency` holds for the whole team.*Move it to troupe.yaml/),
    expect.stringMatching(/`budget.per_day` holds for the whole team/),
  ]);
});

test('a cap in dollars alone warns of agents that may not count against it', async () => {
  const warning = async (use, cap = '20usd') => warnOfPrice('it', { use, args: [], env: {} }, await withCap(cap));
  expect(await warning('codex')).toContain('it reports no cost in dollars');
  expect(await warning('opencode')).toContain('only if it reports');
  expect([await warning('claude'), await warning('codex', '{ usd: 20, tokens: 2m }')]).toEqual([undefined, undefined]);
});

test.each([
  ['notify: https://hooks.example.invalid/T0', /is an address, not a command.*webhook/],
  ['notify: off', /is "off".*Write `false`/],
  ['agents: { a: { use: claude, stall_timeout: never } }', /is "never".*Write `false`/],
  ['stall_timeout: 5m', /not a known key.*an agent's entry under `agents`/],
  ['fallback: [codex]', /not a known key.*an agent's entry under `agents`/],
  ['budget.per_day: 20usd', /not a known key.*`budget: \{ per_day: 20usd \}`/],
])('`%s` is refused, with what to write instead', async (line, message) => {
  await expect(readSettings(scratch({ 'troupe.yaml': line }))).rejects.toThrow(message);
});
