import type { Call } from './agent-call.js';
import { prompt } from './prompts.js';

/** The same call, told that the files in its folder are the unfinished work of `agent`, if there is such a one. */
export function takingOver(agent: string | undefined, call: Call): Call {
  if (agent === undefined) return call;
  return { ...call, prompt: async (setup) => `${await call.prompt(setup)}\n${prompt('take-over', { agent })}` };
}
