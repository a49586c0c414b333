import { basename, dirname, join, relative } from 'node:path';
import { shellWord } from '../../../common/shell-word.js';
import { isIn, isOnPath, isSample, type Project, type Site } from '../../../workspace/ecosystems/ecosystem.js';
import { pythonProjects } from '../../../workspace/ecosystems/python.js';
import { programOf } from '../../../workspace/ecosystems/python-install.js';
import { parentsOf } from '../../../workspace/trees.js';
import { type ProjectFiles, pathFrom } from '../../project-files.js';
import { type Call, type Convention, optionValues, type Part, type Use } from '../model.js';
import { listsInstalled, packageLists, packagesInWorktree, tableAt, UV_LISTS } from './python-packages.js';

const MANIFESTS = [
  'pyproject.toml',
  'setup.py',
  'setup.cfg',
  'requirements.txt',
  'requirements-dev.txt',
  'tox.ini',
  'pytest.ini',
];
const PACKAGES = new Map([
  ['poe', 'poethepoet'],
  ['task', 'taskipy'],
  ['nosetests', 'nose'],
]);
/** These import the project's packages, so they must be installed beside them. */
const INSIDERS = /^(pytest|mypy|coverage|pylint)$/;
const IN_PYTHON = /^(python3?|unittest|doctest|compileall|pip)$/;
const TEST_FILE = /(^|\/)(test_?[^/]*|[^/]*_tests?)\.py$/;
const MOST_TESTS_READ = 200;

export function pythonParts(files: ProjectFiles, site: Site): Part[] {
  const projects = pythonProjects(site);
  const dirs = [
    ...new Set(
      files.named(/^(pyproject\.toml|setup\.(py|cfg)|requirements(-dev)?\.txt|(tox|pytest)\.ini)$/).map(dirname),
    ),
  ];
  const sources = files.named(/\.py$/);
  const isOwn = (dir: string): boolean =>
    dir === '.' ||
    (!isSample(dir) && (files.has(dir, 'pyproject.toml') || !dirs.some((other) => other !== dir && isIn(dir, other))));
  const own = dirs.filter(isOwn).sort((a, b) => b.length - a.length);
  const ownerOf = (path: string): string | undefined => own.find((dir) => dir !== '.' && isIn(path, dir)) ?? '.';
  return own.toReversed().flatMap((dir) => {
    const project = projects.filter(({ path }) => isIn(dir, path)).sort((a, b) => b.path.length - a.path.length)[0];
    return project
      ? part(
          files,
          site,
          dir,
          project,
          project === projects[0],
          sources.filter((path) => ownerOf(path) === dir),
        )
      : [];
  });
}

function part(
  files: ProjectFiles,
  { env }: Site,
  dir: string,
  project: Project,
  isActive: boolean,
  sources: string[],
): Part {
  const locked = [dir, project.path].map((each) => programOf(join(files.root, each))).find((name) => name !== 'pip');
  const program = locked && isOnPath(locked, env) ? locked : 'pip';
  const lists = [...new Set([dir, project.path])].flatMap((each) => packageLists(files, each));
  const installed = packagesInWorktree(files, project.path, project);
  const byUv = (words: string[]): string[] => [
    ...[dir, project.path].flatMap((each) => listsInstalled(files, each, words)).flatMap(({ packages }) => packages),
    ...optionValues(words, '--with'),
  ];

  const isListed = (name: string): boolean => lists.some(({ packages }) => packages.includes(name));
  const pins = ({ tool, purpose }: Use): boolean => {
    const [name = ''] = tool.split(' ');
    if (program !== 'pip' && [dir, project.path].some((each) => files.isLocked(each))) return isListed(name);
    const listings = files.named(/^(pyproject\.toml|.*requirements.*\.txt)$/).filter((path) => dirname(path) === dir);
    return purpose === 'lint' && installed.has(name) && listings.some((path) => files.text(path).includes(`${name}==`));
  };

  const provides = ({ program: name, launchers }: Call): boolean | undefined => {
    if (/^(uv|poetry|pdm)$/.test(name)) return name === program || (name === 'uv' && undefined);
    if (IN_PYTHON.test(name) || name.endsWith('.py') || files.hasFolder(dir, name)) return true;
    const wanted = PACKAGES.get(name) ?? name;
    const uv = launchers.find(([first]) => first === 'uv');
    if (uv) return byUv(uv).includes(wanted) || (INSIDERS.test(name) ? false : undefined);
    // The clean room installs only what the lockfile has.
    if (installed.has(wanted) && (program === 'pip' || isListed(wanted))) return true;
    if (program !== 'pip' && isListed(wanted)) return false;
    return INSIDERS.test(name) && (project.sources.length > 0 || program !== 'pip') ? false : undefined;
  };

  const launch = (name: string, launchers: string[][] = []): string => {
    const wanted = PACKAGES.get(name) ?? name;
    const asModule = /^(pytest|unittest)$/.test(name);
    if (program === 'uv') {
      const asked = launchers.flat().join(' ').match(UV_LISTS) ?? [];
      const uv = ['uv', ...asked.flatMap((option) => option.split(' '))];
      const given = listsInstalled(files, dir, uv).map((list) => list.kind + list.name);
      const holders = lists.filter(({ packages }) => packages.includes(wanted));
      const forTests = lists.filter((list) => asModule && /^(tests?|testing)$/.test(list.name));
      const needed = new Set([
        ...forTests,
        ...(byUv(uv).includes(wanted) || holders.some((list) => forTests.includes(list)) ? [] : holders.slice(0, 1)),
      ]);
      const options = [...needed].flatMap((list) =>
        given.includes(list.kind + list.name) ? [] : `--${list.kind} ${shellWord(list.name)}`,
      );
      return ['uv run', ...asked, ...options, name === 'unittest' ? 'python -m unittest' : name].join(' ');
    }
    if (program !== 'pip') return `${program} run ${name === 'unittest' ? 'python -m unittest' : name}`;
    // Only one environment can be the first on the PATH.
    const python = isActive ? 'python3' : shellWord(relative(dir, join(project.folders[0] ?? '.venv', 'bin/python')));
    return asModule ? `${python} -m ${name}` : name.replace(/^python[\d.]*$/, python);
  };

  const has = (name: string): boolean => installed.has(name) || isListed(name);
  const conventions = [
    ...testConventions(files, dir, sources, has, launch),
    ...otherConventions(files, dir, has, launch),
  ];
  return {
    kind: 'python',
    dir,
    manifest: files.first(dir, MANIFESTS) ?? dir,
    program,
    provides,
    pins,
    launch,
    conventions,
  };
}

