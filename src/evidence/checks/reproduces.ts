import { clip } from '../../common/caps.js';
import { TroupeError } from '../../common/errors.js';
import type { CheckOf } from '../../contract/model.js';
import {
  type CommandEvidence,
  commandEvidence,
  expectSuccess,
  interruption,
  runCommand,
  withSecondTry,
} from '../command.js';
import type { Evidence } from '../evidence.js';
import type { Subject } from '../subject.js';
import { commitWith, testFilesOf } from '../test-files.js';

export async function run({ command }: CheckOf<'reproduces'>, subject: Subject): Promise<Evidence[]> {
  const { base } = subject;
  const after = (): Promise<CommandEvidence> => withSecondTry(subject, (each) => expectSuccess(command, each));
  if (base === undefined) return [await after()];
  // A failure that another check caused reproduces nothing.
  const before = await withSecondTry(
    subject,
    (each) => expectFailure(command, base, each),
    ({ passed }) => passed,
  );
  return [{ ...before, on: 'base' }, await after()];
}

async function expectFailure(command: string, base: string, subject: Subject): Promise<CommandEvidence> {
  const { repository, commit } = subject;
  const tests = testFilesOf(await repository.changes(base, commit), command);
  const { commit: withTests, tree } = await commitWith(repository, base, commit, tests);
  const failed = 'Nothing was reproduced: on the base with the new tests,';
  try {
    const result = await runCommand(command, await subject.checkout(withTests), subject, true);
    const cause =
      interruption(command, result) ?? (result.exitCode === 0 ? `\`${command}\` already passes.` : undefined);
    return commandEvidence(command, result, tree, cause && `${failed} ${cause}`);
  } catch (error) {
    if (!(error instanceof TroupeError) || subject.signal.aborted) throw error;
    const notRun = { exitCode: null, durationMs: 0, output: clip(error.message, 8000) };
    return commandEvidence(command, notRun, tree, `${failed} the worktree could not be prepared.`);
  }
}
