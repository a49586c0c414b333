import { expect, test } from 'vitest';
import { ToolCalls } from '../../src/agents/signs.js';
import { after, newVigil, patienceOf, type Sign, sequelOf, stallIn } from '../../src/machines/vigil.js';

const MINUTE = 60_000;
const passed = (minutes: number): Sign => ({ kind: 'passed', ms: minutes * MINUTE });
const verdictOn = (...signs: Sign[]) => stallIn(signs.reduce(after, newVigil(10 * MINUTE)));

/** The signs of so many calls, each with its input and result. */
function calls(count: number, make: (index: number) => [unknown, unknown]) {
  const signs: Sign[] = [];
  const tools = new ToolCalls((sign) => signs.push(sign));
  for (let index = 0; index < count; index++) {
    const [input, result] = make(index);
    tools.began(`call ${index}`, 'bash', input);
    tools.ended(`call ${index}`, result);
  }
  return signs;
}

test('silence counts from the last sign, and not while any tool runs', () => {
  expect(verdictOn(passed(9), passed(1))).toBe('showed no sign of life for 10m');
  expect(verdictOn(passed(9), { kind: 'life' }, passed(9))).toBeUndefined();
  const oneOfTwo: Sign[] = [
    { kind: 'began', id: 'a' },
    { kind: 'began', id: 'b' },
    { kind: 'ended', id: 'a' },
    passed(600),
  ];
  expect(verdictOn(...oneOfTwo, { kind: 'ended', id: 'b' }, passed(9))).toBeUndefined();
  expect(verdictOn(...oneOfTwo, { kind: 'ended', id: 'b' }, passed(10))).toBeDefined();
});

test('only the same input with the same result, in a row, is a loop', () => {
  const same = (count: number) => calls(count, (index) => [{ command: 'make', description: `Try ${index}` }, 'red']);
  expect(verdictOn(...same(9))).toBeUndefined();
  expect(verdictOn(...same(5), { kind: 'life' }, { kind: 'ended', id: 'x' }, ...same(5))).toMatch(/^called bash 10/);
  expect(verdictOn(...same(9), ...calls(1, () => ['edit', 'done']), ...same(9))).toBeUndefined();
  expect(verdictOn(...calls(50, (index) => ['tail build.log', `${index}%`]))).toBeUndefined();
  expect(verdictOn(...calls(50, (index) => [{ file: 'a.js', text: index }, 'Edited.']))).toBeUndefined();
});

test('a command is watched only if it asks, and a local model gets its twenty minutes', () => {
  expect(patienceOf({ use: 'command' })).toBe(false);
  expect(patienceOf({ use: 'command', stallTimeoutMs: 5 })).toBe(5);
  expect(patienceOf({ use: 'claude' })).toBe(15 * MINUTE);
  expect(patienceOf({ use: 'claude', stallTimeoutMs: false })).toBe(false);
  expect(patienceOf({ use: 'openai-compatible' })).toBeGreaterThan(20 * MINUTE);
});

test('it goes on twice, and never after a side effect', () => {
  expect([1, 2, 3].map((stalls) => sequelOf(stalls, false))).toEqual(['go-on', 'begin-anew', 'fail']);
  expect(sequelOf(1, true)).toBe('fail');
});
