import { describe, expect, test } from 'vitest';
import { stringify } from 'yaml';
import { projectChecks } from '../../src/setup/project-commands.js';
import { ProjectFiles } from '../../src/setup/project-files.js';
import { noteOn } from '../../src/setup/settings-text.js';
import { scratch } from '../support/scratch.js';

type Files = Record<string, string>;

const TOOLS =
  'npm npx pnpm yarn python3 pytest mypy uv poetry go gofmt cargo cargo-clippy cargo-fmt cc mvn gradle make cmake ctest just task curl docker rsync';

/** Nothing is run, so an empty file stands for each tool. */
function survey(files: Files, { start = '.', tools = TOOLS, ignored = {} } = {}) {
  const PATH = scratch(Object.fromEntries(tools.split(' ').map((name) => [name, ''])));
  const project = new ProjectFiles(scratch({ ...files, ...ignored }), Object.keys(files).sort());
  const { checks, build } = projectChecks(project, start, { PATH, HOME: scratch() });
  return {
    on: checks.filter(({ enabled }) => enabled).map(({ command }) => command),
    off: Object.fromEntries(checks.filter(({ enabled }) => !enabled).map(({ command, doubt }) => [command, doubt])),
    notes: checks.filter(({ enabled }) => enabled).map(noteOn),
    build,
    unreadable: Object.fromEntries(project.unreadable),
  };
}

const DEV = { vitest: '^3', eslint: '^9', typescript: '^5', prettier: '^3' };
const node = (scripts: object, more: object = {}, dir = '') => ({
  [`${dir}package.json`]: `\ufeff${JSON.stringify({ scripts, devDependencies: DEV, ...more })}`,
});
const job = (...runs: string[]) => ({ 'runs-on': 'ubuntu-latest', steps: runs.map((run) => ({ run })) });
const workflow = (jobs: object, on: unknown = 'push') => ({ '.github/workflows/ci.yml': stringify({ on, jobs }) });
const ci = (...runs: string[]) => workflow({ test: job(...runs) });
const PYTEST = { 'tests/test_a.py': 'def test_a(): pass\n' };
const CRATE = { 'Cargo.toml': '[package]\nname = "a"\n' };
const GO = { 'go.mod': 'module a\n\ngo 1.22\n', 'a_test.go': '' };
const GO_TEST = 'go test ./...';
const goMake = (Makefile: string) => ({ ...GO, Makefile });
const preCommit = (hook: object, repo = 'https://example.com/hooks') => ({
  '.pre-commit-config.yaml': stringify({ repos: [{ repo, hooks: [hook] }] }),
});

