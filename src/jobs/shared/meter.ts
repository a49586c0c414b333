import { z } from 'zod';
import { type Job, wasCancelled } from '../../actors/job.js';
import { TroupeError } from '../../common/errors.js';
import { addUsage, noUsage, type Usage, usageSchema } from '../../common/usage.js';
import type { Settings } from '../../contract/model.js';
import { type Account, isExhausted, shortfall } from '../../machines/budget.js';
import type { Plan } from '../../machines/plan.js';
import { spendingState } from '../../store/machine-state.js';
import type { Runtime } from './runtime.js';

/** How far a job has come. It is stored with the job, for whichever host takes that next. */
export class JobProgress<T extends object> {
  value: T;

  constructor(
    readonly job: Job<unknown>,
    schema: z.ZodType<T>,
  ) {
    this.value = schema.parse(job.progress ?? {});
  }

  /** Throws if the job is no longer this host's, so call it before what must not be done twice. */
  save(changes: Partial<T>): Promise<void> {
    this.value = { ...this.value, ...changes };
    return this.job.remember(this.value);
  }
}

/** The least that a job which calls an agent stores. */
export const spendingSchema = z.object({ usage: usageSchema.default(noUsage) });

/**
 * Adds up what one job spends on agents, over all its calls and hosts, and holds it to a budget. Where a machine keeps
 * the budget, the meter tells it in mail of the type `mail`, and the machine cancels the job. Otherwise see `holdTo`.
 */
export class Meter {
  total: Usage;
  private readonly overBudget = new AbortController();
  private limit: Account | undefined;
  private reporting: Promise<void> = Promise.resolve();

  constructor(
    private readonly progress?: JobProgress<{ usage: Usage }>,
    private readonly mail?: string,
  ) {
    this.total = progress?.value.usage ?? noUsage;
  }

  /** Aborts once the budget that it is held to is spent. */
  get signal(): AbortSignal {
    return this.overBudget.signal;
  }

  /** For a job outside any run. It cannot wait for a larger budget, so one that is too small is refused. */
  holdTo({ budget, reserveTokens }: Pick<Settings, 'budget' | 'reserveTokens'>): void {
    if (shortfall({ budget, spent: noUsage }, reserveTokens)) {
      const message = `A launch reserves ${reserveTokens} tokens, and the budget is ${budget.tokens}. Give a larger --budget.`;
      throw new TroupeError('over-budget', message);
    }
    this.limit = { budget, spent: noUsage };
    this.check(noUsage);
  }

  /** For a job that serves a run with no slot in its admission: what the run has left at this moment. */
  async holdToRun(runtime: Runtime, plan: Plan): Promise<void> {
    const { budget, spent, slots } = await spendingState(runtime, plan);
    this.limit = { budget, spent: slots.map(({ usage }) => usage).reduce(addUsage, spent) };
    this.check(noUsage);
  }

  /** Takes the job's total while a call is under way. */
  note(usage: Usage): void {
    const { progress, mail } = this;
    this.check(usage);
    this.reporting = this.reporting
      .then(() => progress?.save({ usage }))
      .then(() => (mail ? progress?.job.tell({ type: mail, usage }) : undefined))
      // If the job is no longer this host's, its signal says so.
      .catch(() => {});
  }

  /** The total, once all word of it is sent. Throws for a job that was cut short by its host, as the next one goes on. */
  async close(wasStopped = false): Promise<Usage> {
    const { progress, total } = this;
    await this.reporting;
    if (!wasStopped || !progress || wasCancelled(progress.job.signal)) return total;
    await progress.save({ usage: total });
    throw progress.job.signal.reason ?? new Error('The worker was stopped.');
  }

  private check(usage: Usage): void {
    const { limit } = this;
    if (limit && isExhausted({ ...limit, underWay: [usage] })) this.overBudget.abort();
  }
}
