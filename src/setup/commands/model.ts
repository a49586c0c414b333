import type { Environment } from '../../system/process.js';
import { isIn } from '../../workspace/ecosystems/ecosystem.js';
import type { ProjectFiles } from '../project-files.js';
import type { Ignored } from './shell.js';

export type Purpose = 'test' | 'lint' | 'types';
export type KindName = 'node' | 'python' | 'go' | 'cargo' | 'maven' | 'gradle' | 'cmake';

/** What is known of a repository before any command is looked at. Every `dir` is from its top, which is `.`. */
export interface Survey {
  files: ProjectFiles;
  env: Environment;
  parts: Part[];
}

/** One ecosystem's project in one folder. */
export interface Part {
  kind: KindName;
  dir: string;
  manifest: string;
  /** Its package manager, or what builds it. */
  program: string;
  /** The folders of the packages that it holds, its own among them. */
  packages?: string[];
  /** Whether a worktree will have the call's program. Undefined leaves that to the PATH. */
  provides?(call: Call): boolean | undefined;
  /** Whether the project fixes the version of a linter or a checker of types. */
  pins?(use: Use): boolean;
  /** How to start one of its tools from a plain shell: the words to put in place of `program`. */
  launch?(program: string, launchers?: string[][]): string;
  /** What the ecosystem would run, where the project says nothing. */
  conventions: Convention[];
  /** The command that tests only one of its members, given the member's folder. */
  forMember?(dir: string): string | undefined;
  /** What its tests need to have run first. */
  build?: string;
}

export interface Convention {
  command: string;
  /** Why it may not pass. */
  doubt?: string;
  /** It is in force only if CI is seen to run its tool. */
  needsSign?: boolean;
}

/** A program that is started, once `npx`, `uv run` and their like are taken off. */
export interface Call {
  dir: string;
  program: string;
  args: string[];
  /** What was taken off, outermost first, each with its options. */
  launchers: string[][];
  /** Whether `node_modules/.bin` is on its PATH. */
  seesPackages: boolean;
}

/**
 * Why a command is not taken as it is. One with a `harm` is never written. One that is `unfit`, or whose tool is
 * `missing`, is written as a comment. So is one with a `doubt`, unless there are no other tests. A `detour` does no
 * more than a simpler command does.
 */
export interface Flaw {
  kind: 'harm' | 'unfit' | 'doubt' | 'missing' | 'detour';
  reason: string;
}

/** One tool's judgement of one part. */
export interface Use {
  purpose: Purpose;
  tool: string;
  part: Part | undefined;
  dir: string;
  /** The files and folders that it is given. */
  scope: string[];
  /** It runs only some of the tests, or runs them in a special way. */
  isNarrow?: boolean;
}

/** A command, and all that it goes on to run. */
export interface Step {
  dir: string;
  /** Undefined where it cannot be run apart from the script that holds it. */
  command: string | undefined;
  /** The file that it is written in. */
  file: string;
  /** The script or target that it names. */
  task?: string;
  use?: Use;
  measuresCoverage?: boolean;
  runsOnlyOnce?: boolean;
  flaw?: Flaw;
  /** Its program is no tool that is known here. */
  isOpaque?: boolean;
  /** It is the shell's own way to test something, such as `grep` or `diff`. */
  compares?: boolean;
  /** The task that it names is not among the files. */
  isUnknownTask?: boolean;
  /** Its script passes even if it fails. */
  ignored?: Ignored;
  steps: Step[];
  /** The same tool, started in the ecosystem's plain way. */
  plain?: Step;
}

/** The names of tasks that make what tests need. */
export const BUILDS = /^(build|compile|generate|codegen|all)($|:(?!docs|site|web|example|storybook))/;
const GRAVITY = ['harm', 'unfit', 'doubt', 'missing', 'detour'];

export function allSteps(step: Step): Step[] {
  return [step, ...step.steps.flatMap(allSteps)];
}

export function usesOf(step: Step): Use[] {
  return allSteps(step).flatMap(({ use }) => use ?? []);
}

export function isSameTool(a: Use, b: Use): boolean {
  return a.tool === b.tool && a.purpose === b.purpose && (a.part || b.part ? a.part === b.part : a.dir === b.dir);
}

/** The gravest, of the step and all below it. */
export function flawOf(step: Step): Flaw | undefined {
  const flaws = allSteps(step).flatMap(({ flaw }) => flaw ?? []);
  return flaws.sort((a, b) => GRAVITY.indexOf(a.kind) - GRAVITY.indexOf(b.kind))[0];
}

/** The innermost part of that kind that holds the folder. */
export function partAt({ parts }: Survey, kind: KindName | undefined, dir: string): Part | undefined {
  const holders = parts.filter((part) => part.kind === kind && isIn(dir, part.dir));
  return holders.sort((a, b) => Number(isIn(b.dir, a.dir)) - Number(isIn(a.dir, b.dir)))[0];
}

/** The values of an option, given as `--name value` or `--name=value`. */
export function optionValues(args: readonly string[], ...names: string[]): string[] {
  return args.flatMap((arg, index) => {
    if (names.includes(arg)) return args[index + 1] ?? [];
    const name = names.find((each) => arg.startsWith(`${each}=`));
    return name ? arg.slice(name.length + 1) : [];
  });
}

/** The index of the first argument from `from` on that is neither an option nor the value of one in `valued`. */
export function firstOperand(args: readonly string[], valued: RegExp, from = 0): number {
  let at = from;
  while (args[at]?.startsWith('-')) at += valued.test(args[at] ?? '') ? 2 : 1;
  return Math.min(at, args.length);
}
