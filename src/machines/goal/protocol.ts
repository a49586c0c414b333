// What a goal's machine, its jobs and its watchers say to each other.
import { z } from 'zod';
import { usageSchema } from '../../common/usage.js';
import { budgetSchema } from '../../contract/model.js';
import { heldSchema, resumedSchema } from '../limits/protocol.js';
import { attachmentSchema } from '../plan.js';
import { answerSchema, jobFailedSchema, message } from '../step.js';

export const MOST_TRIES = 3;
export const MOST_QUESTIONS = 3;

const strings = z.array(z.string());

export const taskChangeSchema = z.object({
  task: z.string(),
  /** `verify` runs its checks again and repairs only if they fail. `ask` is a side effect, which waits for a person. */
  action: z.enum(['add', 'redo', 'verify', 'continue', 'ask', 'remove']),
  details: strings,
});
export type TaskChange = z.infer<typeof taskChangeSchema>;

/** All that a person needs in order to approve a plan. For an amendment, the tasks are those with work to do. */
export const proposalSchema = z.object({
  /** The stored plan that holds the contract, out of reach of any edit. */
  draft: z.string(),
  /** A person wrote the contract, so no planner can be asked to change it. */
  byPerson: z.boolean().optional(),
  level: z.enum(['L1', 'L2', 'L3']).optional(),
  reason: z.string().optional(),
  intent: z
    .object({
      kind: z.string().optional(),
      scope: z.string().optional(),
      risk: z.string().optional(),
      ambiguities: strings,
    })
    .optional(),
  tasks: z.array(
    z.object({
      id: z.string(),
      owner: z.string(),
      kind: z.string(),
      description: z.string(),
      dependsOn: strings,
      paths: strings,
      criteria: strings.optional(),
      /** What a person will be asked to confirm. */
      manual: strings.optional(),
      /** What it declares that its outputs export. */
      signatures: z
        .array(z.object({ file: z.string(), name: z.string(), signature: z.string().optional() }))
        .optional(),
      /** Its paths that are another member's, which approval lends to it. */
      borrows: z.array(z.object({ from: z.string(), paths: strings })).optional(),
      landsWith: strings.optional(),
    }),
  ),
  batches: z.array(strings),
  criticalPath: strings,
  conflicts: strings,
  risks: strings,
  commands: z.array(z.object({ command: z.string(), purpose: z.string() })),
  warnings: strings,
  changes: z.object({ tasks: z.array(taskChangeSchema), settings: strings, kept: z.number() }).optional(),
  /** The change that the planner has made itself. A long `diff` is cut, and `ref` names all of it. */
  edits: z.object({ task: z.string(), files: strings, diff: z.string(), ref: z.string() }).optional(),
  /** The names of the person's files. */
  attached: strings.optional(),
});
export type Proposal = z.infer<typeof proposalSchema>;

export const goalStates = ['planning', 'waiting', 'launching', 'answered', 'failed', 'cancelled'] as const;
export type GoalState = (typeof goalStates)[number];

const faultSchema = z.object({ problem: z.string(), last: z.string() });

/** One call of the planner. */
export const draftOrderSchema = z.object({
  plan: z.string(),
  call: z.number(),
  /** Counts the calls since a person last spoke. */
  try: z.number(),
  answers: z.array(answerSchema),
  /** What a person wants changed, oldest first, and the draft that they last saw. */
  requests: strings,
  draft: z.string().optional(),
  /** What they have attached since the goal was given. */
  attachments: z.array(attachmentSchema).optional(),
  /** The commit of the planner's own change so far. */
  edits: z.string().optional(),
  fault: faultSchema.optional(),
  /** The fallback that plans in place of the default agent. */
  standIn: z.string().optional(),
  /** The other agent whose unfinished work `edits` is. */
  takesOver: z.string().optional(),
});
export type DraftOrder = z.infer<typeof draftOrderSchema>;

export const draftReportSchema = z.object({
  outcome: z.enum(['proposed', 'answered', 'asks', 'faulty', 'paused', 'stopped', 'hopeless']),
  /** The answer, the question or the cause. */
  reason: z.string().optional(),
  proposal: proposalSchema.optional(),
  fault: faultSchema.optional(),
  edits: z.string().optional(),
  provider: z.string().optional(),
  /** What is `hopeless` is the request, by the planner's own word. */
  declined: z.boolean().optional(),
  usage: usageSchema,
});
export type DraftReport = z.infer<typeof draftReportSchema>;

export const startOrderSchema = z.object({
  plan: z.string(),
  draft: z.string(),
  /** What a person has set since the goal was given. */
  budget: budgetSchema,
  concurrency: z.number().optional(),
});
export type StartOrder = z.infer<typeof startOrderSchema>;

/** `yes` approves whatever plan comes of it. */
const yes = z.boolean().optional();
const waitId = z.string().optional();

export const goalMailSchema = z.discriminatedUnion('type', [
  /** With a proposal, a person wrote the contract and no planner is needed. */
  message('goal.start', { yes, proposal: proposalSchema.optional() }),
  message('goal.resume', { yes, budget: budgetSchema.optional(), concurrency: z.number().optional() }),
  message('goal.approve', { waitId }),
  message('goal.answer', { yes, text: z.string(), waitId, attachments: z.array(attachmentSchema).optional() }),
  message('goal.reject', { reason: z.string(), waitId }),
  message('goal.cancel', { reason: z.string() }),
  message('draft.spending', { job: z.string(), usage: usageSchema }),
  message('draft.done', { job: z.string(), ...draftReportSchema.shape }),
  message('launch.done', { job: z.string() }),
  heldSchema,
  resumedSchema,
  jobFailedSchema,
]);
export type GoalMail = z.infer<typeof goalMailSchema>;
