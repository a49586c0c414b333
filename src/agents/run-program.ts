import type { z } from 'zod';
import { noUsage, type Usage } from '../common/usage.js';
import type { AgentSettings } from '../contract/model.js';
import type { Environment, ProcessResult } from '../system/process.js';
import type { AgentCall, AgentOutcome, Ending } from './agent.js';
import { commandOf, cutShort, withAdvice } from './launch.js';

/** What a program's events have told so far. */
export interface Progress {
  text: string;
  usage: Usage;
  ending?: Ending;
  /** Ends the program now, where it would go on retrying. */
  stop(ending: Ending): void;
}

export interface Program<Event> {
  args: readonly string[];
  env?: Environment;
  /** The lines of output that matter. Any other line is passed over. */
  events: z.ZodType<Event>;
  read(event: Event, progress: Progress): void;
  /** Recognises a fault that the program reports with no event. */
  explain?(result: ProcessResult): Ending | undefined;
}

/** Runs a program that takes its prompt on standard input and prints one JSON event a line. */
export async function runProgram<Event>(
  settings: AgentSettings,
  call: AgentCall,
  program: Program<Event>,
): Promise<AgentOutcome> {
  const stopper = new AbortController();
  const progress: Progress = { text: '', usage: noUsage, stop: (ending) => stopper.abort(ending) };
  const result = await call.supervisor.run({
    command: [...commandOf(settings), ...program.args],
    cwd: call.cwd,
    // Some programs trust PWD over their working directory.
    env: { ...call.env, ...program.env, PWD: call.cwd },
    input: call.prompt,
    signal: AbortSignal.any([call.signal, stopper.signal]),
    log: call.log,
    onLine(line) {
      const event = program.events.safeParse(jsonOf(line));
      if (!event.success) return;
      const before = progress.usage;
      program.read(event.data, progress);
      if (progress.usage !== before) call.onUsage(progress.usage);
    },
  });
  const ending: Ending = stopper.signal.aborted
    ? stopper.signal.reason
    : (cutShort(settings, result) ?? progress.ending ?? program.explain?.(result) ?? unexplained(settings, result));
  return { ending: withAdvice(settings, ending), text: progress.text, usage: progress.usage };
}

export function jsonOf(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

function unexplained(settings: AgentSettings, { exitCode, output }: ProcessResult): Ending {
  const how = exitCode === null ? 'was ended by a signal' : `exited with code ${exitCode}`;
  return { kind: 'failed', message: `${settings.use} ${how} before it finished.\n${output.slice(-2000)}`.trim() };
}
