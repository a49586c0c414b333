import { clip, LONGEST } from '../../common/caps.js';
import { messageOf, TroupeError } from '../../common/errors.js';
import { timeLimit } from '../../common/timer.js';
import type { Stop } from '../../machines/leaf.js';
import { taskState } from '../../store/machine-state.js';
import { timedOut } from '../shared/agent-call.js';
import { insideTask, type TaskContext } from '../shared/task-function.js';
import type { TaskStep } from './task-step.js';

const LARGEST_RESULT_BYTES = 128 * 1024;

export async function runFunction(step: TaskStep, cwd: string | undefined): Promise<Stop> {
  const { plan, task, order, job } = step;
  const run = step.runtime.functions.get(plan.run)?.get(task.id);
  if (!run) throw new TroupeError('no-function', `The function for the task ${task.id} was not given to this process.`);
  const timeout = new AbortController();
  const signal = AbortSignal.any([job.signal, timeout.signal]);
  const callOff = timeLimit(task.timeoutMs, () => timeout.abort());
  let stop: (event: unknown) => void = () => {};
  // A function cannot be ended, only left behind.
  const stopped = new Promise((resolve) => {
    stop = resolve;
  });
  signal.addEventListener('abort', stop);
  const context: TaskContext = {
    run: plan.run,
    task: task.id,
    owner: task.owner,
    attempt: order.attempt,
    key: step.id,
    pack: step.pack,
    lastFailure: order.failure,
    cwd,
    signal,
    resultOf: (id) => resultOf(step, id),
  };
  try {
    signal.throwIfAborted();
    const value = await Promise.race([insideTask.run(task.id, async () => run(context)), stopped]);
    signal.throwIfAborted();
    return { evidence: [{ kind: 'result', value: asJson(value), tree: null, passed: true }] };
  } catch (error) {
    if (signal.aborted)
      return { evidence: [], verdict: job.signal.aborted ? { outcome: 'stopped' } : timedOut(task.timeoutMs) };
    const problem = `Its function failed: ${clip(messageOf(error), LONGEST.reason)}`;
    return {
      evidence: [{ kind: 'result', value: null, tree: null, passed: false, problem }],
      verdict: { outcome: 'failed', reason: problem },
    };
  } finally {
    callOff();
    signal.removeEventListener('abort', stop);
  }
}

function asJson(value: unknown): unknown {
  const text = JSON.stringify(value) ?? 'null';
  if (Buffer.byteLength(text) <= LARGEST_RESULT_BYTES) return JSON.parse(text);
  throw new Error(
    `its result is over the limit of ${LARGEST_RESULT_BYTES / 1024} KB. Write it to a file, and return the path.`,
  );
}

async function resultOf({ plan, task, runtime }: TaskStep, id: string): Promise<unknown> {
  const index = task.dependsOn.includes(id) ? plan.indexOf(id) : undefined;
  if (index === undefined)
    throw new TroupeError('not-a-dependency', `The task ${task.id} does not depend on ${JSON.stringify(id)}.`);
  return (await taskState(runtime, plan, index))?.evidence.find((item) => item.kind === 'result')?.value;
}
