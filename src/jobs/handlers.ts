import { z } from 'zod';
import type { Job, JobHandler } from '../actors/job.js';
import type { JobHandlers } from '../actors/jobs/jobs.js';
import { draftOrderSchema, startOrderSchema } from '../machines/goal/protocol.js';
import { moveOrderSchema } from '../machines/leader.js';
import { migrate } from '../machines/migrations/migrate.js';
import { queueOrders } from '../machines/queue/context.js';
import { prepareOrderSchema } from '../machines/run/context.js';
import { stepOrderSchema } from '../machines/step.js';
import { shelveOrderSchema, thinkOrderSchema } from '../machines/talk/thought.js';
import { checkFolders } from '../system/folders.js';
import type { Abilities } from './abilities.js';
import type { Runtime } from './shared/runtime.js';

type Work<Tools, Input> = (tools: Tools, job: Job<Input>) => Promise<object>;

export function kind<Input, Tools = Runtime>(
  order: z.ZodType<Input>,
  load: () => Promise<Work<Tools, Input>>,
): { order: z.ZodType; run: Work<Tools, unknown> } {
  return {
    order,
    async run(tools, job) {
      const input = order.parse(migrate(`job ${job.type}`, job.input, job.formats.input));
      const progress = migrate(`progress ${job.type}`, job.progress, job.formats.progress);
      // Work that lost its repository has no outcome: the host stops before it can store one.
      return (await load())(tools, { ...job, input, progress }).finally(checkFolders);
    },
  };
}

/** The jobs that Troupe's machines ask for. Each is loaded when first asked for: a team of plain machines needs none. */
export const jobKinds = {
  draft: kind(draftOrderSchema, async () => (await import('./planning/draft.js')).draft),
  launch: kind(startOrderSchema, async () => (await import('./planning/start-approved.js')).startApproved),
  prepare: kind(prepareOrderSchema, async () => (await import('./landing/prepare.js')).prepare),
  clock: kind(z.object({ ms: z.number() }), async () => (await import('./planning/map-clock.js')).clock),
  step: kind(stepOrderSchema, async () => (await import('./task/step.js')).runStep),
  merge: kind(queueOrders.merge, async () => (await import('./landing/merge.js')).merge),
  publish: kind(queueOrders.publish, async () => (await import('./landing/merge.js')).publish),
  integrate: kind(queueOrders.integrate, async () => (await import('./landing/integrate.js')).integrate),
  update: kind(queueOrders.update, async () => (await import('./landing/update.js')).update),
  shelve: kind(shelveOrderSchema, async () => (await import('./member/shelve.js')).shelve),
  think: kind(thinkOrderSchema, async () => (await import('./member/think.js')).think),
  move: kind(moveOrderSchema, async () => (await import('./member/move.js')).move),
};

export function createJobHandlers(
  runtime: Runtime,
  abilities: Abilities,
  slots: number,
  more: JobHandlers['handlers'],
): JobHandlers {
  const handlers = Object.entries(jobKinds).map(([type, { run }]): [string, JobHandler] => [
    type,
    (job) => run(runtime, job),
  ]);
  return {
    slots,
    offers: (demand, hasRival) => abilities.offers(demand, hasRival),
    onChange: (listener) => abilities.onChange(listener),
    handlers: { ...Object.fromEntries(handlers), ...more },
  };
}
