import { expect, test } from 'vitest';
import { defaultSettings } from '../../../src/contract/settings.js';
import { contradictions } from '../../../src/machines/contradictions.js';
import { refusalOf } from '../../../src/machines/map/conditions.js';
import { decompose } from '../../../src/machines/map/decompose.js';
import { synthesise } from '../../../src/machines/map/synthesis.js';
import { readItems } from '../../../src/team/runs/map-items.js';
import { makeRepository } from '../../support/repository.js';

test.each([
  ['Refactor {} to use promises', 'A refactor'],
  ['Read {}, and rename its helpers', 'A refactor'],
  ['Change the signature of the handler in {}', 'A change of an interface'],
  ['Please rotate the API keys in {}', 'A security operation'],
  ['Does {} need a refactor?', undefined],
  ['Find security problems in {}', undefined],
  ['List the interfaces that changed in {}', undefined],
])('%s', (instruction, what) => {
  expect(refusalOf(instruction)?.split(' is not')[0]).toBe(what);
});

function plan(count: number, { instruction = 'Read {}', parallel = false, bytes = 5000, ...settings } = {}) {
  const items = Array.from({ length: count }, (_, index) => ({ id: `${index}`, description: instruction, bytes }));
  const wishes = {
    instruction,
    parallel,
    synthesis: 'concat',
    itemTimeoutMs: 120_000,
    waveTimeoutMs: 300_000,
  } as const;
  return decompose(items, wishes, { ...defaultSettings(), ...settings });
}

test('at once is the least of the items, the tokens over 50,000 and 8, and each wave has its time', () => {
  expect([plan(3), plan(20), plan(20, { budget: { tokens: 260_000 } } as object)]).toMatchObject([
    { at_once: 3, time_limit_ms: 300_000, needs_approval: false },
    { at_once: 8, time_limit_ms: 900_000, needs_approval: true },
    { at_once: 5, time_limit_ms: 1_200_000 },
  ]);
});

test('two unmet conditions make it serial, and over two minutes needs approval', () => {
  const instruction = 'Compare {} with the previous file';
  expect(plan(3, { bytes: 10 })).toMatchObject({ serial: false });
  expect(plan(3, { instruction, bytes: 90_000 })).toMatchObject({ serial: true, at_once: 1, needs_approval: true });
  expect(plan(3, { instruction, parallel: true })).toMatchObject({ serial: false, at_once: 3 });
});

test('merge drops duplicates however they are written, and a tied vote says so', () => {
  const results = (...values: unknown[]) => values.map((result, index) => ({ task_id: `${index}`, result }));
  expect(
    synthesise.merge(results('- No tests.\n- Slow', ['no  tests', { a: 1, b: 2 }], { found: [{ b: 2, a: 1 }] })),
  ).toBe('- No tests.\n- Slow\n- {"a":1,"b":2}');
  expect(synthesise.vote(results('red', 'Blue', 'blue.'))).toBe('Blue');
  expect(synthesise.vote(results('red', 'blue'))).toBe('A tie, at 1 each: red; blue');
});

test.each([
  ['The API uses REST', "The API doesn't use REST.", true],
  ['Input is validated', 'input is not validated', true],
  ['The port is 80', 'port is 8080', true],
  ['Prices are in cents', 'Prices are integers', false],
  ['Prices are in cents', 'prices are in cents.', false],
  ['The cache is not shared', 'The queue is shared', false],
])('"%s" against "%s"', (a, b, expected) => {
  const statements = [a, b].map((text, index) => ({ by: `${index}`, text }));
  expect(contradictions(statements).length > 0).toBe(expected);
});

test('items are files, globs or text', async () => {
  const root = makeRepository({ 'app/[id].js': '', 'src/10.js': '', 'src/9.js': '' });
  const read = async (typed: string[], more = {}) =>
    (await readItems('See {}', typed, { root, cwd: root, ...more })).map(({ id, file }) => [id, file?.name]);
  expect(await read(['src/*.js', 'app/[id].js', 'lib/*.js', 'Why $& so?', 'https://example.test/a.js'])).toEqual([
    ['src/9.js', 'src/9.js'],
    ['src/10.js', 'src/10.js'],
    ['app/[id].js', 'app/[id].js'],
    ['lib/*.js', 'lib/*.js'],
    ['Why $& so?', undefined],
    ['https://example.test/a.js', undefined],
  ]);
  expect(await read(['9.js'], { cwd: `${root}/src` })).toEqual([['9.js', 'src/9.js']]);
  expect(await read(['Node.js', 'src'], { text: true })).toEqual([
    ['Node.js', undefined],
    ['src', undefined],
  ]);
});