test.each<[string, Files, string[]]>([
  [
    'npm',
    node({ test: 'vitest', lint: 'eslint .', 'type-check': 'tsc' }),
    ['npm test', 'npm run lint', 'npm run type-check'],
  ],
  ['yarn', { ...node({ test: 'vitest' }), 'yarn.lock': '' }, ['yarn test']],
  ['tests in plain shell', { ...node({ test: 'sh t.sh' }), 't.sh': 'cat a | diff - b\n' }, ['npm test']],
  ['the test script of `npm init`', node({ test: 'echo "Error: no test specified" && exit 1' }), []],
  [
    '`pnpm test` that already runs lint and types',
    {
      ...node({ test: 'pnpm lint && pnpm typecheck && vitest run', lint: 'eslint .', typecheck: 'tsc' }),
      'pnpm-lock.yaml': '',
    },
    ['pnpm test'],
  ],
  [
    'a workspace whose packages have the tests',
    { ...node({}), 'pnpm-workspace.yaml': '', ...node({ test: 'vitest' }, {}, 'packages/a/') },
    ['pnpm -r test'],
  ],
  [
    'mypy with `files`',
    { 'pyproject.toml': '[tool.pytest.ini_options]\n[tool.mypy]\nfiles = ["src"]\n', ...PYTEST },
    ['python3 -m pytest', 'mypy'],
  ],
  ['unittest', { 'setup.py': '', 'tests/test_a.py': 'import unittest\n' }, ['python3 -m unittest discover -s tests']],
  ...Object.entries({
    'a plain class': { 'tests/test_a.py': 'class TestAdd:\n  def test_a(self): pass\n' },
    'another kind of name': { 'tests/a_test.py': 'import unittest\n' },
    'a folder that is no package': { 'tests/test_a.py': 'import unittest\n', 'tests/b/test_b.py': 'import unittest\n' },
  }).map(([name, tests]) => [
    `tests that unittest would miss: ${name}`,
    { 'setup.py': '', ...tests },
    ['python3 -m pytest'],
  ]),
  [
    "unittest's tests, with a base class of their own",
    {
      'setup.py': '',
      'tests/__init__.py': '',
      'tests/base.py': 'import unittest\n',
      'tests/test_a.py': 'class A(Base): pass\n',
    },
    ['python3 -m unittest'],
  ],
  [
    "Django's tests, with a mixin",
    {
      'setup.py': '',
      'manage.py': '',
      'app/tests.py': 'class TestMixin:\n  pass\nclass A(TestMixin, Base):\n  pass\n',
    },
    ['python3 manage.py test'],
  ],
  ['the only project, in `site`', node({ test: 'vitest' }, {}, 'site/'), ['cd site && npm test']],
  [
    'uv, with pytest in an extra',
    { 'pyproject.toml': '[project.optional-dependencies]\ntest = ["pytest"]\n', 'uv.lock': '', ...PYTEST },
    ['uv run --extra test pytest'],
  ],
  [
    'Poetry',
    { 'pyproject.toml': '[tool.poetry.group.dev.dependencies]\npytest = "*"\n', 'poetry.lock': '', ...PYTEST },
    ['poetry run pytest'],
  ],
  [
    "tox's commands, without tox or coverage",
    { 'setup.py': '', 'tox.ini': '[testenv]\ncommands =\n  pytest --cov a {posargs:tests}\n', ...PYTEST, ...ci('tox') },
    ['python3 -m pytest tests'],
  ],
  [
    'a root package.json and a Python backend',
    {
      ...node({ test: 'vitest' }),
      'backend/pyproject.toml': '[tool.pytest.ini_options]\n',
      'backend/tests/test_a.py': '',
    },
    ['npm test', 'cd backend && python3 -m pytest'],
  ],
  ['Go', { ...GO, ...ci('go vet ./...', 'go test -race ./...') }, ['go test -race ./...', 'go vet ./...']],
  ['a Makefile over Go', { ...GO, Makefile: 'GO := go\r\nbuild test: deps\r\n\t$(GO) test ./...\r\n' }, ['make test']],
  [
    'a rule that compiles and runs its tests',
    { Makefile: 'all: smoke\nsmoke: a.c\n\tcc -o $@ $^\n\t./$@\n' },
    ['make -B smoke'],
  ],
  [
    'a special case that CI runs first',
    { ...GO, ...ci('GOARCH=386 go test ./...', 'go test -v ./...') },
    ['go test -v ./...'],
  ],
  [
    'a script that CI starts through a tool of its own',
    { ...node({ test: 'vitest' }), ...ci('c8 npm test', 'nr test') },
    ['npm test'],
  ],
  [
    "a Makefile with another system's compiler",
    { Makefile: 'ifeq ($(OS),x)\nCC = xcc\nRUN = xrun\nelse\nRUN =\nendif\ntest:\n\t$(CC) a.c\n\t$(RUN) ./a.out\n' },
    ['make test'],
  ],
  [
    'a task for coverage that CI runs',
    { ...GO, Makefile: 'test:\n\tgo test ./...\ncover:\n\tgo test -cover ./...\n', ...ci('make cover') },
    ['make test'],
  ],
  ["pytest's former name", { 'setup.py': '', ...PYTEST, ...ci('py.test --cov a tests') }, ['python3 -m pytest tests']],
  ['a Cargo workspace', { 'Cargo.toml': '[package]\n[workspace]\nmembers = ["b"]\n' }, ['cargo test --workspace']],
  ['a pom.xml', { 'pom.xml': '<project/>' }, ['mvn -B test']],
  ['Gradle', { 'build.gradle': '', gradlew: '', 'gradle/wrapper/gradle-wrapper.jar': '' }, ['sh ./gradlew test']],
  ['`make check`', { Makefile: 'check: a\n\t./a --self\na: a.c\n\t$(CC) -o $@ a.c\n' }, ['make check']],
  [
    'a rule that only compiles the tests',
    { Makefile: 'test: test.c\n\t$(CC) -o $@ test.c\n' },
    ['make test && ./test'],
  ],
  [
    'GitLab',
    { ...CRATE, '.gitlab-ci.yml': 'test:\n  script: [cargo test --all-features]\n' },
    ['cargo test --all-features'],
  ],
])('the checks of %s', (_, files, commands) => {
  expect(survey(files).on).toEqual(commands);
});

