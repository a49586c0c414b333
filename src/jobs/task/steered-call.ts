import type { Tell } from '../../agents/agent.js';
import { paragraphs, quoted } from '../../contract/manifest/markup.js';
import { type Steer, USER } from '../../machines/step.js';
import type { Call, Verdict } from '../shared/agent-call.js';
import { prompt } from '../shared/prompts.js';
import type { TaskStep } from './task-step.js';

/** The way in to one call of an agent, for as long as that lasts. */
export class Line {
  private readonly hangingUp = new AbortController();
  private listener: Tell | undefined;

  /** The same call, within reach of this line. */
  attach(call: Call): Call {
    return {
      ...call,
      signal: AbortSignal.any([call.signal, this.hangingUp.signal]),
      onListening: (tell) => {
        this.listener = tell;
      },
    };
  }

  /** Resolves with whether the agent is going to read it. */
  async tell(text: string): Promise<boolean> {
    return (await this.listener?.(text).catch(() => false)) ?? false;
  }

  stopAgent(): void {
    this.hangingUp.abort();
  }
}

/**
 * Makes a call of a step's agent, which gets each steer that comes meanwhile: at work if it takes input, and otherwise
 * by being stopped and called again in the same folder. `use` makes its prompt anew each time, with `step.steers`.
 */
export async function withSteers<Result extends { verdict?: Verdict; result?: unknown }>(
  step: TaskStep,
  use: (line: Line) => Promise<Result>,
): Promise<Result> {
  const { job, order } = step;
  let heard = order.steers?.length ?? 0;
  const note = async (count: number, fate: 'kept' | 'live' | 'restarted'): Promise<void> => {
    if (count <= heard) return;
    heard = count;
    await job.tell({ type: 'leaf.heard', heard, fate });
  };

  for (let isFirst = true; ; isFirst = false) {
    while (heard < step.steers.length) await note(step.steers.length, isFirst ? 'kept' : 'restarted');
    const line = new Line();
    let offered = heard;
    let noted: Promise<unknown> = Promise.resolve();
    let telling = Promise.resolve();
    let isOver = false;
    const stopListening = job.onWord(() => {
      telling = telling.then(async () => {
        const { steers } = step;
        if (isOver || offered > heard || steers.length <= offered) return;
        offered = steers.length;
        if (!(await line.tell(describeSteers(steers.slice(heard))))) return line.stopAgent();
        // If this is lost, the task only does its work once more.
        if (!isOver) noted = note(steers.length, 'live').catch(() => {});
      });
    });
    const result = await use(line).finally(() => {
      isOver = true;
      stopListening();
    });
    await noted;
    const isCutShort = job.signal.aborted || (result.verdict && result.verdict.outcome !== 'stopped');
    if (isCutShort || heard === step.steers.length) return result;
    await noteRestart(step);
  }
}

/** For an agent that is started again within its step, be it for a steer or after a stall. */
export function noteRestart({ progress, meter }: TaskStep): Promise<void> {
  return progress.save({ starts: progress.value.starts + 1, usage: meter.total });
}

/** For a call whose own prompt has no place for them. */
export function endingInSteers(step: TaskStep, call: Call): Call {
  const ending = (): string => (step.steers.length > 0 ? `\n${describeSteers(step.steers)}` : '');
  return { ...call, prompt: async (setup) => (await call.prompt(setup)) + ending() };
}

function describeSteers(steers: readonly Steer[]): string {
  return steers.length > 0 ? prompt('steer', { steers: quoteSteers(steers) }) : '';
}

export function quoteSteers(steers: readonly Steer[]): string {
  const who = ({ from, rejection }: Steer): string =>
    from !== USER ? from : `the person${rejection ? ', who sent the work back' : ''}`;
  return paragraphs(...steers.map((steer) => `From ${who(steer)}:\n\n${quoted(steer.text)}`));
}

/** The person's reason for which this step is a rework. It stands in the failure too. */
export function latestRejection({ steers, order }: TaskStep): Steer | undefined {
  return steers.findLast(({ rejection, text }) => rejection && order.failure?.reason.endsWith(text));
}

/** For a prompt that shows the failure. */
export function steersBesideFailure(step: TaskStep): string {
  const shown = latestRejection(step)?.text;
  return describeSteers(step.steers.filter(({ rejection, text }) => !rejection || text !== shown));
}
