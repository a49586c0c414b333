import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readSettings } from '../../src/contract/settings.js';
import { describeLayout, proposeMembers } from '../../src/setup/layout.js';
import { projectCommands } from '../../src/setup/project-commands.js';
import { scratch } from '../support/scratch.js';
import { world } from '../support/world.js';

const manifest = (fields: object) => ({ 'package.json': `\ufeff${JSON.stringify(fields)}` });

test.each([
  [
    { ...manifest({ scripts: { test: 'vitest', 'type-check': 'tsc' } }), 'pnpm-lock.yaml': '' },
    ['pnpm test', 'pnpm run type-check'],
  ],
  [manifest({ scripts: { test: 'echo "Error: no test specified" && exit 1' } }), []],
  [{ ...manifest({ devDependencies: { typescript: '5' } }), 'tsconfig.json': '{}' }, ['npx tsc --noEmit']],
  [
    { 'pyproject.toml': '[tool.pytest.ini_options]\n[tool.ruff]\n[tool.mypy]\n' },
    ['python3 -m pytest', 'ruff check .', 'python3 -m mypy .'],
  ],
  [{ 'setup.py': '', 'tests/test_a.py': '' }, ['python3 -m unittest discover -s tests']],
  [{ 'go.mod': '', Makefile: 'lint := x\r\nbuild test: deps\r\n\tgo test\r\n' }, ['make test', 'go vet ./...']],
  [{ 'Cargo.toml': '' }, ['cargo test', 'cargo clippy']],
])("a project's commands are found: %#", async (files, commands) => {
  expect((await projectCommands(scratch(files))).map(({ command }) => command)).toEqual(commands);
});

test.each([
  [
    ['src/api/a.ts', 'src/user/b.ts', 'test/api/a.ts', 'docs/a.md'],
    { api: ['src/api', 'test/api'], 'src-user-code': ['src/user'], docs: ['docs'] },
  ],
  [['src/shop/cart/a.py', 'src/shop/pay/b.py', 'tests/test_a.py'], { cart: ['src/shop/cart'], pay: ['src/shop/pay'] }],
  [['packages/a/src/i.js', 'packages/b/i.js', '.github/x.js'], { a: ['packages/a'], b: ['packages/b'] }],
  [['main.go'], {}],
])('members follow the layout: %#', (files, members) => {
  expect(Object.fromEntries(proposeMembers(files).map(({ name, paths }) => [name, paths]))).toEqual(members);
});

test('the layout of a large repository stays short', () => {
  const files = Array.from({ length: 5000 }, (_, index) => `src/part${index % 2}/file${index}.ts`);
  expect(describeLayout(['a.md', ...files])).toBe('a.md\nsrc/part0/ (2500 files)\nsrc/part1/ (2500 files)');
});

test('init writes settings that are accepted, and never writes over them', async () => {
  const place = world({ ...manifest({ scripts: { test: 'node --test' } }), 'src/api/a.js': '', 'src/2024/b.js': '' });
  expect((await place.troupe('init')).code).toBe(0);
  expect(await readSettings(place.dir)).toMatchObject({
    checks: [{ command: 'npm test' }],
    members: [{ name: '2024' }, { name: 'api' }],
  });
  const written = readFileSync(join(place.dir, 'troupe.yaml'), 'utf8');
  expect(await place.troupe('init')).toMatchObject({ code: 2, stderr: expect.stringContaining('is there already') });
  expect(readFileSync(join(place.dir, 'troupe.yaml'), 'utf8')).toBe(written);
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
    server: 'ok',
    settings: 'note',
    'agent mine': 'ok',
    'agent gone': 'note',
  });
  const lacking = await place.troupe('doctor', '--agent', 'gone');
  expect(lacking).toMatchObject({ code: 2, stdout: expect.stringMatching(/problem +agent gone .*was not found/) });
  expect(lacking.stderr).toBe('');
  expect(existsSync(join(place.dir, '.git/troupe'))).toBe(false);
});
