// Asks whether a change's checks could have failed, by running them on mixtures of the change and its base.

import { clip, LONGEST, nameSome } from '../common/caps.js';
import type { CheckOf } from '../contract/model.js';
import type { PathChange, Repository } from '../workspace/workspace.js';
import type { Caution } from './caution.js';
import type { CommandEvidence } from './command.js';
import { commitWith, isSurelyTest, pathsNamedBy } from './test-files.js';

/** A command that judges the change. */
export interface Judge {
  check: CheckOf<'test_passes'>;
  /** Undefined where the worktree could not be prepared, or the time ran out. */
  run(commit: string): Promise<CommandEvidence | undefined>;
}

export interface Trial {
  repository: Repository;
  base: string;
  commit: string;
  /** The task's commands, which have passed on the commit. */
  own: readonly Judge[];
  /** The project's other commands, which have not yet run on it. */
  project: readonly Judge[];
  /** A `reproduces` check has seen a command fail on the base, or the base holds the task's work already. */
  skipsBase: boolean;
}

/** With the end of the output of the command that failed, for the reviewer. */
export type FoundCaution = Caution & { output?: string };

export async function findCautions(trial: Trial): Promise<FoundCaution[]> {
  const { repository, base, commit, own, project } = trial;
  const named = pathsNamedBy([...own, ...project].map(({ check }) => check.command).join('\n'));
  const tests = (await repository.changes(base, commit)).filter(({ path }) => isSurelyTest(path, named));
  return [await passesWithoutChange(trial, tests), await oldTestsFail(trial, tests)].flatMap((found) => found ?? []);
}

async function passesWithoutChange(trial: Trial, tests: readonly PathChange[]): Promise<FoundCaution | undefined> {
  const { repository, base, commit, own, skipsBase } = trial;
  if (own.length === 0 || skipsBase) return undefined;
  const added = pathsOf(tests.filter(({ newMode }) => newMode !== null));
  const withTests = await commitWith(repository, base, commit, added);
  const isWholeChange = withTests.tree === (await repository.treeOf(commit));
  for (const { run } of isWholeChange ? [] : own) if (!(await run(withTests.commit))?.passed) return undefined;

  const commands = `${nameSome(
    own.map(({ check }) => `\`${check.command}\``),
    3,
  )} ${own.length > 1 ? 'pass' : 'passes'}`;
  const where = added.length > 0 ? `with only the change's tests added (${nameSome(added, 3)})` : 'too';
  const so = isWholeChange ? 'the change holds nothing else' : 'no check shows that the change was needed';
  return caution('passes-without-change', `${commands} on the base ${where}: ${so}.`);
}

async function oldTestsFail(trial: Trial, tests: readonly PathChange[]): Promise<FoundCaution | undefined> {
  const { repository, base, commit, own, project } = trial;
  const old = pathsOf(tests.filter(({ oldMode }) => oldMode !== null));
  const added = pathsOf(tests.filter(({ oldMode }) => oldMode === null));
  if (old.length === 0) return undefined;
  const names = ({ check }: Judge, path: string): boolean => pathsNamedBy(check.command).has(path);
  const isForNewTests = (judge: Judge): boolean =>
    added.some((path) => names(judge, path)) && !old.some((path) => names(judge, path));
  // Only a command that names a test is known to run it.
  const areCovered = old.every((path) => own.some((judge) => names(judge, path)));
  const judges = [...own, ...(areCovered ? [] : project)].filter((judge) => !isForNewTests(judge));
  if (judges.length === 0) return undefined;

  const withOld = await commitWith(repository, commit, base, old);
  for (const judge of judges) {
    const seen = await judge.run(withOld.commit);
    if (!seen || !hasFailed(judge, seen)) continue;
    // A new test may fail merely because it needs what the change added to an old helper or fixture.
    if (added.length > 0) {
      const alone = await judge.run((await commitWith(repository, commit, base, [...old, ...added])).commit);
      if (!alone || !hasFailed(judge, alone)) continue;
    }
    // What fails with the new tests as well is the merge's to refuse.
    if (project.includes(judge) && !(await judge.run(commit))?.passed) continue;
    const message = `The change edits or deletes ${nameSome(old, 3)}. With the old tests on the new code, ${seen.problem}`;
    return { ...caution('old-tests-fail', message), output: seen.output.slice(-LONGEST.reason) };
  }
  return undefined;
}

/** By its own verdict: not by a signal or a program that is missing. A report counts whatever the exit code. */
function hasFailed({ check }: Judge, { passed, exitCode, output }: CommandEvidence): boolean {
  if (passed || exitCode === null || exitCode === 126 || exitCode === 127) return false;
  // So pytest ends when the command picks a new test, which the old file lacks.
  if (/\bpytest\b/.test(check.command) && (exitCode === 5 || /^ERROR: not found: /m.test(output))) return false;
  return exitCode !== 0 || check.junit !== undefined;
}

function caution(kind: Caution['kind'], message: string): Caution {
  return { kind, message: clip(message, LONGEST.sentence) };
}

function pathsOf(changes: readonly PathChange[]): string[] {
  return changes.map(({ path }) => path);
}
