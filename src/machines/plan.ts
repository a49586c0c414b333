import { z } from 'zod';
import type { Identity } from '../actors/identity.js';
import { addressOf, memberAddress } from '../bus/subjects.js';
import { usageSchema } from '../common/usage.js';
import { groupsOf, withGroupDependencies } from '../contract/graph/groups.js';
import { contractSchema, type Settings, settingsSchema, type Task } from '../contract/model.js';
import { mapWishesSchema } from './map/mode.js';
import { modeSchema } from './mode.js';
import { answerSchema, holderSchema, standardsSchema, steerSchema, taskAnswerSchema, workSchema } from './step.js';

/** What a task that an amendment does not carry over whole keeps from the plan before. */
export const legacySchema = z.object({
  /** `verify`: it was accepted, and is repaired only if its checks now fail. `ask`: a side effect that may have happened. */
  first: z.enum(['verify', 'ask']).optional(),
  commit: z.string().nullable(),
  work: workSchema.optional(),
  paths: z.array(z.string()),
  answers: z.array(taskAnswerSchema),
  steers: z.array(steerSchema).optional(),
  holder: holderSchema.optional(),
});
export type Legacy = z.infer<typeof legacySchema>;

/** The settings on which it depends whether a base is red. */
const projectSchema = settingsSchema.pick({ checks: true, workspace: true });
export type Project = z.infer<typeof projectSchema>;

/** A file that a person gave with a goal. `name` is its own among the run's, and `blob` holds its bytes. */
export const attachmentSchema = z.object({ name: z.string(), blob: z.string() });
export type Attachment = z.infer<typeof attachmentSchema>;

/** What the person asked for, in their own words. */
export const aimSchema = z.object({
  /** Empty where the run began with a contract. */
  goal: z.string(),
  answers: z.array(answerSchema),
  /** Amendments that were asked for in words, the oldest first. */
  changes: z.array(z.string()),
  attachments: z.array(attachmentSchema).optional(),
});
export type Aim = z.infer<typeof aimSchema>;

export const storedPlanSchema = z.object({
  /** A run has one plan at first, and gets others when it is amended and when an owner plans a mission. */
  id: z.string(),
  run: z.string(),
  /** As approved, with the team's members and the default agent filled in. */
  contract: contractSchema,
  /** The run's first commit, the one that this plan starts on, and the ref that gets its work. Null with no repository. */
  git: z.object({ base: z.string(), start: z.string(), ref: z.string() }).nullable(),
  /** The mission that this plan's tasks are the leaves of. */
  mission: z.object({ plan: z.string(), index: z.number(), id: z.string(), owner: z.string() }).optional(),
  aim: aimSchema.optional(),
  /** The change that the planner made itself, which is that task's first attempt. */
  held: z.object({ task: z.string(), work: workSchema, agent: z.string().optional() }).optional(),
  /** The file that the contract was read from. */
  source: z.string().optional(),
  /** HEAD and `troupe.yaml` as they were when the plan was made, by which a later mend of either is known. */
  found: z.object({ head: z.string(), project: projectSchema }).optional(),
  /** Tasks that an earlier plan of the run has had accepted. */
  carried: z.array(z.number()),
  /** What the run had spent before this plan. */
  spent: usageSchema,
  mode: modeSchema.optional(),
  /** No amendment takes the sandbox away. */
  keepsSandbox: z.boolean().optional(),
  /** Nothing is dispatched until a person approves. */
  unapproved: z.boolean().optional(),
  /** Set on a plan with no tasks, which stands for a goal until that yields a plan. With `map`, it is to be cut into items. */
  goal: z
    .object({
      /** Of a long goal only the start. The aim has all of it. */
      text: z.string(),
      yields: z.string(),
      amends: z.string().optional(),
      map: mapWishesSchema.optional(),
      /** Files that the text names, and that the person had not committed. */
      uncommitted: z.array(z.string()).optional(),
      /** The round of feedback whose tasks it adds, or with `drop` takes away. */
      feedback: z.object({ round: z.string(), drop: z.boolean().optional() }).optional(),
    })
    .optional(),
  /** Set on the plan of an amendment. */
  amended: z
    .object({
      /** The plan before, whose machines hold what the carried tasks returned. */
      from: z.string().optional(),
      /** By task index. */
      legacies: z.record(z.string(), legacySchema),
      /** What a person chose about the project's checks. */
      standards: standardsSchema.optional(),
      /** The commit of the user's that was last merged in. */
      upstream: z.string().optional(),
      /** The tasks whose declared signatures changed under accepted work. */
      breaking: z.array(z.number()),
    })
    .optional(),
});
export type StoredPlan = z.infer<typeof storedPlanSchema>;

