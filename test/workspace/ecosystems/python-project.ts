import { strToU8, zipSync } from 'fflate';
import { succeeds } from '../../support/needs.js';
import { scratch } from '../../support/scratch.js';
import { shell } from '../support.js';

export const hasPython = succeeds('python3', '-c', 'import pip, venv');
export const hasUv = succeeds('uv', '--version');

/** A build backend with no needs of its own. It makes a plain wheel, or an editable one in either style of setuptools. */
export const BACKEND = `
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
def build_wheel(directory, config_settings=None, metadata_directory=None):
    name = build_editable(directory, editable=False)
    with zipfile.ZipFile(os.path.join(directory, name), 'a') as wheel:
        wheel.write('src/calc.py', 'calc.py')
    return name
def build_editable(directory, config_settings=None, metadata_directory=None, editable=True):
    project = open('pyproject.toml').read()
    for path in re.findall(r'version-file = "(.*)"', project):
        open(path, 'w').write('version = "1"')
    requires = ''.join('Requires-Dist: %s\\n' % name for name in re.findall(r'dependencies = \\["(.*)"', project))
    with zipfile.ZipFile(os.path.join(directory, 'calc-1-py3-none-any.whl'), 'w') as wheel:
        if 'finder' in project:
            wheel.writestr('__editable___calc_finder.py', FINDER % os.path.abspath('src/calc.py'))
        if editable: wheel.writestr('__editable__.calc.pth', 'import __editable___calc_finder' if 'finder' in project else os.path.abspath('src'))
        wheel.writestr('calc-1.dist-info/METADATA', 'Metadata-Version: 2.1\\nName: calc\\nVersion: 1\\n' + requires)
        wheel.writestr('calc-1.dist-info/WHEEL', 'Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\n')
        wheel.writestr('calc-1.dist-info/entry_points.txt', '[console_scripts]\\ncalc = calc:main\\n')
        wheel.writestr('calc-1.dist-info/RECORD', '')
    return 'calc-1-py3-none-any.whl'
`;

export const pyproject = (style: string, more = '') =>
  `[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n[project]\nname = "calc"\ndescription = "${style}"\n${more}`;
export const code = (word: string) => `def main():\n    print(${word})\n`;

/** A folder with the package `extra`. */
export function wheelhouse() {
  const wheel = {
    'extra.py': 'word = "extra"',
    'extra-1.dist-info/METADATA': 'Metadata-Version: 2.1\nName: extra\nVersion: 1\n',
    'extra-1.dist-info/WHEEL': 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\n',
    'extra-1.dist-info/RECORD': '',
  };
  const zipped = zipSync(Object.fromEntries(Object.entries(wheel).map(([name, text]) => [name, strToU8(text)])));
  return scratch({ 'extra-1-py3-none-any.whl': Buffer.from(zipped) });
}

export function install(dir: string, venv: string, env, what = '-e .') {
  const pip = `'${venv}/bin/python' -m pip install -q --no-build-isolation ${what}`;
  shell(dir, `python3 -m venv --without-pip --system-site-packages '${venv}' && ${pip} && '${venv}/bin/calc'`, env);
}
