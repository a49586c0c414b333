import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { messageOf, TroupeError } from '../common/errors.js';
import { readText } from '../contract/source/text.js';

const PURPOSES = ['test', 'lint', 'types'] as const;
type Purpose = (typeof PURPOSES)[number];
type Found = Partial<Record<Purpose, string | false>>;

export interface ProjectCommand {
  purpose: Purpose;
  command: string;
}

interface Project {
  has(file: string): boolean;
  /** Empty where there is no such file. */
  read(file: string): Promise<string>;
}

/** What scripts and targets are usually called. */
const NAMES: Record<Purpose, string[]> = {
  test: ['test', 'tests'],
  lint: ['lint'],
  types: ['typecheck', 'type-check', 'check-types', 'check:types', 'types', 'tsc', 'mypy'],
};
const MANAGERS = { 'pnpm-lock.yaml': 'pnpm', 'yarn.lock': 'yarn', 'bun.lock': 'bun', 'bun.lockb': 'bun' };
const PYTHON_FILES = ['pyproject.toml', 'setup.cfg', 'setup.py', 'tox.ini', 'requirements.txt', 'requirements-dev.txt'];

const names = z.record(z.string(), z.string()).catch({});
const manifestSchema = z.object({ scripts: names, dependencies: names, devDependencies: names });

/** The test, lint and type commands of the project in `root`, from its files alone. A Makefile's targets win. */
export async function projectCommands(root: string): Promise<ProjectCommand[]> {
  const has = (file: string): boolean => existsSync(join(root, file));
  const project: Project = { has, read: async (file) => (has(file) ? readText(join(root, file)) : '') };
  const targets = await make(project);
  const found = [await node(project), await python(project), go(project), rust(project)];
  return PURPOSES.flatMap((purpose) =>
    (targets[purpose] ? [targets] : found).flatMap(({ [purpose]: command }) => (command ? { purpose, command } : [])),
  );
}

async function make({ read }: Project): Promise<Found> {
  const text = (await read('GNUmakefile')) || (await read('Makefile')) || (await read('makefile'));
  const targets = [...text.matchAll(/^([\w-][\w -]*):(?!:?=)/gm)].flatMap(([, line = '']) => line.split(' '));
  return named(targets, (name) => `make ${name}`);
}

async function node({ has, read }: Project): Promise<Found> {
  const text = await read('package.json');
  if (!text) return {};
  const { scripts, dependencies, devDependencies } = parseManifest(text);
  const manager = Object.entries(MANAGERS).find(([lockfile]) => has(lockfile))?.[1] ?? 'npm';
  // `npm init` writes a test script that only fails.
  const real = Object.keys(scripts).filter((name) => !scripts[name]?.includes('no test specified'));
  const found = named(real, (name) =>
    name === 'test' && manager !== 'bun' ? `${manager} test` : `${manager} run ${name}`,
  );
  const hasCompiler = has('tsconfig.json') && 'typescript' in { ...dependencies, ...devDependencies };
  return { ...found, types: found.types || (hasCompiler && 'npx tsc --noEmit') };
}

async function python({ has, read }: Project): Promise<Found> {
  const text = (await Promise.all(PYTHON_FILES.map(read))).join('\n');
  const uses = (tool: string, ...files: string[]): boolean => new RegExp(`\\b${tool}\\b`).test(text) || files.some(has);
  const tests = PYTHON_FILES.some(has) ? ['tests', 'test'].find(has) : undefined;
  const unittest = tests && `python3 -m unittest discover -s ${tests}`;
  const flake8 = uses('flake8', '.flake8') && 'python3 -m flake8';
  const pyright = uses('pyright', 'pyrightconfig.json') && 'python3 -m pyright';
  return {
    test: uses('pytest', 'pytest.ini', 'conftest.py', 'tests/conftest.py') ? 'python3 -m pytest' : unittest,
    lint: uses('ruff', 'ruff.toml', '.ruff.toml') ? 'ruff check .' : flake8,
    types: uses('mypy', 'mypy.ini', '.mypy.ini') ? 'python3 -m mypy .' : pyright,
  };
}

function go({ has }: Project): Found {
  return has('go.mod') ? { test: 'go test ./...', lint: 'go vet ./...' } : {};
}

function rust({ has }: Project): Found {
  return has('Cargo.toml') ? { test: 'cargo test', lint: 'cargo clippy' } : {};
}

function named(present: string[], commandFor: (name: string) => string): Found {
  const found: Found = {};
  for (const purpose of PURPOSES) {
    const name = NAMES[purpose].find((each) => present.includes(each));
    if (name) found[purpose] = commandFor(name);
  }
  return found;
}

function parseManifest(text: string): z.infer<typeof manifestSchema> {
  try {
    return manifestSchema.parse(JSON.parse(text));
  } catch (error) {
    throw new TroupeError('bad-manifest', `package.json is not a JSON object (${messageOf(error)}). Mend it first.`);
  }
}
