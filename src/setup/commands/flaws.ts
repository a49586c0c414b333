// Why a call should not be a check: the harm that it does, or what it needs that a worktree lacks.
import { isOnPath } from '../../workspace/ecosystems/ecosystem.js';
import { pathFrom } from '../project-files.js';
import { harmIn } from './harms.js';
import { namesRust } from './kinds/compiled.js';
import { type Call, type Flaw, partAt, type Survey } from './model.js';
import { kindOf, lineOf } from './tools.js';

type Rule = [kind: Flaw['kind'], reason: string, ...patterns: RegExp[]];

/** Each pattern is tried on a call's words, joined by spaces. */
const RULES: Rule[] = [
  ['unfit', 'it calls a server, and what that does cannot be told', /^(curl|wget)( |$)/],
  ['unfit', 'it runs a program as root', /^sudo( |$)/],
  ['unfit', 'what it runs cannot be told from the files', /^(lefthook|overcommit)( |$)/],
  ['doubt', 'it needs Docker', /^(docker|docker-compose|podman|cross)( |$)/],
  [
    'doubt',
    'it needs a browser',
    /^(playwright|cypress|karma|testem|wtr|web-test-runner|wdio|airtap|zuul|wasm-pack test|ng test)( |$)/,
    /^vitest.* --(browser|project[= ]browser)/,
  ],
  [
    'doubt',
    'it needs the network',
    /^(aud|pip-audit|govulncheck|snyk|(pre-commit|prek)(?! --version| hook-impl)|(npm(@.*?)?|pnpm|yarn|cargo) (audit|outdated|deny))( |$)|^go run \S+@/,
  ],
  [
    'doubt',
    'it installs programs or packages',
    /^(apt|apt-get|brew|rustup|yarn$|(pip3?|uv pip|uv tool|pipx|go|cargo|gem|npm|pnpm|yarn) (install|i|ci|add))( |$)/,
    /^mvnw?\b.* install( |$)/,
    /^mypy.* --install-types/,
  ],
  ['doubt', 'it needs another Rust toolchain', /^cargo (\+(?!stable)|miri|.* -Z)/],
  ['doubt', 'setuptools has dropped that command', /^python[\d.]* setup\.py (test|pytest|nosetests)\b/],
];

const IN_EVERY_SHELL = new Set(
  `. : [ [[ cd echo printf test true false exit set export unset source eval trap wait shift read return local command
  type pwd umask ulimit which rm mkdir cp mv cat ls grep sed awk find diff touch sort tee tr head tail wc sleep chmod sh`.split(
    /\s+/,
  ),
);
const COMPILER = /^(cc|gcc|clang|[cg]\+\+|clang\+\+|ar)$/;
const CARGO_OWN = /^(test|build|check|doc|run|bench|clean|metadata|tree|fetch|package|-.*)$/;
/** Plugins that reach beyond the project once Maven is past its tests. A parent may bring any. */
const PACKAGING_PLUGINS = /<parent>|javadoc|gpg|docker|dependency-check|japicmp|failsafe/;

export function flawIn(call: Call, survey: Survey): Flaw | undefined {
  const line = lineOf(call);
  const harm = harmIn(call, survey);
  if (harm) return harm;
  const rule = RULES.find(([, , ...patterns]) => patterns.some((pattern) => pattern.test(line)));
  const missing = /[$@]/.test(call.program) ? undefined : missingProgram(call, survey);
  if (missing) return { kind: 'missing', reason: `${missing} is neither on the PATH nor installed with the project` };
  const doubt = rule?.[1] ?? doubtOf(call, survey);
  return doubt ? { kind: rule?.[0] ?? 'doubt', reason: doubt } : undefined;
}

/** It is no test, whatever the task that starts it is called. */
export function isTrivial({ program }: Call): boolean {
  return IN_EVERY_SHELL.has(program) || COMPILER.test(program);
}

function doubtOf(call: Call, survey: Survey): string | undefined {
  const { files } = survey;
  const line = lineOf(call);
  const dir = partAt(survey, kindOf(call), call.dir)?.dir ?? call.dir;
  if (call.program.includes('$')) return 'what it runs cannot be told from the files';
  if (
    /.@/.test(call.program) ||
    call.launchers.some((words) => /^(uvx|pnpx|pipx|uv tool|\w+ dlx)\b/.test(words.join(' ')))
  )
    return 'it fetches its tool from the network';
  if (/^cargo.* clippy.* (-D|--deny)/.test(line) && !namesRust(files, dir))
    return 'each release of clippy adds warnings, and no rust-toolchain.toml names one';
  if (/^go test.* -race/.test(line) && !isOnPath('cc', survey.env)) return '-race needs a C compiler';
  if (/^cargo .*--(locked|frozen)/.test(line) && !files.has(dir, 'Cargo.lock')) return 'Cargo.lock is not committed';
  if (/^mvnw?\b.* (verify|package)( |$)/.test(line) && PACKAGING_PLUGINS.test(files.text(dir, 'pom.xml')))
    return 'after the tests it runs plugins that may need keys, services or the network';
  return undefined;
}

function missingProgram(call: Call, survey: Survey): string | undefined {
  const { program, args, dir, launchers } = call;
  const { files, env } = survey;
  const isFound = (name: string, launched: string[][]): boolean => {
    if (IN_EVERY_SHELL.has(name) || partAt(survey, 'node', dir)?.program === name) return true;
    const asked = name === program ? call : { ...call, program: name, args: [], launchers: launched };
    return partAt(survey, kindOf(asked), dir)?.provides?.(asked) ?? isOnPath(name, env);
  };
  const launcher = launchers.find(([name = ''], index) => !isFound(name, launchers.slice(0, index)));
  if (launcher) return launcher[0];
  if (program.includes('/')) {
    // What is not among the files may be what the same script has just built.
    const isElsewhere = /^[/~]|(^|\/)bin\//.test(program) && !files.has(pathFrom(dir, program));
    return isElsewhere && !/^(\/usr)?\/bin\//.test(program) ? program : undefined;
  }
  if (!isFound(program, launchers)) return program;
  const subcommand = args.find((arg) => !arg.startsWith('+')) ?? 'test';
  if (program !== 'cargo' || CARGO_OWN.test(subcommand) || isOnPath(`cargo-${subcommand}`, env)) return undefined;
  return `cargo-${subcommand}`;
}