test('a project in a subfolder is read from there, and from a folder within it', () => {
  const files = {
    ...node({ test: 'vitest' }, {}, 'apps/web/'),
    'apps/web/src/a.js': '',
    'apps/api/go.mod': '',
    'apps/api/a_test.go': '',
  };
  for (const start of ['apps/web', 'apps/web/src'])
    expect(survey(files, { start }).on).toEqual(['cd apps/web && npm test']);
});

test('a tool that only a dependency group lists is there', () => {
  const files = { 'pyproject.toml': '[project]\n[dependency-groups]\ndev = ["pytest>=8"]\n', ...PYTEST };
  expect(survey(files, { tools: 'python3' }).on).toEqual(['python3 -m pytest']);
});

test("an option of pytest's is kept only if the worktree will have its plugin", () => {
  const files = {
    'setup.py': '',
    'tox.ini':
      '[testenv]\ncommands = pytest --flake8 --timeout 9 --pylint-rcfile a --benchmark-min-rounds 5 --mypy tests\n',
    ...PYTEST,
  };
  expect(survey(files).on).toEqual(['python3 -m pytest tests']);
  expect(survey({ ...files, 'requirements-dev.txt': 'pytest-flake8\n' }).on).toEqual([
    'python3 -m pytest --flake8 tests',
  ]);
});

test('the tests of a project that only serves the main one are a comment', () => {
  const files = {
    ...node({ test: 'vitest' }),
    ...node({ test: 'vitest' }, {}, 'tools/cli/'),
    'tools/cli/yarn.lock': '',
  };
  expect(survey(files, { ignored: { 'tools/cli/node_modules/.bin/vitest': '' } })).toMatchObject({
    on: ['npm test'],
    off: { 'cd tools/cli && yarn test': expect.stringContaining('serves the main') },
  });
});

test('tests to which CI gives a service say so, wherever they are taken from', () => {
  const files = { ...node({ test: 'vitest' }), ...workflow({ a: { ...job('npm test'), services: { postgres: {} } } }) };
  expect(survey(files)).toMatchObject({
    on: ['npm test'],
    notes: [expect.stringMatching(/It may fail: CI gives it .*postgres/)],
  });
});

describe('what CI has and a clone lacks is not put in force', () => {
  const special = job('cargo test --features special');
  test.each<[string, Files]>([
    ['a service', workflow({ a: { ...special, services: { postgres: {} } } })],
    ['a secret', workflow({ a: { ...special, env: { KEY: `\${{ secrets.KEY }}` } } })],
    ['nightly Rust', workflow({ a: { steps: [{ uses: 'someone/rust-toolchain@nightly' }, ...special.steps] } })],
    ['a system package', ci('sudo apt-get install libspecial', 'cargo test --features special')],
    ['a value of its matrix', ci(`cargo test --features \${{ matrix.features }}`)],
    ['a release', workflow({ a: special }, { push: { tags: ['v*'] } })],
  ])('%s', (_, files) => {
    expect(survey({ ...CRATE, ...files }).on).toEqual(['cargo test']);
  });

  test('the version of a linter', () => {
    const files = { ...node({ test: 'vitest', lint: 'eslint .' }), ...ci('npm run lint', 'npm test') };
    expect(survey(files)).toMatchObject({
      on: ['npm test'],
      off: { 'npm run lint': expect.stringContaining('version of eslint') },
    });
    expect(survey({ ...files, 'package-lock.json': '{}' }).on).toEqual(['npm test', 'npm run lint']);
  });
});

