import { z } from 'zod';
import type { Job } from '../../actors/job.js';
import { addressOf } from '../../bus/subjects.js';
import type { Sandboxed } from '../../common/access.js';
import { clip, LONGEST } from '../../common/caps.js';
import { conversationSchema } from '../../common/conversation.js';
import { failingPart } from '../../common/failing-part.js';
import { printableLine } from '../../common/printable.js';
import { taskPrompt } from '../../contract/manifest/task-prompt.js';
import type { Boundary, Check, Task } from '../../contract/model.js';
import { type Pack, packOf } from '../../contract/pack.js';
import { evidenceSchema } from '../../evidence/evidence.js';
import { leafId } from '../../machines/assignment/effects.js';
import { widenedBoundary } from '../../machines/claims.js';
import type { Plan } from '../../machines/plan.js';
import {
  type Steer,
  type StepOrder,
  savedRefsOf,
  stepReportSchema,
  stepWordSchema,
  type Work,
  withDeferred,
  workSchema,
} from '../../machines/step.js';
import { queueState } from '../../store/machine-state.js';
import { ROOM } from '../../store/memory/memory.js';
import { remarksOf } from '../../store/remarks.js';
import { sentences } from '../shared/agent-call.js';
import type { JobWorkspace } from '../shared/job-workspace.js';
import { JobProgress, Meter, spendingSchema } from '../shared/meter.js';
import type { Runtime } from '../shared/runtime.js';
import { Speaker } from '../shared/speaker.js';
import type { WorkerFacts } from '../shared/worker-setup.js';

export const progressSchema = spendingSchema.extend({
  /** How many times its worker was started. */
  starts: z.number().default(0),
  checking: z.boolean().optional(),
  gained: z.array(z.string()).default([]),
  /** What a person is to be asked, since peers would not lend these paths. */
  loan: z.object({ question: z.string(), paths: z.array(z.string()) }).optional(),
  /** Those that it lands with whose work is in its worker's folder. */
  present: z.array(z.string()).optional(),
  /** The files that its worker was given with conflict markers, and the commit that its side of them came from. */
  conflicted: z.object({ paths: z.array(z.string()), commit: z.string() }).optional(),
  conversation: conversationSchema.optional(),
  work: workSchema.optional(),
  stop: stepReportSchema
    .pick({ summary: true, remaining: true })
    .extend({
      verdict: stepReportSchema.pick({ outcome: true, reason: true, provider: true }).optional(),
      trouble: z.string().optional(),
      isTorn: z.boolean().optional(),
      evidence: z.array(evidenceSchema),
      claims: z.object({ paths: z.array(z.string()), finished: z.boolean(), refusals: z.array(z.string()) }).optional(),
    })
    .optional(),
});

/** One step of one task on this host: what every stage needs to know and do. */
export class TaskStep {
  readonly order: StepOrder;
  readonly task: Task;
  readonly meter: Meter;
  readonly id: string;
  readonly progress: JobProgress<z.infer<typeof progressSchema>>;
  readonly speaker: Speaker;
  /** That of its latest worker or reviewer. */
  sandbox: Sandboxed | undefined;
  private chosenNotes: Promise<string[]> | undefined;

  constructor(
    readonly runtime: Runtime,
    readonly job: Job<StepOrder>,
    readonly plan: Plan,
    readonly workspace: JobWorkspace,
  ) {
    this.order = job.input;
    this.task = plan.task(this.order.index);
    this.id = `${plan.id}/${this.order.index}/${this.order.launch}`;
    this.progress = new JobProgress(job, progressSchema);
    this.meter = new Meter(this.progress, 'leaf.spending');
    const { mission } = plan.stored;
    this.speaker = new Speaker(runtime, {
      address: this.order.role === 'leaf' ? `leaf.${leafId(plan, this.order)}` : addressOf(this.task.owner),
      member: this.task.owner,
      id: this.id,
      serves: {
        run: plan.run,
        plan: mission?.plan ?? plan.id,
        task: mission?.id ?? this.task.id,
        agent: this.order.standsInFor ?? this.order.agent,
      },
      signal: job.signal,
    });
  }

  /** Paths that the task's owner has gained for it while this step ran. */
  get gained(): string[] {
    return this.progress.value.gained;
  }

