import { expect, test } from 'vitest';
import { interfaceVersion, packOf, packSchema, readPack } from '../../src/contract/pack.js';
import { defaultSettings } from '../../src/contract/settings.js';
import { accepted, contractOf, errorsOf, task } from './support.js';

const exporting = (signature) => ({ outputs: [{ file: 'src/a.ts', exports: [{ name: 'f', signature }] }] });
const pair = async (signature, fields = {}) =>
  (await contractOf([task('a', exporting(signature)), task('b', { depends_on: 'a', ...fields })])).tasks;
const WRITTEN = {
  goal: 'Write the greeting',
  boundary: ['src/**'],
  inputs: ['README.md'],
  interface_version: 'v1',
  outputs: ['src/hello.ts'],
  acceptance: [{ test_passes: 'npm test' }],
  failurePolicy: { retries: 0, timeout: '5m', on_failure: 'abort' },
};

test("a pack's inputs include its dependencies' outputs", async () => {
  const [a, b] = await pair('function f(): void', { inputs: ['README.md'] });
  expect(packSchema.parse(packOf(b, [a])).inputs.map(({ file }) => file)).toEqual(['README.md', 'src/a.ts']);
});

test("the interface version follows a dependency's signature, and nothing else", async () => {
  const version = async (...args: Parameters<typeof pair>) => {
    const [a, b] = await pair(...args);
    return interfaceVersion(b, [a]);
  };
  const first = await version('function f(): void');
  expect(await version('function\n  f(): void', { description: 'Other words' })).toBe(first);
  expect(await version('function f(): number')).not.toBe(first);
});

test('a written pack becomes a contract of one task', async () => {
  const run = () => {};
  const { contract, functions } = accepted(await readPack({ ...WRITTEN, id: 'hello', run }, 'api', defaultSettings()));
  expect(contract.tasks).toMatchObject([
    {
      owner: 'api',
      allowedPaths: ['src/**'],
      checks: [{ command: 'npm test' }],
      retries: 0,
      timeoutMs: 300_000,
      onFailure: 'abort',
    },
  ]);
  expect(functions.get('hello')).toBe(run);
});

test('a pack in the stored form reads back as itself', async () => {
  const [, b] = await pair('x', {
    verification: [{ manual: 'Look' }, { test_passes: 't' }],
    forbidden_paths: 'k',
    acceptance_criteria: 'Fast',
  });
  const pack = packOf(b, []);
  expect(packOf(accepted(await readPack(pack, 'api', defaultSettings())).contract.tasks[0], [])).toEqual(pack);
});

test('each missing part is named', async () => {
  const errors = errorsOf(await readPack({}, 'api', defaultSettings()));
  expect(errors.map(({ file }) => file)).toEqual(Object.keys(packSchema.shape).map((part) => `pack.${part}`));
});

test("a fault is placed in the pack's own terms", async () => {
  const errors = errorsOf(await readPack({ ...WRITTEN, boundary: ['/etc'] }, 'api', defaultSettings()));
  expect(errors).toMatchObject([{ code: 'bad-path', file: 'pack.boundary[0]' }]);
});