test.each<[string, Files, string[]]>([
  ['--fix', node({ test: 'npm run lint && vitest run', lint: 'eslint --fix .' }), ['npx vitest run']],
  ['a formatter before the tests', node({ pretest: 'prettier -w .', test: 'vitest run' }), ['npx vitest run']],
  [
    'a prerequisite that formats',
    { ...GO, Makefile: 'test: fmt\n\tgo test ./...\nfmt:\n\tgo fmt ./...\n' },
    ['go test ./...'],
  ],
  ['publishing', { ...CRATE, Makefile: 'test:\n\tcargo test\n\tcargo publish\n' }, ['cargo test']],
  ['a deploying goal', { 'pom.xml': '', ...ci('mvn -B test deploy') }, ['mvn -B test']],
  ['watching', node({ test: 'vitest --watch' }), ['npx vitest']],
  ['a pattern rule', goMake(`test: up-staging\n\t${GO_TEST}\nup-%:\n\tkubectl apply -f k8s/$*\n`), [GO_TEST]],
  [
    'what a pattern rule needs',
    goMake(`test: a-x\n\t${GO_TEST}\na-%: b-% a-%-more\nb-%: c-%\n\ttrue\nc-x:\n\tgo fmt ./...\n`),
    [GO_TEST],
  ],
  ['a goal that a pattern makes', goMake(`test:\n\t${GO_TEST}\n\tmake up-x\nup-%:\n\tgit push $*\n`), [GO_TEST]],
  [
    'a prerequisite that two targets share',
    goMake(`test: a b\na: fmt\nb: fmt\n\t${GO_TEST}\nfmt:\n\tgo fmt ./...\n`),
    [GO_TEST],
  ],
  ['a variable', { ...CRATE, Makefile: 'test:\n\tINSTA_UPDATE=always cargo test\n' }, ['cargo test']],
  ["a Makefile's variable", goMake(`export UPDATE_GOLDEN := 1\ntest:\n\t${GO_TEST}\n`), [GO_TEST]],
  ["a target's variable", goMake(`test: export UPDATE_GOLDEN = 1\ntest:\n\t${GO_TEST}\n`), [GO_TEST]],
  ["a justfile's variable", { ...GO, justfile: `export BLESS := "1"\ntest:\n  ${GO_TEST}\n` }, [GO_TEST]],
  [
    "a Taskfile's variable",
    { ...GO, 'Taskfile.yml': stringify({ tasks: { test: { env: { BLESS: 1 }, cmd: GO_TEST } } }) },
    [GO_TEST],
  ],
  [
    'arguments for each package',
    {
      ...node({ test: 'npm test --workspaces -- -u' }, { workspaces: ['p/*'] }),
      ...node({ test: 'vitest' }, {}, 'p/a/'),
    },
    ['npm test --workspaces --if-present'],
  ],
  ['arguments for several scripts', node({ test: 'run-s "a -- -u"', a: 'vitest' }), ['npm run a']],
  ['arguments for a file', { ...goMake('test:\n\tsh a.sh -update\n'), 'a.sh': `${GO_TEST} "$@"\n` }, [GO_TEST]],
  [
    "pre-commit's hooks",
    { ...goMake(`test:\n\tpre-commit run -a\n\t${GO_TEST}\n`), ...preCommit({ id: 'end-of-file-fixer' }) },
    [GO_TEST],
  ],
  [
    'a step of CI that is named for it',
    { 'pom.xml': '', ...workflow({ a: { steps: [{ name: 'Publish', run: 'mvn verify -Dship' }] } }) },
    ['mvn -B test'],
  ],
  [
    'a stage that is named for it',
    { 'pom.xml': '', '.gitlab-ci.yml': 'a: { stage: deploy, script: mvn test -Dship }' },
    ['mvn -B test'],
  ],
])('a command that does more than judge is never written: %s', (_, files, commands) => {
  const { on, off } = survey(files);
  expect([...on, ...Object.keys(off)].filter((command) => !/vet|clippy/.test(command))).toEqual(commands);
});

