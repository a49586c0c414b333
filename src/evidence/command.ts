import type { ProcessResult } from '../system/process.js';
import type { Evidence } from './evidence.js';
import type { Subject } from './subject.js';

export type CommandEvidence = Extract<Evidence, { kind: 'command' }>;
type Checkout = Awaited<ReturnType<Subject['checkout']>>;

/** Nobody has to repair a pass, so it keeps less of its output. The log has all of it. */
const PASSED_OUTPUT_CHARS = 2000;

export async function runCommand(command: string, { dir, env }: Checkout, subject: Subject): Promise<ProcessResult> {
  const { supervisor, log, timeoutMs, signal } = subject;
  signal.throwIfAborted();
  const result = await supervisor.run({ command, cwd: dir, env, log, timeoutMs, signal });
  signal.throwIfAborted();
  return result;
}

/** It passed unless there is a `problem`. */
export function commandEvidence(
  command: string,
  { exitCode, durationMs, output }: Omit<ProcessResult, 'ended'>,
  tree: string,
  problem: string | undefined,
): CommandEvidence {
  const seen = { kind: 'command', command, exitCode, durationMs, tree } as const;
  return problem
    ? { ...seen, output, passed: false, problem }
    : { ...seen, output: output.slice(-PASSED_OUTPUT_CHARS), passed: true };
}

/** Why the command gave no verdict of its own, if so. */
export function interruption(command: string, { ended, exitCode }: ProcessResult): string | undefined {
  if (ended === 'timeout') return `\`${command}\` ran out of time.`;
  if (ended === 'unstartable') return `\`${command}\` could not be started.`;
  if (ended === 'aborted' || exitCode === null) return `\`${command}\` was ended by a signal.`;
  if (exitCode === 127) return `\`${command}\` exited with 127: a command was not found.`;
  if (exitCode === 126) return `\`${command}\` exited with 126: a command could not be executed.`;
  return undefined;
}

function exitProblem(command: string, result: ProcessResult): string | undefined {
  return (
    interruption(command, result) ??
    (result.exitCode === 0 ? undefined : `\`${command}\` exited with ${result.exitCode}.`)
  );
}

export async function expectSuccess(command: string, subject: Subject): Promise<CommandEvidence> {
  const result = await runCommand(command, await subject.checkout(subject.commit), subject);
  return commandEvidence(command, result, subject.tree, exitProblem(command, result));
}
