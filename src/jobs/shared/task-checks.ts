import { mannerOf } from '../../contract/check-kinds.js';
import { bullets, code } from '../../contract/manifest/markup.js';
import type { Check, Task } from '../../contract/model.js';
import { summariseFailure } from '../../evidence/describe.js';
import type { Evidence } from '../../evidence/evidence.js';
import type { Change } from '../../evidence/subject.js';
import type { Failure } from '../../machines/step.js';
import type { JobWorkspace } from './job-workspace.js';

const PASSED_OUTPUT = 1000;
const ALL_PASSED_OUTPUT = 10_000;
const FAILURES_KEPT = 20;

/** A side effect's checks may be the effect itself. */
export function repeatableChecks({ sideEffect, checks }: Task): Check[] {
  return sideEffect ? [] : checks.filter(({ kind }) => kind !== 'manual');
}

export async function checkAgain(
  workspace: JobWorkspace,
  commit: string,
  task: Task,
  change?: Change,
  base?: string,
): Promise<Evidence[]> {
  const checks = repeatableChecks(task);
  const { outputs, timeoutMs } = task;
  return checks.length + outputs.length === 0
    ? []
    : workspace.check(commit, checks, { outputs, timeoutMs, change, base });
}

export function failureIn(evidence: readonly Evidence[], context: string): Failure | undefined {
  const reason = summariseFailure(evidence);
  if (reason === null) return undefined;
  return {
    reason: `${context}: ${reason}`,
    evidence: evidence.filter(({ passed }) => !passed).slice(0, FAILURES_KEPT),
  };
}

/** Evidence travels in messages, so a command that passed keeps only the end of its output. The log has all of it. */
export function brief(evidence: readonly Evidence[]): Evidence[] {
  const commands = evidence.filter(({ kind }) => kind === 'command').length;
  const kept = Math.min(PASSED_OUTPUT, Math.ceil(ALL_PASSED_OUTPUT / commands));
  return evidence.map((item) =>
    item.kind === 'command' && item.passed ? { ...item, output: item.output.slice(-kept) } : item,
  );
}

export function commandsOf(checks: readonly Check[]): string[] {
  return checks.flatMap((check) => ('command' in check ? check.command : []));
}

/** For a prompt: the commands that cannot run beside another. */
export function listExclusive(checks: readonly Check[]): string {
  return bullets([...new Set(commandsOf(checks.filter((check) => mannerOf(check).exclusive)))].map(code));
}
