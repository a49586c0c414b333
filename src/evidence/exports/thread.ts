import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { messageOf } from '../../common/errors.js';
import { packagePath } from '../../common/package-path.js';
import { timeLimit } from '../../common/timer.js';
import type { ExportAnswer, ExportQuestion } from './question.js';

let warm: Worker | undefined;
let queue: Promise<unknown> = Promise.resolve();

/** Asks the worker thread, one question at a time. Rejects only when `signal` aborts. */
export function askThread(question: ExportQuestion, timeoutMs: number, signal: AbortSignal): Promise<ExportAnswer> {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const abort = (): void => reject(signal.reason);
    signal.addEventListener('abort', abort);
    queue = queue
      .then(() => ask(question, timeoutMs, signal))
      .then(resolve, reject)
      .finally(() => signal.removeEventListener('abort', abort));
  });
}

async function ask(question: ExportQuestion, timeoutMs: number, signal: AbortSignal): Promise<ExportAnswer> {
  signal.throwIfAborted();
  // The host's own flags, such as --input-type, may not be valid for a thread.
  warm ??= new Worker(packagePath('dist/signature-worker.js'), { execArgv: [] });
  const worker = warm;
  const stop = new AbortController();
  const end = (): void => stop.abort();
  const callOff = timeLimit(timeoutMs, end);
  signal.addEventListener('abort', end);
  try {
    worker.postMessage(question);
    const [answer] = await once(worker, 'message', { signal: stop.signal });
    return answer;
  } catch (error) {
    warm = undefined;
    await worker.on('error', () => {}).terminate();
    const cause = stop.signal.aborted ? 'it ran out of time' : messageOf(error);
    return { line: null, problem: `${question.name} in ${question.file} could not be checked: ${cause}.` };
  } finally {
    callOff();
    signal.removeEventListener('abort', end);
    worker.unref();
  }
}
