import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { z } from 'zod';
import { shellWord } from '../../../common/shell-word.js';
import { isTestFile } from '../../../evidence/test-files.js';
import { isIn, isOnPath, type Project, type Site } from '../../../workspace/ecosystems/ecosystem.js';
import { nodeProjects } from '../../../workspace/ecosystems/node.js';
import { parentsOf } from '../../../workspace/trees.js';
import { specifiersIn } from '../../members/imports.js';
import { type ProjectFiles, pathFrom } from '../../project-files.js';
import type { Call, Convention, Part, Use } from '../model.js';

const names = z.record(z.string(), z.string().catch('')).catch({});
const manifestSchema = z.object({
  name: z.string().optional().catch(undefined),
  scripts: names,
  dependencies: names,
  devDependencies: names,
  workspaces: z.unknown().optional(),
  main: z.unknown().optional(),
  exports: z.unknown().optional(),
  bin: z.unknown().optional(),
});
type Manifest = z.infer<typeof manifestSchema>;

/** The tools that a project must list, by the package that holds each where the name differs. */
const LISTED =
  /^(vitest|jest|mocha|ava|tape?|eslint|prettier|xo|standard|biome|oxlint|tsc|tsd|vue-tsc|stylelint|jshint)$/;
const PACKAGES = new Map([['tsc', 'typescript']]);
/** What scripts call though no package holds it. */
const FROM_THE_MACHINE =
  /^(node|npm|npx|pnpm|yarn|bun|bunx|deno|make|git|bash|python[\d.]*|go|cargo|java|ruby|php|shellcheck|jq)$/;
const EXEC: Record<string, string> = { npm: 'npx', pnpm: 'pnpm exec', yarn: 'yarn', bun: 'bunx' };
const MOST_TESTS_READ = 200;

export function manifestAt(files: ProjectFiles, dir: string): Manifest | undefined {
  const manifest = files.data(pathFrom(dir, 'package.json'), 'json', manifestSchema);
  // `npm init` writes a test script that only fails.
  if (manifest?.scripts.test?.includes('no test specified')) delete manifest.scripts.test;
  return manifest;
}

export function scriptCommand(manager: string, name: string): string {
  return name === 'test' && manager !== 'bun' ? `${manager} test` : `${manager} run ${shellWord(name)}`;
}

/** A workspace is one part. A package that is in none is a part of its own. */
export function nodeParts(files: ProjectFiles, site: Site): Part[] {
  const projects = nodeProjects(site);
  return projects.flatMap((project) => {
    const packages = project.folders.map(dirname);
    const manifest = manifestAt(files, project.path);
    const isWorkspace =
      manifest?.workspaces !== undefined || files.first(project.path, ['pnpm-workspace.yaml', 'lerna.json']);
    const isInstalled = (dir: string): boolean =>
      dir === project.path || existsSync(join(files.root, dir, 'node_modules'));
    return isWorkspace
      ? part(files, site, project, project.path, packages)
      : packages.filter(isInstalled).flatMap((dir) => part(files, site, project, dir, [dir]));
  });
}

function part(files: ProjectFiles, { env }: Site, project: Project, dir: string, packages: string[]): Part[] {
  const manifest = manifestAt(files, dir);
  if (!manifest) return [];
  const isInstalled = project.sources.length > 0;
  // The scripts run as well under npm, once something else has installed the packages.
  const program = isInstalled && !isOnPath(project.program, env) ? 'npm' : project.program;
  const provides = ({ program: name, dir: from, seesPackages, launchers }: Call): boolean | undefined => {
    if (!seesPackages || FROM_THE_MACHINE.test(name)) return name === 'npx' || name === 'node' || undefined;
    const above = ['.', ...parentsOf(from), from];
    if (isInstalled)
      return above.some((each) => existsSync(join(files.root, each, 'node_modules/.bin', name))) || undefined;
    const listed = above.flatMap((each) => dependenciesOf(manifestAt(files, each)));
    const isListed = listed.some((each) => each.split('/').at(-1) === (PACKAGES.get(name) ?? name));
    // Which programs a package brings is not known before it is installed.
    return isListed || (!LISTED.test(name) && launchers.at(-1)?.[0] !== 'npx' && listed.length > 0) || undefined;
  };
  const launch = (name: string): string => (FROM_THE_MACHINE.test(name) ? name : `${EXEC[program] ?? 'npx'} ${name}`);
  const isLocked = project.lock !== undefined && files.isLocked(project.path);
  // Types come from other packages too, so one exact version does not fix them.
  const pins = ({ tool, purpose }: Use): boolean =>
    isLocked || (purpose === 'lint' && /^\d+\.\d+\.\d/.test(manifest.devDependencies[tool] ?? ''));
  const build = needsBuild(files, dir, packages) ? scriptCommand(program, 'build') : undefined;
  const conventions = conventionsOf(files, dir, manifest, program, packages, launch);
  return [
    {
      kind: 'node',
      dir,
      manifest: pathFrom(dir, 'package.json'),
      program,
      packages,
      provides,
      pins,
      launch,
      conventions,
      build,
    },
  ];
}

