// A contract after reading: aliases resolved, defaults filled in, paths normalised. A run stores this form.

import { z } from 'zod';
import { accessSchema } from '../common/access.js';
import { agentKinds } from './agent-kinds.js';
import { storedChecks } from './check-kinds.js';
import { delegationSchema, resultLeafSchema } from './result-leaf.js';

const strings = z.array(z.string());

export const checkSchema = z.discriminatedUnion('kind', storedChecks);
export type Check = z.infer<typeof checkSchema>;
export type CheckOf<Kind extends Check['kind']> = Extract<Check, { kind: Kind }>;

export const inputSchema = z.object({
  file: z.string(),
  section: z.string().optional(),
  description: z.string().optional(),
});

export const outputSchema = z.object({
  file: z.string(),
  type: z.string().optional(),
  exports: z.array(z.object({ name: z.string(), signature: z.string().optional() })),
});
export type Output = z.infer<typeof outputSchema>;

export const workerSchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('command'), command: z.string() }),
  z.object({ type: z.literal('function') }),
  z.object({ type: z.literal('agent') }),
]);
export type Worker = z.infer<typeof workerSchema>;

export const DEFAULT_TIMEOUT_MS = 30 * 60_000;

export const taskSchema = z.object({
  id: z.string(),
  description: z.string(),
  dependsOn: strings,
  /** As written: `groupsOf` gives the whole group. */
  landsWith: strings.optional(),
  inputs: z.array(inputSchema),
  outputs: z.array(outputSchema),
  /** As listed. That every output exists is checked besides. */
  checks: z.array(checkSchema),
  kind: z.enum(['pack', 'mission']),
  worker: workerSchema,
  /** Only where the task names one. */
  agent: z.string().optional(),
  /** A member's name, or `leader`. */
  owner: z.string(),
  allowedPaths: strings,
  forbiddenPaths: strings,
  acceptanceCriteria: strings,
  testRequirements: strings,
  risk: z.enum(['low', 'medium', 'high', 'critical']),
  timeoutMs: z.number(),
  retries: z.number(),
  onFailure: z.enum(['continue', 'abort']),
  standalone: z.boolean(),
  allowEmpty: z.boolean(),
  /** Never repeated unasked, and its checks run once. */
  sideEffect: z.boolean(),
  /** Set on a result leaf. */
  errand: resultLeafSchema.optional(),
  delegation: delegationSchema.optional(),
  /** Set on a task that Troupe added for remarks on the run's work. `remarks` names their blob. */
  feedback: z.object({ round: z.string(), remarks: z.string() }).optional(),
});
export type Task = z.infer<typeof taskSchema>;

export const memberSchema = z.object({
  name: z.string(),
  domain: z.string().optional(),
  paths: strings,
  agent: z.string().optional(),
  /** It is an A2A agent. Its address and `token_env` are read from `troupe.yaml` at each use. */
  isRemote: z.boolean().optional(),
});
export type MemberSettings = z.infer<typeof memberSchema>;

export const agentSettingsSchema = z.object({
  use: z.enum(agentKinds),
  model: z.string().optional(),
  /** The program and its first arguments. For a named program it replaces the one on the PATH. */
  command: strings.optional(),
  args: strings,
  env: z.record(z.string(), z.string()),
  baseUrl: z.string().optional(),
  apiKeyEnv: z.string().optional(),
  /** The agents that take over while it is paused. `chainOf` adds their own. */
  fallback: strings.optional(),
  /** `stall_timeout`. Unset means the default of its kind. */
  stallTimeoutMs: z.union([z.number(), z.literal(false)]).optional(),
  channel: z.enum(['cheap', 'multimodal']).optional(),
  /** What it is a specialist in. */
  description: z.string().optional(),
});
export type AgentSettings = z.infer<typeof agentSettingsSchema>;

export const workspaceSettingsSchema = z.object({
  copy: strings,
  setup: z.string().optional(),
  build: z.string().optional(),
});
export type WorkspaceSettings = z.infer<typeof workspaceSettingsSchema>;

export const budgetSchema = z.object({ tokens: z.number().optional(), usd: z.number().optional() });
export type Budget = z.infer<typeof budgetSchema>;

export const settingsSchema = z.object({
  members: z.array(memberSchema),
  agents: z.record(z.string(), agentSettingsSchema),
  defaultAgent: z.string().optional(),
  /** The project's checks: the `verification` key. */
  checks: z.array(checkSchema),
  /** Unset means lockfiles and the dependency lists of `package.json`. */
  sharedPaths: strings.optional(),
  /** With `troupe.yaml` and the contract's own file. */
  protectedPaths: strings,
  /** Unset means that what agents wrote is reviewed. */
  review: z.union([z.boolean(), z.string()]).optional(),
  /** Unset means no, but for a goal, which sets it. */
  startEarly: z.boolean().optional(),
  workspace: workspaceSettingsSchema,
  /** What it allows beyond the usual. Unset means no sandbox. */
  sandbox: accessSchema.optional(),
  concurrency: z.number(),
  /** `team_concurrency` and `budget.per_day` as they were read. What holds is what the team has stored since. */
  teamConcurrency: z.number().optional(),
  perDay: budgetSchema.optional(),
  budget: budgetSchema,
  /** `budget.reserve`: the tokens set aside before each launch. */
  reserveTokens: z.number(),
  /** Only a contract's own. That of `troupe.yaml` is read at each use, and never stored. */
  notify: z.union([z.string(), z.literal(false)]).optional(),
  maxTasks: z.number().optional(),
  /** `mission_timeout`: when the leader records what is still missing. */
  missionTimeoutMs: z.number(),
  /** `thread_cap`: replies between agents before a thread goes to the leader. */
  threadCap: z.number(),
});
export type Settings = z.infer<typeof settingsSchema>;

export const contractSchema = z.object({ project: z.string(), tasks: z.array(taskSchema), settings: settingsSchema });
export type Contract = z.infer<typeof contractSchema>;

/** The paths that a task may change: `files` exactly, and what the `allowed` globs match, less the `forbidden`. */
export const boundarySchema = z.object({ files: strings, allowed: strings, forbidden: strings });
export type Boundary = z.infer<typeof boundarySchema>;

export function agentTask(task: Pick<Task, 'id' | 'description' | 'owner' | 'timeoutMs'> & Partial<Task>): Task {
  return {
    dependsOn: [],
    inputs: [],
    outputs: [],
    checks: [],
    allowedPaths: [],
    forbiddenPaths: [],
    acceptanceCriteria: [],
    testRequirements: [],
    standalone: true,
    allowEmpty: true,
    sideEffect: false,
    kind: 'pack',
    worker: { type: 'agent' },
    risk: 'low',
    retries: 1,
    onFailure: 'continue',
    ...task,
  };
}

/** What a person is asked to confirm before the task lands. */
export function manualChecksOf({ checks }: Pick<Task, 'checks'>): string[] {
  return checks.flatMap((check) => (check.kind === 'manual' ? check.text : []));
}
