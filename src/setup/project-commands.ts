// The commands with which a project checks itself, from its files alone.
import { basename, dirname } from 'node:path';
import { MANIFESTS } from '../contract/paths/manifest.js';
import { isTestFile } from '../evidence/test-files.js';
import type { Environment } from '../system/process.js';
import { isIn } from '../workspace/ecosystems/ecosystem.js';
import { openRepository } from '../workspace/repository.js';
import { parentsOf } from '../workspace/trees.js';
import { buildFor } from './commands/build.js';
import { type Candidate, ciCandidates, conventionCandidates, isWithin, taskCandidates } from './commands/candidates.js';
import { type Check, Choice } from './commands/choose.js';
import { follow } from './commands/follow.js';
import { findParts } from './commands/kinds/index.js';
import {
  allSteps,
  type Flaw,
  flawOf,
  isSameTool,
  type Part,
  type Purpose,
  partAt,
  type Survey,
  type Use,
  usesOf,
} from './commands/model.js';
import { ProjectFiles } from './project-files.js';

export interface ProjectCommand {
  purpose: Purpose;
  command: string;
}

export interface ProjectChecks {
  /** The project's folder. */
  top: string;
  checks: Check[];
  build: string | undefined;
  /** Why a further script, run at the repository's top, should not be a check beside these. Only harm outweighs a `known` doubt. */
  doubtOf(script: string, known?: string): string | undefined;
}

/** Folders whose projects serve the main one. They are checked only if CI does so. */
const AUXILIARY =
  /(^|\/)_?(tools?|scripts?|web-?site|site|fuzz\w*|bench\w*|e2e|playgrounds?|demos?|contrib|bindings|third[_-]party|xtask|ci)(\/|$)/i;
const SERVES: Flaw = { kind: 'doubt', reason: 'by its folder, this project only serves the main one' };
const NOT_UNIT_TESTS = /e2e|browser|perf|bench|size|smoke|integration|fuzz|cov/;
const CI_FILE = /^(\.github\/workflows\/|\.circleci\/|\.(travis|gitlab-ci)\.yml$|azure-pipelines\.yml$)/;
const PURPOSES = ['test', 'lint', 'types'];

/** Those that `init` would put in force for the repository in `root`. */
export async function projectCommands(root: string, env: Environment = process.env): Promise<ProjectCommand[]> {
  return inForce(projectChecks(await ProjectFiles.of(await openRepository(root)), '.', env).checks);
}

export function inForce(checks: readonly Check[]): ProjectCommand[] {
  return checks.flatMap(({ purpose, command, enabled }) => (enabled ? { purpose, command } : []));
}

/** For the project that holds the folder `start`, with all the projects inside it. */
export function projectChecks(files: ProjectFiles, start: string, env: Environment): ProjectChecks {
  const survey: Survey = { files, env, parts: findParts(files, env) };
  const top = topOf(files, start);
  const parts = survey.parts.filter(({ dir }) => isIn(dir, top));
  const isAuxiliary = ({ dir }: Part): boolean => AUXILIARY.test(dir.slice(top === '.' ? 0 : top.length));
  const auxiliary = parts.every(isAuxiliary) ? [] : parts.filter(isAuxiliary);
  const main = parts.filter((part) => !auxiliary.includes(part));
  const ci = ciCandidates(survey);
  const fromCi = ci.candidates.filter((candidate) => isWithin(candidate, top));
  const candidatesOf = (some: Part[], ...dirs: string[]): Candidate[] => [
    ...taskCandidates([...new Set([...dirs, ...some.map(({ dir }) => dir)])], survey),
    ...some
      .filter((part) => part.dir === top || hasTests(files, part))
      .flatMap((part) => conventionCandidates(part, fromCi, survey)),
  ];
  const others = [
    ...candidatesOf(main, top),
    ...insideOnly(survey, top).flatMap((part) => conventionCandidates(part, fromCi, survey)),
  ];
  const inCi = ci.candidates.flatMap(({ step }) => usesOf(step));
  const held = ci.isWhole ? others.map((candidate) => heldToCi(candidate, inCi, parts)) : others;

  const choice = new Choice(files.paths.some((path) => CI_FILE.test(path)) ? looseVersion : () => undefined);
  chooseTests(choice, fromCi, held);
  if (!choice.hasTests(() => true)) choice.insist();
  for (const candidate of candidatesOf(auxiliary))
    choice.consider({ ...candidate, flaw: SERVES }, ({ purpose }) => purpose === 'test');
  for (const found of choice.taken) found.doubt ??= givenInCi(usesOf(found.step), fromCi);
  for (const candidate of [...fromCi, ...held]) choice.consider(candidate, ({ purpose }) => purpose !== 'test');
  const checks = choice.checks().sort((a, b) => PURPOSES.indexOf(a.purpose) - PURPOSES.indexOf(b.purpose));
  const doubtOf = (script: string, known?: string): string | undefined => {
    const steps = follow(script, { dir: '.', file: '', seesPackages: true }, survey);
    const flaw = flawOf({ dir: '.', file: '', command: undefined, steps });
    if (known && flaw?.kind !== 'harm') return known;
    return flaw?.reason ?? (steps.flatMap(usesOf).some((use) => choice.covers(use)) ? 'it repeats a check' : undefined);
  };
  return { top, checks, build: buildFor(choice.taken, survey), doubtOf };
}

