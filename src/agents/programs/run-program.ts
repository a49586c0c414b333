import type { Readable } from 'node:stream';
import type { z } from 'zod';
import { LONGEST } from '../../common/caps.js';
import { jsonOf } from '../../common/json.js';
import { noUsage, tokensOf, type Usage } from '../../common/usage.js';
import type { AgentSettings } from '../../contract/model.js';
import type { Environment, ProcessResult } from '../../system/process.js';
import type { AgentCall, AgentOutcome, Ending } from '../agent.js';
import { withRoomAdvice } from '../provider-fault.js';
import { commandOf, cutShort, withAdvice } from './command-line.js';

/** A program may retry once on its own, within this time. Then Troupe takes over the wait, where a person sees it. */
const RETRY_PATIENCE_MS = 30_000;
/** With no tokens counted between them. An answer that begins and breaks off would renew the patience without end. */
const MOST_RETRIES = 4;
/** The supervisor passes on the lines of standard output alone. */
const JOIN_OUTPUTS = ['/bin/sh', '-c', 'exec "$@" 2>&1', 'sh'];

/** What a program's events have told so far. */
export interface Progress {
  text: string;
  usage: Usage;
  ending?: Ending;
  /** Whether the model has answered, from a program whose count of tokens does not tell. */
  hasAnswered?: boolean;
  /** The program would meet its `ending` again and again, so it is stopped. */
  isStuck?: boolean;
}

export interface Program<Event> {
  args: readonly string[];
  env?: Environment;
  /** For a program that takes more than the plain prompt. */
  input?: Readable;
  /** The lines of output that matter. Any other line is passed over. */
  events: z.ZodType<Event>;
  read(event: Event, progress: Progress): void;
  /** Gets each line that is none of its events. */
  readLog?(line: string): void;
  /** Recognises a line of standard error in which the program says that it waits to try its provider again. */
  retrying?(line: string): Ending | undefined;
  /** Recognises a fault that the program's events do not tell in full. */
  explain?(result: ProcessResult, told: Ending | undefined): Ending | undefined;
}

/** Runs a program that takes its prompt on standard input and prints one JSON event a line. */
export async function runProgram<Event>(
  settings: AgentSettings,
  call: AgentCall,
  program: Program<Event>,
): Promise<AgentOutcome> {
  const stopper = new AbortController();
  const progress: Progress = { text: '', usage: noUsage };
  let patience: NodeJS.Timeout | undefined;
  let retries = 0;
  const result = await call.supervisor.run({
    command: [...(program.retrying ? JOIN_OUTPUTS : []), ...commandOf(settings), ...program.args],
    cwd: call.cwd,
    // Some programs trust PWD over their working directory.
    env: { ...call.env, ...program.env, PWD: call.cwd },
    input: program.input ?? call.prompt,
    signal: AbortSignal.any([call.signal, stopper.signal]),
    log: call.log,
    onLine(line) {
      const json = jsonOf(line);
      // Its log may run on while nothing happens, but any event is life.
      if (json instanceof Object) call.onSign?.({ kind: 'life' });
      const event = program.events.safeParse(json);
      if (!event.success) {
        program.readLog?.(line);
        const fault = program.retrying?.(line);
        if (fault && (patience || ++retries > MOST_RETRIES)) stopper.abort(fault);
        else if (fault) patience = setTimeout(() => stopper.abort(fault), RETRY_PATIENCE_MS);
        return;
      }
      clearTimeout(patience);
      patience = undefined;
      const before = progress.usage;
      program.read(event.data, progress);
      if (progress.usage !== before) call.onUsage(progress.usage);
      if (tokensOf(progress.usage) > tokensOf(before)) retries = 0;
      if (progress.isStuck) stopper.abort(progress.ending);
    },
  });
  clearTimeout(patience);
  const ending: Ending = stopper.signal.aborted
    ? stopper.signal.reason
    : (cutShort(settings, result) ??
      program.explain?.(result, progress.ending) ??
      progress.ending ??
      unexplained(settings, result));
  return outcomeOf(withAdvice(settings, ending), progress);
}

/** The ending of a call whose conversation is not to be had. */
export const lostConversation: Ending = { kind: 'failed', message: 'The conversation cannot be continued here.' };

export function outcomeOf(ending: Ending, { text, usage, hasAnswered }: Progress): AgentOutcome {
  return { ending: withRoomAdvice(ending, hasAnswered ?? tokensOf(usage) > 0), text, usage };
}

function unexplained(settings: AgentSettings, { exitCode, output }: ProcessResult): Ending {
  const how = exitCode === null ? 'was ended by a signal' : `exited with code ${exitCode}`;
  return {
    kind: 'failed',
    message: `${settings.use} ${how} before it finished.\n${output.slice(-LONGEST.sentence)}`.trim(),
  };
}
