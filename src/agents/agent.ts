import type { z } from 'zod';
import type { Access } from '../common/access.js';
import type { Activity } from '../common/activity.js';
import type { Conversation } from '../common/conversation.js';
import type { Usage } from '../common/usage.js';
import type { AgentSettings } from '../contract/model.js';
import type { Sign } from '../machines/vigil.js';
import type { Environment, Supervisor } from '../system/process.js';

export type Role = 'leaf' | 'member' | 'planner' | 'reviewer';

/** A Troupe tool, offered for one call. A refusal is a thrown error, whose message the agent gets. */
export interface Tool<Input extends z.ZodObject = z.ZodObject> {
  name: string;
  description: string;
  input: Input;
  call(input: z.infer<Input>): Promise<string>;
}

/** Lets TypeScript infer a tool's input from its schema. */
export function tool<Input extends z.ZodObject>(definition: Tool<Input>): Tool {
  return definition;
}

/** Hands words to an agent at work, and resolves with whether its model is going to read them. */
export type Tell = (text: string) => Promise<boolean>;

/** What the caller of an agent may ask to hear of while it works. */
export interface Following {
  /** `activity` fits one line. `atLength` is the same with its line breaks, and far more room. */
  onActivity?(activity: Activity, atLength?: Activity): void;
  /** Called by an agent that takes input while it works, before it starts. Any other never calls it. */
  onListening?(tell: Tell): void;
}

/** Asks an agent to keep its conversation. One that cannot never gives an id. */
export interface Keeping {
  /** For an agent that has no place of its own for conversations. */
  dir: string;
  /** The one to go on in, with what to say there in place of the whole prompt. */
  resume?: Pick<Conversation, 'id' | 'folder' | 'spent'> & { prompt: string };
  onId(id: string): void;
}

export interface AgentCall extends Following {
  role: Role;
  prompt: string;
  cwd: string;
  /** The user's own folders for which `cwd` stands, and which their rules may name. */
  checkouts: readonly string[];
  /** The whole environment, with the `TROUPE_` variables. The agent's own settings are added to it. */
  env: Environment;
  /** A folder of this call's own, outside `cwd`, that holds the pack and the report. */
  scratch: string;
  /** In a sandbox, where Troupe finds the folder that stands in for the program's own. */
  ownFolder?: string;
  /** False where edits will be discarded, so that the agent can be told not to make them. */
  mayEdit: boolean;
  tools: readonly Tool[];
  keep?: Keeping;
  /** Passes on a prompt that the agent would show a person, and resolves with the answer. */
  askPerson(question: string): Promise<string>;
  /** Gets the running total, from an agent that reports usage as it goes. */
  onUsage(total: Usage): void;
  /** Gets each sign of life, where the agent is watched for a stall. */
  onSign?(sign: Sign): void;
  log: string;
  signal: AbortSignal;
  supervisor: Supervisor;
}

export type Ending =
  /** It stopped by itself, well or badly. Only the checks say whether the work is good, and `warning` why it may not be. */
  | { kind: 'finished'; warning?: string }
  | { kind: 'failed'; message: string }
  /** The provider's fault, which passes: a rate or usage limit, or an outage. */
  | { kind: 'limited' | 'outage'; message: string; retryAfterMs?: number }
  /**
   * The set-up's fault, which does not: a refused key or no login, a request that the provider will not take, such as
   * for a model that it lacks, or a program that cannot be started.
   */
  | { kind: 'refused' | 'rejected' | 'missing'; message: string }
  | { kind: 'aborted' };

export interface AgentOutcome {
  ending: Ending;
  /** Its last message. */
  text: string;
  usage: Usage;
}

export type Readiness = { ready: true; version?: string; warning?: string } | { ready: false; problem: string };

/** Where a program is run. */
export interface Place extends Pick<AgentCall, 'cwd' | 'env' | 'supervisor'> {
  signal?: AbortSignal;
  /** For work on what an agent left in a sandbox. */
  sandbox?: Supervisor;
}

/** What an agent needs in a sandbox. */
export interface Needs {
  access?: Access;
  /** Set for it. */
  env?: Environment;
  /** Its telemetry and the like, where that cannot be turned off. */
  needlessHosts?: readonly string[];
  /** By path, the text that it reads in the place of a file of the user's. */
  texts?: Record<string, string>;
  /** Other folders in which it writes, to no lasting effect. They have what `access` lets it read. */
  workFolders?: readonly string[];
  folder?: OwnFolder;
}

/** The folder in which a program keeps its state. It gets an empty one, with what `access` lets it read of the user's. */
export interface OwnFolder {
  path: string;
  /** By name, files that it may change, to no lasting effect. */
  copies?: Record<string, string>;
  /** The file of its login, and which entries of that are its own, if not all. */
  login?: { name: string; entries?: readonly string[] };
  /** The name of the folder for its conversations, which then holds the call's alone. */
  conversations?: string;
}

export type NeedsOf = (
  settings: AgentSettings,
  call: Pick<AgentCall, 'env' | 'checkouts' | 'keep'>,
) => Needs | Promise<Needs>;

export interface Agent {
  /** What can be known without spending a token. A problem is a sentence with its fix. */
  probe(settings: AgentSettings, env: Environment): Promise<Readiness>;
  /** What it needs in a sandbox, beside its program, its `env` and the call's folders. */
  needs?: NeedsOf;
  /** Never rejects for a fault of the agent or its provider: that is an ending. */
  call(settings: AgentSettings, call: AgentCall): Promise<AgentOutcome>;
  /** Readies a kept conversation for a person in `place`, and gives the command that opens it there, if there is one. */
  open?(settings: AgentSettings, kept: { id: string; dir: string }, place: Place): Promise<string[] | undefined>;
}
