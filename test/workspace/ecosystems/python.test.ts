import { createHash } from 'node:crypto';
import { cpSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { needs, slowTest } from '../../support/needs.js';
import { commitAll, makeRepository } from '../../support/repository.js';
import { scratch, writeFiles } from '../../support/scratch.js';
import { isolate, openPool, shell } from '../support.js';
import { BACKEND, code, hasPython, hasUv, install, pyproject, wheelhouse } from './python-project.js';

test("with a finder, in a subfolder, scripts run the worktree's code, also in a copy of the checkout", async (context) => {
  needs('Python with pip', hasPython, context);
  const env = isolate();
  const original = makeRepository({
    'py/backend.py': BACKEND,
    'py/pyproject.toml': pyproject('finder'),
    'py/src/calc.py': code('"old"'),
  });
  install(join(original, 'py'), 'venv', env);
  const copy = scratch();
  cpSync(original, copy, { recursive: true, verbatimSymlinks: true });

  for (const root of [original, copy]) {
    const { lease, run, changed } = await openPool(root, env);
    const worktree = await lease();
    writeFiles(worktree.dir, { 'py/src/calc.py': code('"new"') });
    expect(run(worktree, 'calc; py/venv/bin/calc; python -c "import calc; calc.main()"')).toBe('new\nnew\nnew');
    expect(await changed(worktree)).toEqual(['py/src/calc.py']);
  }
});

test('with a .pth file in an activated environment, a new dependency is installed in the worktree alone', async (context) => {
  needs('Python with pip', hasPython, context);
  const venv = join(scratch(), 'my env');
  const env = {
    ...isolate(),
    VIRTUAL_ENV: venv,
    PIP_FIND_LINKS: wheelhouse(),
  };
  const root = makeRepository({
    'backend.py': BACKEND,
    'pyproject.toml': pyproject('path'),
    'src/calc.py': code('"old"'),
  });
  install(root, venv, env);
  const { lease, run, commit } = await openPool(root, env);

  const worktree = await lease();
  writeFiles(worktree.dir, { 'src/calc.py': code('"new"') });
  expect(run(worktree, 'calc')).toBe('new');
  writeFiles(worktree.dir, {
    'src/calc.py': `import extra\n${code('extra.word')}`,
    'pyproject.toml': pyproject('path', 'dependencies = ["extra"]'),
  });
  await worktree.prepareChecks(await commit(worktree));
  expect(run(worktree, 'calc')).toBe('extra');
  expect(shell(root, `'${venv}/bin/calc' && ! '${venv}/bin/python' -c 'import extra'`, env)).toBe('old');
});

const VERSIONED = {
  '.gitignore': '_version.py\n__pycache__\n.venv\n',
  'backend.py': BACKEND,
  'pyproject.toml': pyproject('path', 'version = "1"\n[tool.hatch.build.hooks.vcs]\nversion-file = "src/_version.py"'),
  'src/calc.py': `import _version\n${code('_version.version')}`,
};

test.for(['pip', 'uv', 'nothing'])(
  'an ignored version file that the install makes is in the worktree and the clean room, for a user of %s',
  async (tool, context) => {
    needs('Python with pip', hasPython, context);
    needs('uv', tool !== 'uv' || hasUv, context);
    const env = { ...isolate(), UV_OFFLINE: '1' };
    const root = makeRepository(VERSIONED);
    if (tool === 'pip') install(root, '.venv', env);
    if (tool === 'uv') shell(root, 'uv sync', env);
    const head = commitAll(root);
    const { lease, run, changed } = await openPool(root, env);
    for (const request of [{}, { cleanSince: head }]) {
      const worktree = await lease(request);
      for (const _ of ['first check', 'second check']) {
        await worktree.prepareChecks(head);
        expect([run(worktree, 'calc'), await changed(worktree)]).toEqual(['1', []]);
      }
      await worktree.release();
    }
  },
);

test("a package that was installed without -e does not stand in for the worktree's code, and nothing is added", async (context) => {
  needs('Python with pip', hasPython, context);
  const env = { ...isolate(), PIP_FIND_LINKS: wheelhouse() };
  const files = { 'backend.py': BACKEND, 'pyproject.toml': pyproject('path'), 'src/calc.py': code('1') };
  const root = makeRepository({ ...files, 'requirements-dev.txt': 'extra\n' });
  install(root, 'env', env, '.');
  const { lease, run } = await openPool(root, env);
  for (const filesOnly of [true, false]) {
    const worktree = await lease({ filesOnly });
    writeFiles(worktree.dir, { 'src/calc.py': code('"new"') });
    expect(run(worktree, 'calc && ! python -c "import extra"')).toBe('new');
    await worktree.release();
  }
});

test("the environment in Poetry's cache is copied", async (context) => {
  needs('Python with pip', hasPython, context);
  const env = isolate();
  const root = makeRepository({ 'backend.py': BACKEND, 'pyproject.toml': pyproject('path'), 'src/calc.py': code('1') });
  const hash = createHash('sha256').update(root).digest('base64url').slice(0, 8);
  install(root, join(env.HOME, `.cache/pypoetry/virtualenvs/calc-${hash}-py3.11`), env);
  const { lease, run, log } = await openPool(root, env);
  const worktree = await lease();
  writeFiles(worktree.dir, { 'src/calc.py': code('"new"') });
  expect([run(worktree, 'calc'), existsSync(log)]).toEqual(['new', false]);
});

slowTest.for(['pip', 'uv'])('%s installs the group that holds the tools for tests', async (tool, context) => {
  needs('Python with pip', hasPython, context);
  needs('uv', tool !== 'uv' || hasUv, context);
  const wheels = wheelhouse();
  const env = { ...isolate(), PIP_FIND_LINKS: wheels, UV_FIND_LINKS: wheels, UV_OFFLINE: '1' };
  const groups = '[dependency-groups]\nbase = ["extra"]\ntest = [{ include-group = "base" }]\n';
  const root = makeRepository({ ...VERSIONED, 'pyproject.toml': `${VERSIONED['pyproject.toml']}\n${groups}` });
  if (tool === 'uv') shell(root, 'uv lock', env);
  const head = commitAll(root);
  const { lease, run } = await openPool(root, env);
  for (const request of [{}, { cleanSince: head }]) {
    const worktree = await lease(request);
    await worktree.prepareChecks(head);
    expect(run(worktree, 'python -c "import extra; print(extra.word)"')).toBe('extra');
  }
});

slowTest('a package that cannot be built here is still tested from its source, with its tools', async (context) => {
  needs('Python with pip', hasPython, context);
  const env = { ...isolate(), PIP_FIND_LINKS: wheelhouse() };
  const root = makeRepository({
    'backend.py': 'raise OSError("no network")',
    'pyproject.toml': pyproject('path', '[project.optional-dependencies]\ntest = ["Calc[more]", "extra >= 1"]'),
    'src/calc.py': `import extra\n${code('extra.word')}`,
  });
  const { lease, run } = await openPool(root, env);
  expect(run(await lease(), 'python -c "import calc; calc.main()"')).toBe('extra');
});