export const ADMISSION = memberAddress('troupe-admission');
export const QUEUE = memberAddress('troupe-queue');

export type PlanPart = { plan: string } & (
  | { machine: 'run' | 'admission' | 'queue' | 'goal' }
  | { machine: 'assignment'; index: number }
);

export const parts = {
  run: (plan: string, address = 'leader'): Identity => ({ address, part: `run_${plan}` }),
  goal: (plan: string): Identity => ({ address: 'leader', part: `goal_${plan}` }),
  admission: (plan: string): Identity => ({ address: ADMISSION, part: `admission_${plan}` }),
  queue: (plan: string): Identity => ({ address: QUEUE, part: `queue_${plan}` }),
  assignment: (plan: string, index: number, owner: string): Identity => ({
    address: addressOf(owner),
    part: `task_${plan}_${index}`,
  }),
};

export function parsePart(part: string): PlanPart | undefined {
  const [, kind, plan = '', index] = /^([a-z]+)_([\w-]+?)(?:_(\d+))?$/.exec(part) ?? [];
  if (kind === 'task' && index !== undefined) return { machine: 'assignment', plan, index: Number(index) };
  return kind === 'run' || kind === 'admission' || kind === 'queue' || kind === 'goal'
    ? { machine: kind, plan }
    : undefined;
}

/**
 * What the machines of one plan may look up. It never changes, so they need not hold it in their state. They name
 * tasks by index, which keeps that state small however long the ids are.
 */
export class Plan {
  readonly id: string;
  readonly run: string;
  readonly tasks: readonly Task[];
  readonly settings: Settings;
  private readonly indexes: Map<string, number>;
  private readonly dependants: number[][];
  private readonly carried: Set<number>;
  private readonly groups: Map<string, Task[]>;
  private readonly graph: readonly Task[];

  constructor(readonly stored: StoredPlan) {
    this.id = stored.id;
    this.run = stored.run;
    this.tasks = stored.contract.tasks;
    this.settings = stored.contract.settings;
    this.carried = new Set(stored.carried);
    this.indexes = new Map(this.tasks.map(({ id }, index) => [id, index]));
    this.groups = groupsOf(this.tasks);
    this.graph = withGroupDependencies(this.tasks);
    this.dependants = this.tasks.map(() => []);
    for (const index of this.tasks.keys())
      for (const other of this.dependenciesOf(index)) this.dependants[other]?.push(index);
  }

  task(index: number): Task {
    const task = this.tasks[index];
    if (!task) throw new RangeError(`The plan ${this.id} has no task number ${index}.`);
    return task;
  }

  indexOf(id: string): number | undefined {
    return this.indexes.get(id);
  }

  isCarried(index: number): boolean {
    return this.carried.has(index);
  }

  legacyOf(index: number): Legacy | undefined {
    return this.stored.amended?.legacies[index];
  }

  /** With those of the tasks that it lands with. */
  dependenciesOf(index: number): number[] {
    return (this.graph[index] ?? this.task(index)).dependsOn.flatMap((id) => this.indexes.get(id) ?? []);
  }

  /** The tasks that it lands with. */
  partnersOf(index: number): number[] {
    const group = this.groups.get(this.tasks[index]?.id ?? '') ?? [];
    return group.flatMap(({ id }) => this.indexes.get(id) ?? []).filter((other) => other !== index);
  }

  dependantsOf(index: number): readonly number[] {
    return this.dependants[index] ?? [];
  }

  assignment(index: number): Identity {
    return parts.assignment(this.id, index, this.task(index).owner);
  }

  /** The leader, or for a mission's leaves their owner. */
  get dispatcher(): Identity {
    return parts.run(this.id, addressOf(this.stored.mission?.owner ?? 'leader'));
  }

  /** A mission's leaves share the slots and the budget of the run. */
  get admission(): Identity {
    return parts.admission(this.stored.mission?.plan ?? this.id);
  }

  get goal(): Identity | undefined {
    return this.stored.goal && parts.goal(this.id);
  }

  get queue(): Identity {
    return parts.queue(this.id);
  }
}