test.each([
  'npx vercel@latest --prod',
  'npx netlify-cli@17 deploy',
  'vercel --prod & wait',
  '/usr/bin/scp a web:',
  'curl -X POST $HOOK',
  'curl -fsSd a https://example.com',
  'curl "$DEPLOY_HOOK"',
  'wget --post-data=a https://example.com',
  'rsync -a dist/ web:/srv',
  'sudo rsync -a dist/ $TARGET',
  'sftp web',
  'rclone sync dist web:',
  'pnpm --filter web publish',
  'yarn workspace web npm publish',
  'cargo +stable publish',
  'npm version patch',
  'npm version --no-git-tag-version patch',
  'uv version --bump minor',
  'git -C site push',
  'git -c user.name=a commit -am a',
  'docker buildx build --push .',
  'pnpm --filter web exec vercel',
  'node scripts/deploy.js',
  'mkdocs gh-deploy',
  'npm run docs:publish',
  'make -C elsewhere deploy',
  'find . -name "*.go" -exec gofmt -w {} +',
  'find . -exec true \\; -execdir sh -c "black $0" {} \\;',
  'git ls-files | xargs -n 1 gofmt -s -w',
  'go run mvdan.cc/gofumpt@latest -w .',
  'cross-env UPDATE_SNAPSHOTS=1 node a.js',
  'export TRYBUILD=overwrite',
])('neither a check nor a build is written that runs `%s`', (harm) => {
  const scripts = { test: 'node test.js', posttest: harm, build: `tsc && ${harm}`, 'docs:publish': 'node a.js' };
  const { on, off, build } = survey({ ...node(scripts), ...ci('npm run build', 'npm test') });
  expect({ on, off, build }).toEqual({ on: ['node test.js'], off: {}, build: undefined });
});

test.each([
  'rsync -a fixtures/ tmp/',
  'find . -name "*.tmp" -exec rm {} +',
  'node test/publish.js',
  'npm run test:release',
  'cargo build --release',
  'npm version',
  'yarn version check',
  'poetry version --short',
  'NO_UPDATE_NOTIFIER=1 INSTA_UPDATE=no node a.js',
  'rm -rf release || true',
  'eslint . || true',
  'vitest run flaky || true',
])('`%s` leaves the tests in force', (harmless) => {
  const files = node({ pretest: harmless, test: 'vitest', 'test:release': 'node a.js' });
  expect(survey(files)).toMatchObject({ on: ['npm test'], notes: ['From package.json.'] });
});

test("a pattern rule's unknown tools leave the tests in force", () => {
  expect(survey({ Makefile: 'check: a.o\n\t./a\n%.o: %.c\n\t$(COMPILE.c) -o $@ $<\n' }).on).toEqual(['make check']);
});

describe('a task that cannot fail is a comment, and gives way to the tests inside it', () => {
  const inner = 'go test -v ./...';
  test.each([
    `-${inner}`,
    `${inner} | tee out.log`,
    `${inner} 2>&1 | grep -v skipped`,
    `${inner} || echo failed`,
    `${inner} && echo passed || exit 0`,
    `(${inner}) || :`,
    `${inner}; rm -f out.log`,
  ])('%s', (recipe) => {
    expect(survey(goMake(`test:\n\t${recipe}\n`))).toMatchObject({
      on: [inner],
      off: { 'make test': 'it ignores a failure' },
    });
  });

  test.each<[Files, string[]]>([
    [node({ test: 'vitest run || true' }), ['npx vitest run']],
    [node({ test: 'npm run a || true', a: 'vitest' }), ['npm run a']],
    [node({ test: 'node a.js || true' }), []],
    [node({ test: 'vitest', lint: 'eslint . || true' }), ['npm test']],
    [{ ...GO, 'Taskfile.yml': stringify({ tasks: { test: { ignore_error: true, cmd: inner } } }) }, [inner]],
  ])('elsewhere: %#', (files, commands) => {
    expect(survey(files).on).toEqual(commands);
  });

  test.each([
    `test:\n\t${inner} || exit 1\n`,
    `test:\n\t${inner} || { echo failed; exit 1; }\n`,
    `test:\n\t${inner}; code=$$?; rm -f a; exit $$code\n`,
    `test:\n\tset -e; ${inner}; rm -f a\n`,
    `test:\n\t(${inner};)\n`,
    `test:\n\t${inner} && echo passed | tee a\n`,
    `SHELL = bash -o pipefail\ntest:\n\t${inner} | tee a\n`,
  ])('but this one can: %j', (Makefile) => {
    expect(survey(goMake(Makefile)).on).toEqual(['make test']);
  });

  test('and so can one whose reporter gives the verdict', () => {
    expect(survey(node({ test: 'vitest | tap-spec' })).on).toEqual(['npm test']);
  });
});

