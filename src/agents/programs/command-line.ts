import { isProgramName, programs } from '../../contract/agent-kinds.js';
import type { AgentSettings } from '../../contract/model.js';
import type { ProcessResult } from '../../system/process.js';
import type { Ending } from '../agent.js';

/** The program and its first arguments. Empty where the settings should name one and do not. */
export function commandOf(settings: AgentSettings): string[] {
  return settings.command ?? (isProgramName(settings.use) ? [settings.use] : []);
}

/** The sentence that says how to get the agent's program. */
export function installAdvice({ use, command }: AgentSettings): string {
  return isProgramName(use) && !command
    ? `Install it with \`npm install -g ${programs[use].package}\`.`
    : "Install it, or correct the agent's `command`.";
}

/** The ending of a process that never started or was stopped. */
export function cutShort(settings: AgentSettings, { ended, exitCode, output }: ProcessResult): Ending | undefined {
  if (ended === 'aborted') return { kind: 'aborted' };
  // A shell exits with these for a program that it cannot find or run.
  const shellFailed = settings.use !== 'command' && (exitCode === 126 || exitCode === 127);
  if (ended !== 'unstartable' && !shellFailed) return undefined;
  const message = `The agent's program ${JSON.stringify(commandOf(settings)[0])} cannot be started (${output.trim()}).`;
  return { kind: 'missing', message: `${message} ${installAdvice(settings)}` };
}

/** Adds to a refusal how to log in. */
export function withAdvice({ use }: AgentSettings, ending: Ending): Ending {
  if (ending.kind !== 'refused' || !isProgramName(use)) return ending;
  return { ...ending, message: `${ending.message}\n${programs[use].login}` };
}

export function modelArgs({ model }: AgentSettings): string[] {
  return model ? ['--model', model] : [];
}