function conventionsOf(
  files: ProjectFiles,
  dir: string,
  manifest: Manifest,
  program: string,
  packages: string[],
  launch: (name: string) => string,
): Convention[] {
  const listed = dependenciesOf(manifest);
  const conventions: Convention[] = [];
  if (packages.some((each) => each !== dir && manifestAt(files, each)?.scripts.test)) {
    const isBerry = files.has(dir, '.yarnrc.yml');
    const yarn = isBerry ? 'yarn workspaces foreach -A run test' : 'npm test --workspaces --if-present';
    const others: Record<string, string> = { pnpm: 'pnpm -r test', yarn, bun: "bun run --filter '*' test" };
    conventions.push({ command: others[program] ?? 'npm test --workspaces --if-present' });
  }
  const runner = ['vitest', 'jest', 'mocha', 'ava'].find((name) => listed.includes(name));
  const tests = testsIn(files, dir);
  if (runner && tests.length > 0)
    conventions.push({ command: `${launch(runner)}${runner === 'vitest' ? ' run' : ''}` });
  else if (tests.slice(0, MOST_TESTS_READ).some((path) => files.text(path).includes('node:test')))
    conventions.push({ command: 'node --test' });
  if (files.has(dir, 'tsconfig.json') && listed.includes('typescript')) {
    const isHeld = /(^|&& *)tsc *($|&&)/.test(manifest.scripts.build ?? '');
    conventions.push({
      command: `${launch('tsc')} --noEmit`,
      doubt: isHeld ? undefined : 'no script checks the types that way',
    });
  }
  return conventions;
}

/** Whether tests reach a package through a folder that its `build` script makes. */
function needsBuild(files: ProjectFiles, dir: string, packages: string[]): boolean {
  if (!manifestAt(files, dir)?.scripts.build) return false;
  const tests = testsIn(files, dir);
  const imported = tests
    .slice(0, MOST_TESTS_READ)
    .flatMap((path) =>
      specifiersIn(files.text(path)).map((name) => (name.startsWith('.') ? pathFrom(path, '..', name) : name)),
    );
  return packages.some((each) => {
    const { name, main, exports, bin } = manifestAt(files, each) ?? {};
    const isMade = (folder: string): boolean => !files.hasFolder(each, folder);
    const entries = JSON.stringify([main, exports, bin]).match(/(?<="(?:\.\/)?)\w+(?=\/)/g) ?? [];
    const made = ['dist', 'build', 'lib', ...entries].filter(isMade).map((folder) => pathFrom(each, folder));
    return imported.some(
      (path) =>
        made.some((folder) => path.startsWith(`${folder}/`) || (path === folder && !files.has(`${path}.js`))) ||
        (entries.some(isMade) && (path === each || path === name)),
    );
  });
}

function testsIn(files: ProjectFiles, dir: string): string[] {
  return files.paths.filter((path) => isIn(path, dir) && /\.[cm]?[jt]sx?$/.test(path) && isTestFile(path));
}

function dependenciesOf(manifest: Manifest | undefined): string[] {
  return Object.keys({ ...manifest?.dependencies, ...manifest?.devDependencies });
}
