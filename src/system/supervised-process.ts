import type { Readable, Writable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../common/errors.js';
import { timeLimit } from '../common/timer.js';
import { atExit } from './at-exit.js';
import type { Child } from './child.js';
import { Family } from './family.js';
import type { Ledger } from './ledger.js';
import { lineSplitter } from './lines.js';
import { OutputLog } from './output-log.js';
import type { Enclosure, ProcessResult, ProcessSpec } from './process.js';
import { redactor, secretsFor, secretsOf, streamRedactor } from './redact.js';

/** How long the pipes may stay open once the family is gone, as when one was handed to a stranger. */
const DRAIN_MS = 1000;
const ABORTED: ProcessResult = { ended: 'aborted', exitCode: null, durationMs: 0, output: '' };

/** Where a conversation's input comes from, and where its output goes. */
export interface Pipes {
  input: Readable;
  output: Writable;
}

/** Runs one process until it and all its descendants are gone. Rejects only with what `onLine` threw. */
export async function supervise(
  spec: ProcessSpec,
  ledger: Ledger,
  stop: AbortController,
  pipes?: Pipes,
): Promise<ProcessResult> {
  const { startChild } = await import('./child.js');
  if (stop.signal.aborted) return ABORTED;
  let enclosure: Enclosure | undefined;
  try {
    enclosure = spec.enclose?.();
  } catch (error) {
    return unstartable(spec, `The sandbox cannot be made: ${messageOf(error)}`);
  }
  const start = (marker: string): Child | Promise<string> => startChild(spec, marker, enclosure);
  const ran = inFamily(start, spec, ledger, (child, family) => attend(child, family, spec, stop, pipes, enclosure));
  if (!enclosure) return ran;
  const result = await enclosure.close(await ran.catch(() => ABORTED));
  return ran.then(() => result);
}

async function inFamily(
  start: (marker: string) => Child | Promise<string>,
  spec: ProcessSpec,
  ledger: Ledger,
  attendTo: (child: Child, family: Family) => Promise<ProcessResult>,
): Promise<ProcessResult> {
  let marker: string;
  try {
    marker = ledger.open();
  } catch (error) {
    return unstartable(spec, `Cannot record the process before it starts: ${messageOf(error)}`);
  }
  const family = new Family(marker);
  const release = atExit(() => family.killNow());
  try {
    const child = start(marker);
    if (child instanceof Promise) return unstartable(spec, await child);
    const root = family.adopt(child.pid);
    if (root) ledger.recordRoot(marker, root);
    return await attendTo(child, family);
  } finally {
    release();
    ledger.close(marker);
  }
}

async function attend(
  child: Child,
  family: Family,
  spec: ProcessSpec,
  stop: AbortController,
  pipes: Pipes | undefined,
  enclosure: Enclosure | undefined,
): Promise<ProcessResult> {
  const startedAt = performance.now();
  const log = new OutputLog(spec.log);
  const secrets = [...secretsOf(process.env), ...secretsFor(spec.env)];
  const logged = pipes ? [child.stderr] : [child.stdout, child.stderr];
  const drained = Promise.all(logged.map((stream) => copyToLog(stream, log, secrets)));
  if (spec.onOutput) for (const stream of logged) stream.on('data', spec.onOutput);
  const listenerErrors = spec.onLine ? readLines(child.stdout, spec.onLine, stop) : [];
  feed(child, spec.input, pipes);
  for (const stream of enclosure ? [child.stdout, child.stderr] : [])
    stream.on('data', (chunk) => enclosure?.onOutput(String(chunk)));

  const ended = await firstEnd(child, spec.timeoutMs, stop.signal);
  const durationMs = Math.round(performance.now() - startedAt);
  // A sandbox that is asked to end kills all in it at once, with no time to save anything.
  await family.end(enclosure && child.pid);
  // The immediate lets a busy event loop first read what already lies in the pipes.
  const giveUp = setTimeout(() => setImmediate(() => logged.map((stream) => stream.destroy())), DRAIN_MS);
  await drained;
  clearTimeout(giveUp);
  const output = log.close();
  if (listenerErrors.length > 0) throw listenerErrors[0];
  return { ended, exitCode: await exitCodeOf(child), durationMs, output };
}

function firstEnd(child: Child, timeoutMs: number | undefined, stop: AbortSignal): Promise<ProcessResult['ended']> {
  let callOff: (() => void) | undefined;
  return new Promise<ProcessResult['ended']>((resolve) => {
    if (timeoutMs !== undefined) callOff = timeLimit(timeoutMs, () => resolve('timeout'));
    stop.addEventListener('abort', () => resolve('aborted'));
    child.exited.then(() => resolve('exited'));
  }).finally(() => callOff?.());
}

/** A child that cannot be killed, such as one that became another user, must not hold up the result. */
function exitCodeOf(child: Child): Promise<number | null> {
  return Promise.race([child.exited, sleep(DRAIN_MS, null, { ref: false })]);
}

function feed({ stdin, stdout }: Child, input: ProcessSpec['input'], pipes: Pipes | undefined): void {
  // A child is free not to read its input. What is written to it afterwards is thrown away.
  stdin.on('error', () => {});
  if (pipes) {
    pipes.input.pipe(stdin).once('unpipe', () => setImmediate(() => pipes.input.resume()));
    stdout.pipe(pipes.output, { end: false });
    stdout.once('close', () => pipes.output.end());
  } else if (typeof input === 'object') {
    input.pipe(stdin);
  } else {
    stdin.end(input);
  }
}

function copyToLog(stream: Readable, log: OutputLog, secrets: readonly string[]): Promise<void> {
  const hide = streamRedactor(secrets);
  stream.setEncoding('utf8').on('data', (chunk: string) => log.write(hide.write(chunk)));
  return new Promise((resolve) => stream.once('close', () => resolve(log.write(hide.end()))));
}

/** Returns a list that collects what `onLine` throws. The first throw stops the process. */
function readLines(stdout: Readable, onLine: (line: string) => void, stop: AbortController): unknown[] {
  const errors: unknown[] = [];
  const lines = lineSplitter((line) => {
    try {
      if (errors.length === 0) onLine(line);
    } catch (error) {
      errors.push(error);
      stop.abort();
    }
  });
  stdout.on('data', lines.write).once('close', lines.end);
  return errors;
}

function unstartable(spec: ProcessSpec, cause: string): ProcessResult {
  const log = new OutputLog(spec.log);
  log.write(redactor(spec.env)(cause));
  return { ended: 'unstartable', exitCode: null, durationMs: 0, output: log.close() };
}
