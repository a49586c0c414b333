import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { describeLayout } from '../../src/setup/layout.js';
import { world } from '../support/world.js';

test('the layout of a large repository stays short', () => {
  const files = Array.from({ length: 5000 }, (_, index) => `src/part${index % 2}/file${index}.ts`);
  expect(describeLayout(['a.md', ...files])).toBe('a.md\nsrc/part0/ (2500 files)\nsrc/part1/ (2500 files)');
});

test('the layout names sources, and only counts a crowd of locales', () => {
  const locales = Array.from({ length: 35 }, (_, index) => `src/locale/l${index}.ts`);
  expect(describeLayout(['.github/a.yml', '.github/b.yml', 'src/index.ts', ...locales])).toBe(
    '.github/ (2 files)\nsrc/index.ts\nsrc/locale/ (35 files)',
  );
});

test('doctor names what is missing with the fix, and changes nothing', async () => {
  const agents =
    'agents:\n  mine: { use: command, command: [node] }\n  gone: { use: command, command: [no-such-program] }\n';
  const place = world({ 'troupe.yaml': `${agents}default_agent: mine\n` });
  place.guardCheckout();
  const ready = await place.troupe('doctor', '--json');
  expect(ready.code).toBe(0);
  expect(Object.fromEntries(ready.json.checks.map(({ name, status }) => [name, status]))).toMatchObject({
    node: 'ok',
    git: 'ok',
    repository: 'ok',
    settings: 'note',
    'agent mine': 'ok',
    'agent gone': 'note',
  });
  const lacking = await place.troupe('doctor', '--agent', 'gone');
  expect(lacking).toMatchObject({ code: 2, stdout: expect.stringMatching(/problem +agent gone .*was not found/) });
  expect(lacking.stderr).toBe('');
  expect(existsSync(join(place.dir, '.git/troupe'))).toBe(false);
});