  /** What has been said to this task so far, the oldest first. */
  get steers(): Steer[] {
    return stepWordSchema.safeParse(this.job.word()).data?.steers ?? this.order.steers ?? [];
  }

  /** What a note from this step says of where it came from. */
  get source(): string {
    return `task ${this.task.id} of run ${this.plan.run}`;
  }

  get boundary(): Boundary {
    return widenedBoundary(this.plan, this.order.index, [...this.order.paths, ...this.gained]);
  }

  get dependencies(): Task[] {
    return this.plan.dependenciesOf(this.order.index).map((index) => this.plan.task(index));
  }

  get partners(): Task[] {
    return this.plan.partnersOf(this.order.index).map((index) => this.plan.task(index));
  }

  get pack(): Pack {
    return { ...packOf(this.task, this.dependencies, this.partners), boundary: this.boundary };
  }

  /** Where its worker's files are kept. */
  get savedRef(): string {
    return savedRefsOf(this.plan.id, this.task.id) + this.order.launch;
  }

  /** As the run applies them, since a person may have narrowed one that is red on the base. */
  async projectChecks(): Promise<Check[]> {
    return withDeferred((await queueState(this.runtime, this.plan)).standards);
  }

  gain(path: string): Promise<void> {
    return this.progress.save({ gained: [...new Set([...this.gained, path])] });
  }

  /** The commit that its work goes onto, where the run has a branch. */
  async standsOn(): Promise<string | undefined> {
    return this.plan.stored.git ? (await queueState(this.runtime, this.plan)).head : undefined;
  }

  /** Those of the team that bear on the task. */
  notes(): Promise<string[]> {
    const { id, owner, description, inputs, outputs, allowedPaths, acceptanceCriteria } = this.task;
    const files = [...outputs, ...inputs].map(({ file }) => file);
    const subject = [id, ...files, ...allowedPaths, description, ...acceptanceCriteria].join('\n');
    this.chosenNotes ??= remarksOf(this.runtime.bus, this.task).then(async (remarks) => {
      const said = remarks.map(({ kind, text }) => (kind === 'ci' ? failingPart : clip)(text, LONGEST.finding));
      const text = [...said, subject].join('\n');
      return this.runtime.memory.bearingOn(owner, text, ROOM.pack, [...files, ...allowedPaths], await this.standsOn());
    });
    return this.chosenNotes;
  }

  /** Puts what a worker learned in its owner's notes, with the change that it came from. What a repair learned is a lesson. */
  async learn(learned: readonly string[], work?: Work): Promise<void> {
    const { runtime, plan, task, source } = this;
    if (learned.length === 0) return;
    const changes = work?.changed ? await (await runtime.repository()).changes(work.base, work.commit) : undefined;
    // A mission's leaves land as the mission's commit.
    const landsAs = `${plan.run} ${printableLine(plan.stored.mission?.id ?? task.id)}`;
    const lesson =
      this.order.failure?.evidence.some(({ kind }) => kind === 'command' || kind === 'manual') || undefined;
    const change = changes && { task: landsAs, paths: changes.map(({ path }) => path) };
    await runtime.memory.keep(task.owner, sentences(learned), { source, commit: work?.commit ?? null, change, lesson });
  }

  /** A form of its task as a prompt, with the tasks before and after it. */
  describe(task: Task): string {
    const dependants = this.plan.dependantsOf(this.order.index).map((index) => this.plan.task(index));
    return taskPrompt(task, {
      dependencies: this.dependencies,
      dependants,
      partners: this.partners,
      present: this.progress.value.present,
    });
  }

  /** What its worker is told. `more` is added to the pack. */
  async worker(cwd: string, more: object = {}): Promise<WorkerFacts> {
    const { order, plan, task, workspace, id } = this;
    const { role, stage, attempt, failure: lastFailure = null, answers } = order;
    const notes = await this.notes();
    const pack = {
      id: task.id,
      kind: task.kind,
      stage,
      ...this.pack,
      notes,
      lastFailure,
      answers,
      steers: this.steers,
      ...more,
    };
    const onSandbox = (sandbox: Sandboxed): void => {
      this.sandbox = sandbox;
    };
    return {
      id,
      role,
      run: plan.run,
      task: task.id,
      owner: task.owner,
      attempt,
      pack,
      cwd,
      onSandbox,
      ...workspace.forWorker,
    };
  }
}