/** CI's command comes first where it runs the whole suite in the ordinary way, and otherwise last. */
function chooseTests(choice: Choice, fromCi: Candidate[], others: Candidate[]): void {
  const isTest = ({ purpose }: Use): boolean => purpose === 'test';
  const isUntested = (use: Use): boolean =>
    isTest(use) &&
    !choice.hasTests(({ part, dir }) =>
      use.part ? part === use.part || (use.part.kind === 'cmake' && !part) : dir === use.dir,
    );
  const isWhole = ({ step, isVariant }: Candidate): boolean =>
    !isVariant && !usesOf(step).some(({ isNarrow }) => isNarrow);
  const isMain = ({ step }: Candidate): boolean =>
    (usesOf(step).every(({ part }) => part?.kind !== 'node') && !NOT_UNIT_TESTS.test(step.task ?? '')) ||
    (!flawOf(step) &&
      /^(test|ci|test.ci|ci.test)$/.test(step.task ?? 'test') &&
      (step.task === 'test' || !allSteps(step).some(({ measuresCoverage }) => measuresCoverage)));
  const [tasks, conventions] = (['task', 'convention'] as const).map((origin) =>
    others.filter((each) => each.origin === origin),
  );

  for (const candidate of fromCi.filter(isWhole).filter(isMain)) choice.consider(candidate, isTest);
  for (const candidate of tasks?.filter(isWhole) ?? []) choice.consider(candidate, isUntested);
  for (const candidate of fromCi.filter(isWhole))
    choice.consider(candidate, NOT_UNIT_TESTS.test(candidate.step.task ?? '') ? isUntested : isTest);
  for (const candidate of [...(conventions ?? []), ...(tasks ?? []), ...fromCi]) choice.consider(candidate, isUntested);
}

/** The service or secret without which CI never runs one of these tools. */
function givenInCi(uses: Use[], fromCi: Candidate[]): string | undefined {
  return uses
    .map((use) => fromCi.filter(({ step }) => usesOf(step).some((other) => isSameTool(use, other))))
    .find((same) => same.length > 0 && same.every(({ flaw }) => flaw?.kind === 'harm'))?.[0]?.flaw?.reason;
}

/** Where CI is seen to test a project, a linter that it leaves out may well be red. So may a project inside another. */
function heldToCi(candidate: Candidate, inCi: Use[], parts: Part[]): Candidate {
  const isTested = (part: Part | undefined): boolean => inCi.some((use) => use.purpose === 'test' && use.part === part);
  const isLeftOut = (use: Use): boolean => {
    const { purpose, part } = use;
    if (purpose !== 'test') return isTested(part) && !inCi.some((other) => isSameTool(use, other));
    return (
      !isTested(part) &&
      parts.some((outer) => outer !== part && outer.kind === part?.kind && isIn(part.dir, outer.dir) && isTested(outer))
    );
  };
  const uses = usesOf(candidate.step);
  const tests = uses.filter(({ purpose }) => purpose === 'test');
  const isDoubted = !candidate.flaw && (tests.length > 0 ? tests.every(isLeftOut) : uses.some(isLeftOut));
  return isDoubted
    ? { ...candidate, flaw: { kind: 'doubt', reason: 'no command of CI runs it, though an action may' } }
    : candidate;
}

/** Where CI is the judge of style, a linter is known to pass only in the version that CI has. */
function looseVersion(uses: Use[]): Flaw | undefined {
  const loose = uses.some(({ purpose }) => purpose === 'test') ? undefined : uses.find((use) => !use.part?.pins?.(use));
  return (
    loose && {
      kind: 'doubt',
      reason: `nothing pins the version of ${loose.tool}, and another may find faults that CI did not`,
    }
  );
}

/** A folder with no manifest in it or below belongs to the nearest project above. */
function topOf(files: ProjectFiles, start: string): string {
  const dirs = files.paths.filter((path) => MANIFESTS.includes(basename(path))).map(dirname);
  if (dirs.some((dir) => isIn(dir, start)) || files.has(start, 'Makefile')) return start;
  return parentsOf(start).findLast((dir) => dirs.includes(dir)) ?? '.';
}

/** A member of a Cargo or Maven workspace, as a part of its own. */
function insideOnly(survey: Survey, top: string): Part[] {
  return (['cargo', 'maven', 'gradle'] as const).flatMap((kind) => {
    const outer = partAt(survey, kind, top);
    const command = outer && outer.dir !== top && outer.forMember?.(top);
    return command ? { ...outer, conventions: [{ command }] } : [];
  });
}

function hasTests(files: ProjectFiles, { dir, kind }: Part): boolean {
  return (
    /^(cargo|maven|gradle)$/.test(kind) ||
    files.paths.some((path) => isIn(path, dir) && isTestFile(path.slice(dir === '.' ? 0 : dir.length))) ||
    kind === 'python'
  );
}
