import { z } from 'zod';
import type { Job } from '../../actors/job.js';
import { addressOf } from '../../bus/subjects.js';
import { slug } from '../../common/slug.js';
import { noUsage, type Usage, usageSchema } from '../../common/usage.js';
import type { Boundary, Task } from '../../contract/model.js';
import { type Pack, packOf } from '../../contract/pack.js';
import { evidenceSchema } from '../../evidence/evidence.js';
import { leafId } from '../../machines/assignment/effects.js';
import { widenedBoundary } from '../../machines/claims.js';
import type { Plan } from '../../machines/plan.js';
import { type StepOrder, stepReportSchema, workSchema } from '../../machines/step.js';
import { ROOM } from '../../store/memory/memory.js';
import { type Call, type Meter, newMeter } from '../shared/agent-call.js';
import type { JobWorktree } from '../shared/job-worktree.js';
import type { Runtime } from '../shared/runtime.js';
import { Speaker } from '../shared/speaker.js';
import { type WorkerSetup, withWorkerSetup } from '../shared/worker-setup.js';
import { toolsAtWork } from './tools.js';

const progressSchema = z.object({
  usage: usageSchema.default(noUsage),
  /** How many times its worker was started. */
  starts: z.number().default(0),
  checking: z.boolean().optional(),
  gained: z.array(z.string()).default([]),
  work: workSchema.optional(),
  stop: stepReportSchema
    .pick({ summary: true, remaining: true })
    .extend({
      verdict: stepReportSchema.pick({ outcome: true, reason: true, retryAfterMs: true }).optional(),
      evidence: z.array(evidenceSchema),
      claims: z.object({ paths: z.array(z.string()), finished: z.boolean(), refusals: z.array(z.string()) }).optional(),
    })
    .optional(),
});
type Progress = z.infer<typeof progressSchema>;

/** One step of one task on this host: what every stage needs to know and do. */
export class TaskStep {
  readonly order: StepOrder;
  readonly task: Task;
  readonly meter: Meter;
  readonly id: string;
  progress: Progress;
  readonly speaker: Speaker;
  private chosenNotes: Promise<string[]> | undefined;
  private reporting: Promise<void> = Promise.resolve();

  constructor(
    readonly runtime: Runtime,
    readonly job: Job<StepOrder>,
    readonly plan: Plan,
    readonly jobTree: JobWorktree,
  ) {
    this.order = job.input;
    this.task = plan.task(this.order.index);
    this.id = `${plan.id}/${this.order.index}/${this.order.launch}`;
    this.progress = progressSchema.parse(job.progress ?? {});
    this.meter = newMeter((usage) => this.reportSpending(usage), this.progress.usage);
    const { mission } = plan.stored;
    this.speaker = new Speaker(runtime, {
      address: this.order.role === 'leaf' ? `leaf.${leafId(plan, this.order)}` : addressOf(this.task.owner),
      member: this.task.owner,
      id: this.id,
      serves: {
        run: plan.run,
        plan: mission?.plan ?? plan.id,
        task: mission?.id ?? this.task.id,
        agent: this.order.agent,
      },
      signal: job.signal,
    });
  }

  /** Paths that the task's owner has gained for it while this step ran. */
  get gained(): string[] {
    return this.progress.gained;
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

  get pack(): Pack {
    return { ...packOf(this.task, this.dependencies), boundary: this.boundary };
  }

  /** Where its worker's files are kept. */
  get savedRef(): string {
    return `refs/troupe/${this.plan.id}/${slug(this.task.id)}/${this.order.launch}`;
  }

  remember(changes: Partial<Progress>): Promise<void> {
    this.progress = { ...this.progress, ...changes };
    return this.job.remember(this.progress);
  }

  /** Resolves once the dispatcher has all word of what was spent on the way. */
  reported(): Promise<void> {
    return this.reporting;
  }

  gain(path: string): Promise<void> {
    return this.remember({ gained: [...new Set([...this.gained, path])] });
  }

  /** Those of its owner that bear on the task. */
  notes(): Promise<string[]> {
    const { id, owner, description, inputs, outputs, allowedPaths, acceptanceCriteria } = this.task;
    const files = [...outputs, ...inputs].map(({ file }) => file);
    const subject = [id, ...files, ...allowedPaths, description, ...acceptanceCriteria].join('\n');
    this.chosenNotes ??= this.runtime.memory.bearingOn(owner, subject, ROOM.pack);
    return this.chosenNotes;
  }

  async withSetup<T>(cwd: string, more: object, use: (setup: WorkerSetup) => Promise<T>): Promise<T> {
    const { order, plan, task, jobTree, id } = this;
    const { role, attempt, failure = null, answers } = order;
    const pack = {
      id: task.id,
      kind: task.kind,
      stage: order.stage,
      ...this.pack,
      notes: await this.notes(),
      lastFailure: failure,
      answers,
      ...more,
    };
    return withWorkerSetup(
      {
        id,
        role,
        run: plan.run,
        task: task.id,
        owner: task.owner,
        attempt,
        pack,
        cwd,
        env: jobTree.env,
        log: jobTree.log,
      },
      use,
    );
  }

  async call(setup: WorkerSetup, prompt: string, mayEdit: boolean): Promise<Call> {
    const { order, plan, meter, job } = this;
    const name = order.agent ?? '';
    const agent = await this.runtime.keys.resolve(name, plan.settings, plan.stored);
    return {
      name,
      agent,
      setup,
      prompt,
      mayEdit,
      tools: (askPerson) => toolsAtWork(this, setup.reportFile, askPerson),
      answers: order.answers,
      meter,
      timeoutMs: this.task.timeoutMs,
      signal: job.signal,
    };
  }

  private reportSpending(usage: Usage): void {
    this.reporting = this.reporting
      .then(() => this.remember({ usage }))
      .then(() => this.job.tell({ type: 'leaf.spending', usage }))
      // If the job is no longer this host's, its signal says so.
      .catch(() => {});
  }
}