describe('where the only tests are in doubt', () => {
  test('they are put in force, with a note', () => {
    expect(survey(node({ test: 'docker run a' }))).toMatchObject({
      on: ['npm test'],
      notes: ['From package.json. It may fail: it needs Docker.'],
    });
  });

  test.each([
    ['docker run a', 'npm', 'docker is neither'],
    ['node a.js && curl https://example.com/a', TOOLS, 'it calls a server'],
    ['sudo node a.js', `${TOOLS} sudo`, 'as root'],
  ])('`%s` stays a comment', (script, tools, reason) => {
    const { on, off } = survey({ 'package.json': JSON.stringify({ scripts: { test: script } }) }, { tools });
    expect({ on, off }).toEqual({ on: [], off: { 'npm test': expect.stringContaining(reason) } });
  });
});

test('a command whose tool is missing is a comment that says so', () => {
  expect(survey({ 'pom.xml': '' }, { tools: 'make' })).toMatchObject({
    on: [],
    off: { 'mvn -B test': expect.stringContaining('mvn is neither') },
  });
  const files = { ...GO, Makefile: 'test:\n\tgo test ./...\nlint:\n\tgolangci-lint run\n' };
  expect(survey(files)).toMatchObject({
    on: ['make test'],
    off: { 'make lint': expect.stringContaining('golangci-lint') },
  });
});

test('tests get the build that they need, and no other', () => {
  const files = node({ test: 'vitest', build: 'tsc' });
  expect(survey({ ...files, 'test/a.js': "import '../dist/a.js';" }).build).toBe('npm run build');
  expect(survey({ ...files, ...ci('npm run build', 'npm test') }).build).toBe('npm run build');
  expect(survey({ ...files, 'test/a.js': "import '../src/a.js';" }).build).toBeUndefined();
  expect(survey(ci('cc -o tests a.c', './tests'))).toMatchObject({ build: 'cc -o tests a.c', on: ['./tests'] });
});

test("CMake's tests are turned on, built and run in one folder, whichever CI uses", () => {
  expect(
    survey({ 'CMakeLists.txt': 'if(WITH_TESTS)\n  enable_testing()\nendif()\n', ...ci('cmake .', 'make', 'ctest') }),
  ).toMatchObject({
    build: 'cmake -S . -B build -DWITH_TESTS=ON && cmake --build build',
    on: ['ctest --test-dir build --output-on-failure --no-tests=error'],
  });
});

test('files that cannot be read are named and passed over, and scripts that call each other end', () => {
  const broken = {
    'package.json': '{',
    'pyproject.toml': '[a',
    '.github/workflows/ci.yml': 'jobs: [',
    '.github/workflows/b.yml': 'jobs: 1',
  };
  const { on, unreadable } = survey({
    ...broken,
    ...CRATE,
    Makefile: 'A = $(A)$(A)\ntest: b\n\tcargo test\nb: test\n',
  });
  expect(Object.keys(unreadable).sort()).toEqual(Object.keys(broken).sort());
  expect(on).toEqual(['make test']);
});

test.each<[string, Files, string]>([
  [
    'package-lock.json',
    { ...node({ test: 'vitest', lint: 'eslint .' }), ...ci('npm test', 'npm run lint') },
    'npm run lint',
  ],
  [
    'uv.lock',
    {
      'pyproject.toml': '[dependency-groups]\ndev = ["pytest", "ruff"]\n',
      ...PYTEST,
      ...ci('uv run pytest', 'uv run ruff check .'),
    },
    'uv run ruff check .',
  ],
])('a %s pins a linter only if the repository has it', (name, files, lint) => {
  expect(survey({ ...files, [name]: '' }).on).toContain(lint);
  expect(survey(files, { ignored: { [name]: '' } }).off[lint]).toContain('nothing pins');
});
