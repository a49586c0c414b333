// Which programs judge a project, and what for.
import { type ProjectFiles, pathFrom } from '../project-files.js';
import { type Call, type KindName, optionValues, type Purpose, partAt, type Survey, type Use } from './model.js';

type Tool = [kind: KindName | undefined, purpose: Purpose, start: RegExp];

/** A program of the project's own, with no extension. */
export const TEST_PROGRAM = /^\.\/(\S*[/_-])?((unit_?|run_?)?tests?|smoke)( |$)/;

/** Each pattern is tried on a call's words, joined by spaces. Its group, or else the program, names the tool. */
const TOOLS: Tool[] = [
  [
    'node',
    'test',
    /^(vitest|jest|mocha|ava|tape?|uvu|jasmine|qunit|borp|lab|bnt|karma|cypress|testem|wtr)(?! bench)( |$)/,
  ],
  ['node', 'test', /^(node|tsx)( \S+)* --test( |$)/],
  ['node', 'test', /^node (?:\.\/)?tests?(?:\/index|\/test)?(?:\.[cm]?js)?$/],
  ['node', 'test', /^(bun|deno|playwright|react-scripts|ng|tsdx|craco) test\b/],
  ['node', 'types', /^(tsc|vue-tsc|tsgo|tsd|tstyche|svelte-check|flow)( |$)/],
  [
    'node',
    'lint',
    /^(eslint|xo|standard|semistandard|ts-standard|oxlint|oxfmt|tslint|jshint|stylelint|prettier|knip)( |$)/,
  ],
  ['node', 'lint', /^(biome) (check|ci|lint|format)\b|^(?:next|ng|dprint) (?:lint|check)\b/],
  [
    'python',
    'test',
    /^(pytest|unittest|nose2|nosetests)( |$)|^python[\d.]* (\S*(run)?_?tests?\.py|(manage|setup)\.py test)( |$)/,
  ],
  ['python', 'types', /^(mypy|pyright|basedpyright)( |$)|^(?:ty|pyrefly) check\b/],
  ['python', 'lint', /^(ruff format|ruff|flake8|pylint|black|isort|pycodestyle|pyflakes|pydocstyle)( |$)/],
  ['go', 'test', /^(go test|richgo test|gotestsum|ginkgo)( |$)/],
  ['go', 'lint', /^(go vet|gofmt|gofumpt|goimports|staticcheck|revive|golint)( |$)|^golangci-lint run\b/],
  ['cargo', 'test', /^cargo( \+\S+)? (test|nextest run|hack test|llvm-cov|tarpaulin)(?!.* --no-run)( |$)/],
  ['cargo', 'lint', /^cargo(?: \+\S+)? (clippy|fmt)( |$)/],
  ['maven', 'test', /^mvnw?(?!.* -D(skipTests|maven\.test\.skip)(=true)?( |$)).* (test|verify|package|install)( |$)/],
  ['maven', 'lint', /^mvnw?.* (checkstyle|spotless|pmd):check( |$)/],
  ['gradle', 'test', /^gradlew?(?!.* -x test).* (test|check|build)( |$)/],
  ['gradle', 'lint', /^gradlew?.* (spotlessCheck|ktlintCheck|detekt|checkstyleMain)( |$)/],
  ['cmake', 'test', /^ctest( |$)/],
  [undefined, 'test', TEST_PROGRAM],
  [undefined, 'lint', /^(shellcheck|yamllint|codespell|clang-format)( |$)/],
];

/** The options with which a command runs only some of the tests, or runs them as CI alone does. */
const NARROWING: Partial<Record<KindName, RegExp>> = {
  python:
    / -k | -m (?!not )| --(collect-only|co|doctest-\w+|benchmark-only|codspeed)\b| \S*(?<!\btests?)\.(py|md|rst)(::| |$)/,
  go: / -(run|bench|fuzz|tags|c|exec|gcflags|asan|msan)\b/,
  cargo:
    / --(doc|lib|bins?|test|examples?|bench(es)?|no-default-features|target|release|profile|package|ignored|include-ignored)\b| -p |test( -\S+)*(?<! --features| -F| --manifest-path| --exclude) \w/,
  maven: / -(P|pl|Dtest=|Dit\.)/,
  gradle: / (-P|--tests)/,
  // Any other counts on a build folder of its own, and passes where there is none.
  cmake: /^ctest(?! --test-dir build .*--no-tests=error)/,
};
const SCOPE_OPTIONS = ['-p', '--project', '-c', '--config'];

export function useOf(call: Call, survey: Survey): Use | undefined {
  const line = lineOf(call);
  const found = TOOLS.find(([, , start]) => start.test(line));
  if (!found || /^\S+( \w+)? (--version|-V|--help)$/.test(line)) return undefined;
  const [kind, purpose, start] = found;
  const dir = folderOf(call, survey.files);
  const scope = scopeOf(call, survey.files);
  const part = partAt(survey, kind, dir) ?? partAt(survey, kind, scope[0] ?? dir);
  // Outside Node, every runner of tests runs the same suite.
  const tool = purpose === 'test' && kind !== 'node' ? `${kind}` : (start.exec(line)?.[1] ?? call.program);
  const isNarrow = purpose === 'test' && kind && (NARROWING[kind]?.test(line) || skipsPackages(call, survey.files));
  return { purpose, tool, part, dir, scope, isNarrow: Boolean(isNarrow) };
}

/** The ecosystem whose packages hold the call's program. */
export function kindOf(call: Call): KindName | undefined {
  if (/^python[\d.]*$/.test(call.program) || call.launchers.some(([name = '']) => /^(uv|poetry|pdm|python)/.test(name)))
    return 'python';
  const kind = TOOLS.find(([, , start]) => start.test(lineOf(call)))?.[0];
  if (/^(tox|nox|poe|coverage)$/.test(call.program)) return 'python';
  return kind ?? (call.seesPackages || call.program === 'node' ? 'node' : undefined);
}

export function lineOf({ program, args }: Call): string {
  return [program.replace(/^.*\/(?=(mvn|gradle)w$)/, ''), ...args].join(' ');
}

function folderOf({ program, args, dir }: Call, files: ProjectFiles): string {
  const [named] = optionValues(args, ...(/mvnw?$/.test(program) ? ['-f', '--file'] : ['--manifest-path']));
  return named ? pathFrom(dir, named, files.hasFolder(dir, named) ? '.' : '..') : dir;
}

function scopeOf({ program, args, dir }: Call, files: ProjectFiles): string[] {
  const named = [...args.filter((arg) => !arg.startsWith('-')), ...optionValues(args, ...SCOPE_OPTIONS)];
  const paths = named
    .map((arg) => pathFrom(dir, arg.replace(/(^|\/)([^/]*[*{].*|\.\.\.)$/, '')))
    .filter((path) => path !== dir && (files.has(path) || files.hasFolder(path)));
  return program === 'tsc' && paths.length === 0 ? [pathFrom(dir, 'tsconfig.json')] : [...new Set(paths)];
}

/** `go test` with no package tests only the one in its folder. */
function skipsPackages({ program, args, dir }: Call, files: ProjectFiles): boolean {
  if (program !== 'go' || args.some((arg) => /\.\.\.$|\$/.test(arg))) return false;
  return files.named(/_test\.go$/).some((path) => pathFrom(path, '..') !== dir);
}
