import type { Call, Purpose, Survey } from '../model.js';

/** A package's script, a Makefile's target, or the like. */
export interface Task {
  name: string;
  file: string;
  dir: string;
  /** Shell scripts, each of which starts in `dir`. What it depends on comes first, as a call of the runner. */
  scripts: string[];
  /** Scripts that it may run besides. Only the harm in them counts. */
  mayRun?: string[];
  seesPackages?: boolean;
  /** It leaves a file behind for which make skips it the next time, even after it failed. */
  runsOnlyOnce?: boolean;
}

export interface Offer {
  name: string;
  file: string;
  command: string;
}

export interface Runner {
  /** Undefined if the call is not to this runner, and empty if its task cannot be found. */
  called(call: Call, survey: Survey): Task[] | undefined;
  /** The tasks that are defined in a folder. */
  offered(dir: string, survey: Survey): Offer[];
  /** It runs each task in a Python environment of its own making. */
  makesEnvironments?: boolean;
}

const NAMES: [Purpose, RegExp][] = [
  ['types', /^((test|check|lint)[:_-])?(type-?check(ing)?|types|typing|typescript|tsc|mypy)$/],
  ['lint', /^((test|check)[:_-])?(lint|style)$|^(format|fmt|prettier)[:_-]check$|^check[:_-](format|fmt)$/],
  ['test', /^(tests?|unit|unit-?tests?|tests-only|ci[:_-]test|test[:_-](ci|unit|node|run|once))$/],
];

/** The plain values that a Makefile or a justfile exports, to all tasks or to the one named, as scripts. */
export function exportsIn(text: string, name: string): string[] {
  return [...text.matchAll(/^(?:([\w-]+) *: *)?export +(\w+) *[:?]*= *["']?(\w+)/gm)].flatMap(
    ([, task = name, variable, value]) => (task === name ? `export ${variable}=${value}` : []),
  );
}

export function purposeOfName(name: string): Purpose | undefined {
  return NAMES.find(([, pattern]) => pattern.test(name))?.[0];
}