type Has = (name: string) => boolean;
type Launch = (name: string) => string;

function testConventions(files: ProjectFiles, dir: string, sources: string[], has: Has, launch: Launch): Convention[] {
  const tests = sources.map((path) => relative(dir, path)).filter((path) => TEST_FILE.test(path));
  const texts = tests.slice(0, MOST_TESTS_READ).map((path) => files.text(dir, path));
  const settings = MANIFESTS.map((name) => files.text(dir, name)).join('\n');
  const namesPytest =
    /\bpytest\b/.test(settings) || files.first(dir, ['pytest.ini', 'conftest.py', 'tests/conftest.py']);
  const needsPytest = texts.some((text) => /^(import pytest|from pytest|(async )?def test_)/m.test(text));
  if (files.has(dir, 'manage.py') && !has('pytest-django') && !needsPytest)
    return [{ command: `${launch('python3')} manage.py test` }];
  if (tests.length === 0 && !namesPytest) return [];

  // pytest does not look in `test.py` or `tests.py` by itself.
  const isFound = tests.some((path) => /(^|\/)test_[^/]*$|_test\.py$/.test(path)) || /python_files/.test(settings);
  const folder = ['tests', 'test'].find((name) => files.hasFolder(dir, name));
  const strays =
    folder &&
    !/testpaths/.test(settings) &&
    tests.some((path) => isSample(dirname(path)) && !/(^|\/)tests?\//.test(path));
  const named = isFound ? (strays ? [folder] : []) : tests.filter((path) => /(^|\/)tests?\.py$/.test(path));
  const pytest = { command: [launch('pytest'), ...named.map(shellWord)].join(' ') };
  const start = folder && !files.has(dir, folder, '__init__.py') ? folder : '.';
  const unittest = { command: launch('unittest') + (start === '.' ? '' : ` discover -s ${start}`) };
  // Before Python 3.12, unittest passes when it finds no test.
  const discovered = tests.filter(
    (path) =>
      isIn(path, start) &&
      basename(path).startsWith('test') &&
      parentsOf(path).every((parent) => parent === start || files.has(dir, parent, '__init__.py')),
  );
  if (needsPytest || discovered.length === 0) return [pytest];
  const helpers = sources.filter((path) => folder && isIn(relative(dir, path), folder)).slice(0, MOST_TESTS_READ);
  const hasCases = [...texts, ...helpers.map((path) => files.text(path))].some((text) =>
    /unittest|TestCase/.test(text),
  );
  if (!hasCases) return [pytest];
  const hasPlainClass = texts.some((text) => /^class Test\w*(\((object)?\))?:/m.test(text) && !/TestCase/.test(text));
  return namesPytest || hasPlainClass || discovered.length < tests.length ? [pytest, unittest] : [unittest];
}

/** A tool that is only configured may be run some other way, or with another version. */
function otherConventions(files: ProjectFiles, dir: string, has: Has, launch: Launch): Convention[] {
  const ini = ['mypy.ini', '.mypy.ini', 'setup.cfg', 'tox.ini', '.flake8']
    .map((name) => files.text(dir, name))
    .join('\n');
  const tools = tableAt(files, dir, 'tool');
  const conventions: Convention[] = [];
  const add = (name: string, args: string, doubt?: string): void => {
    conventions.push({ command: `${launch(name)}${args}`, doubt });
  };
  if (tools.ruff || files.first(dir, ['ruff.toml', '.ruff.toml'])) add('ruff', ' check .');
  else if (/^\[flake8\]/m.test(ini) && has('flake8')) add('flake8', '', 'nothing says which files it is run on');
  if (tools.mypy || /^\[mypy\]/m.test(ini)) {
    const { files: named, packages, modules } = tableAt(files, dir, 'tool.mypy');
    // Paths on its command line would take the place of those in its settings.
    if (named || packages || modules || /^\[mypy\]\n(?:[^[\n].*\n|\n)*?(files|packages|modules) *=/m.test(ini))
      add('mypy', '');
    else add('mypy', files.hasFolder(dir, 'src') ? ' src' : ' .', 'nothing says which files it is run on');
  } else if (tools.pyright || files.has(pathFrom(dir, 'pyrightconfig.json')))
    add('pyright', '', has('pyright') ? undefined : 'its settings may be only for an editor');
  return conventions;
}
