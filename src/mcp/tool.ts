import type { z } from 'zod';
import type { Session } from '../session/session.js';
import type { Team } from '../team/team.js';

/** What a tool may use. The team is opened only by a tool that asks for it. */
export interface Call {
  /** The top of the checkout. */
  root: string;
  /** Reads the team, and wakes nobody. */
  session(): Promise<Session>;
  team(): Promise<Team>;
  /** Aborts when the client cancels the call. */
  signal: AbortSignal;
  /** Tells a client that asked for it how the call is getting on. */
  progress(message: string): void;
}

export interface Tool<Input extends z.ZodObject = z.ZodObject> {
  description: string;
  input: Input;
  readOnly?: boolean;
  run(input: z.output<Input>, call: Call): Promise<object>;
}

export function tool<Input extends z.ZodObject>(definition: Tool<Input>): Tool {
  return definition;
}
