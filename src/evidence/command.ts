import { statSync } from 'node:fs';
import prettyMs from 'pretty-ms';
import { capList } from '../common/caps.js';
import { stoppingAtFailure } from '../system/child.js';
import type { ProcessResult } from '../system/process.js';
import type { Evidence } from './evidence.js';
import { findRewrite } from './rewrites.js';
import type { Checkout, Subject } from './subject.js';

export type CommandEvidence = Extract<Evidence, { kind: 'command' }>;
/** How a command ended, where it ran, and the tracked files before and after it. */
export type Ran = ProcessResult &
  Pick<CommandEvidence, 'clean' | 'given' | 'logged'> & { before: string; after: string };

/** Nobody has to repair a pass, so it keeps less of its output. The log has all of it. */
const PASSED_OUTPUT_CHARS = 2000;

const MOST_GIVEN = 8;

export async function runCommand(
  command: string,
  checkout: Checkout,
  subject: Subject,
  mustFail = false,
): Promise<Ran> {
  const { supervisor, log, logName, timeoutMs, signal } = subject;
  const { dir: cwd, env, access, tree: before, isClean } = checkout;
  signal.throwIfAborted();
  const company = subject.alone ? 'alone' : subject.exclusive ? 'exclusive' : 'any';
  const sizeOfLog = (): number => (logName && statSync(log, { throwIfNoEntry: false })?.size) || 0;
  const from = sizeOfLog();
  const { result, wasCrowded } = await subject.inTurn(
    command,
    company,
    () => supervisor.run({ command: stoppingAtFailure(command), cwd, env, access, log, timeoutMs, signal }),
    mustFail,
  );
  signal.throwIfAborted();
  if (wasCrowded) subject.onCrowded?.();
  const named = Object.entries(checkout.given).map(([kind, paths]) => [kind, capList(paths, MOST_GIVEN)]);
  const given = named.length > 0 ? Object.fromEntries(named) : undefined;
  const logged = logName ? { file: logName, from, to: sizeOfLog() } : undefined;
  return { ...result, given, logged, clean: isClean || undefined, before, after: await checkout.recordTracked() };
}

/** It passed unless there is a `problem`. */
export function commandEvidence(
  command: string,
  { exitCode, durationMs, output, clean, given, sandbox, logged }: Omit<Ran, 'ended' | 'before' | 'after'>,
  tree: string,
  problem: string | undefined,
): CommandEvidence {
  const kept = problem ? output : output.slice(-PASSED_OUTPUT_CHARS);
  const isCut = logged && logged.to - logged.from > Buffer.byteLength(kept);
  const seen = {
    kind: 'command',
    command,
    exitCode,
    durationMs,
    tree,
    output: kept,
    ...(isCut && { logged }),
    ...(clean && { clean }),
    ...(given && { given }),
    ...(sandbox && { sandbox }),
  } as const;
  return problem ? { ...seen, passed: false, problem } : { ...seen, passed: true };
}

function tooLate(command: string): string {
  return `\`${command}\` ran out of time.`;
}

/** Evidence keeps how a command ended only in its `problem`. Its duration may lie on either side of the limit. */
export function ranOutOfTime({ command, problem }: CommandEvidence): boolean {
  return problem?.startsWith(tooLate(command)) ?? false;
}

/** Why the command gave no verdict of its own, if so. */
export function interruption(command: string, { ended, exitCode, durationMs }: ProcessResult): string | undefined {
  if (ended === 'timeout')
    return `${tooLate(command)} It was stopped after ${prettyMs(durationMs, { unitCount: 1 })}; a check can have its own \`timeout\`.`;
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
  return unlessRewritten(commandEvidence(command, result, subject.tree, exitProblem(command, result)), result, subject);
}

/**
 * A command that failed while another check ran may have lost a database or a port to that one, so it runs again,
 * alone; an exclusive one may have lost it to a worker. With `retryOnce` it runs again in any case. Resolves with the later verdict, marked if it is the better.
 */
export async function withSecondTry(
  subject: Subject,
  attempt: (subject: Subject) => Promise<CommandEvidence>,
  hasFailed = (item: CommandEvidence): boolean => !item.passed,
): Promise<CommandEvidence> {
  let wasCrowded = false;
  const onCrowded = (): void => {
    wasCrowded = true;
  };
  const first = await attempt({ ...subject, onCrowded });
  const { change, retryOnce } = subject;
  const isDoubted = wasCrowded && change && !change.isOnce && !ranOutOfTime(first);
  if (!hasFailed(first) || first.rewrote || !(retryOnce || isDoubted)) return first;
  const second = await attempt({
    ...subject,
    exclusive: subject.exclusive || wasCrowded,
    alone: subject.exclusive && wasCrowded,
  });
  if (hasFailed(second) || !second.passed) return second;
  return wasCrowded && !subject.exclusive ? { ...second, flaky: true, alone: true } : { ...second, flaky: true };
}

/** A check that rewrites what it judges has not passed, however it ended. Its own `report` is no such file. */
export async function unlessRewritten(
  item: CommandEvidence,
  ran: Ran,
  subject: Subject,
  report?: string,
): Promise<CommandEvidence> {
  if (interruption(item.command, ran)) return item;
  const runOn = async (commit: string): Promise<Ran> =>
    runCommand(item.command, await subject.checkout(commit), subject);
  const rewrite = await findRewrite(item.command, ran, subject, runOn, report);
  return rewrite ? { ...item, output: ran.output, passed: false, ...rewrite } : item;
}
