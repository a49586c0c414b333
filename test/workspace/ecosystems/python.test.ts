import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { strToU8, zipSync } from 'fflate';
import { expect, test } from 'vitest';
import { needs, succeeds } from '../../support/needs.js';
import { makeRepository } from '../../support/repository.js';
import { scratch, writeFiles } from '../../support/scratch.js';
import { isolate, openPool, shell } from '../support.js';

const hasPython = succeeds('python3', '-c', 'import pip, venv');

/** A build backend with no needs of its own. It makes an editable wheel in either of the styles that setuptools has. */
const BACKEND = `
import os, re, zipfile
FINDER = """
import sys, importlib.util
MAPPING = {'calc': %r}
class Finder:
    @staticmethod
    def find_spec(name, path=None, target=None):
        return importlib.util.spec_from_file_location(name, MAPPING[name]) if name in MAPPING else None
sys.meta_path.append(Finder)
"""
def build_editable(directory, config_settings=None, metadata_directory=None):
    project = open('pyproject.toml').read()
    requires = ''.join('Requires-Dist: %s\\n' % name for name in re.findall(r'dependencies = \\["(.*)"', project))
    with zipfile.ZipFile(os.path.join(directory, 'calc-1-py3-none-any.whl'), 'w') as wheel:
        if 'finder' in project:
            wheel.writestr('__editable___calc_finder.py', FINDER % os.path.abspath('code/calc.py'))
        wheel.writestr('__editable__.calc.pth', 'import __editable___calc_finder' if 'finder' in project else os.path.abspath('code'))
        wheel.writestr('calc-1.dist-info/METADATA', 'Metadata-Version: 2.1\\nName: calc\\nVersion: 1\\n' + requires)
        wheel.writestr('calc-1.dist-info/WHEEL', 'Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\n')
        wheel.writestr('calc-1.dist-info/entry_points.txt', '[console_scripts]\\ncalc = calc:main\\n')
        wheel.writestr('calc-1.dist-info/RECORD', '')
    return 'calc-1-py3-none-any.whl'
`;

const pyproject = (style: string, more = '') =>
  `[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n[project]\nname = "calc"\ndescription = "${style}"\n${more}`;
const code = (word: string) => `def main():\n    print(${word})\n`;

/** A folder with the package `extra`. */
function wheelhouse() {
  const wheel = {
    'extra.py': 'word = "extra"',
    'extra-1.dist-info/METADATA': 'Metadata-Version: 2.1\nName: extra\nVersion: 1\n',
    'extra-1.dist-info/WHEEL': 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\n',
    'extra-1.dist-info/RECORD': '',
  };
  const zipped = zipSync(Object.fromEntries(Object.entries(wheel).map(([name, text]) => [name, strToU8(text)])));
  return scratch({ 'extra-1-py3-none-any.whl': Buffer.from(zipped) });
}

function install(dir: string, venv: string, env) {
  const pip = `'${venv}/bin/python' -m pip install -q --no-build-isolation -e .`;
  shell(dir, `python3 -m venv --without-pip --system-site-packages '${venv}' && ${pip} && '${venv}/bin/calc'`, env);
}

test("with a finder, in a subfolder, scripts run the worktree's code, also in a copy of the checkout", async (context) => {
  needs('Python with pip', hasPython, context);
  const env = isolate();
  const original = makeRepository({
    'py/backend.py': BACKEND,
    'py/pyproject.toml': pyproject('finder'),
    'py/code/calc.py': code('"old"'),
  });
  install(join(original, 'py'), 'venv', env);
  const copy = scratch();
  cpSync(original, copy, { recursive: true, verbatimSymlinks: true });

  for (const root of [original, copy]) {
    const { lease, run, changed } = await openPool(root, env);
    const worktree = await lease();
    writeFiles(worktree.dir, { 'py/code/calc.py': code('"new"') });
    expect(run(worktree, 'calc; py/venv/bin/calc; python -c "import calc; calc.main()"')).toBe('new\nnew\nnew');
    expect(await changed(worktree)).toEqual(['py/code/calc.py']);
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
    'code/calc.py': code('"old"'),
  });
  install(root, venv, env);
  const { lease, run, commit } = await openPool(root, env);

  const worktree = await lease();
  writeFiles(worktree.dir, { 'code/calc.py': code('"new"') });
  expect(run(worktree, 'calc')).toBe('new');
  writeFiles(worktree.dir, {
    'code/calc.py': `import extra\n${code('extra.word')}`,
    'pyproject.toml': pyproject('path', 'dependencies = ["extra"]'),
  });
  await worktree.prepareChecks(await commit(worktree));
  expect(run(worktree, 'calc')).toBe('extra');
  expect(shell(root, `'${venv}/bin/calc' && ! '${venv}/bin/python' -c 'import extra'`, env)).toBe('old');
});
