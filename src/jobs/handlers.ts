import { z } from 'zod';
import type { Job, JobHandler } from '../actors/job.js';
import type { JobHandlers } from '../actors/jobs.js';
import { draftOrderSchema, launchOrderSchema } from '../machines/goal/protocol.js';
import { moveOrderSchema } from '../machines/leader.js';
import { migrate } from '../machines/migrations/migrate.js';
import { queueOrders } from '../machines/queue/context.js';
import { prepareOrderSchema } from '../machines/run/context.js';
import { stepOrderSchema } from '../machines/step.js';
import { shelveOrderSchema, thinkOrderSchema } from '../machines/talk/thought.js';
import { checkFolders } from '../system/folders.js';
import type { Abilities } from './abilities.js';
import type { Runtime } from './shared/runtime.js';

type Work<Input> = (runtime: Runtime, job: Job<Input>) => Promise<object>;

/** The jobs that Troupe's machines ask for. Each is loaded when first asked for: a team of plain machines needs none. */
export function createJobHandlers(runtime: Runtime, abilities: Abilities, slots: number): JobHandlers {
  const handler =
    <Input>(schema: z.ZodType<Input>, load: () => Promise<Work<Input>>): JobHandler =>
    async (job) => {
      const input = schema.parse(migrate(`job ${job.type}`, job.input, job.formats.input));
      const progress = migrate(`progress ${job.type}`, job.progress, job.formats.progress);
      // Work that lost its repository has no outcome: the host stops before it can store one.
      return (await load())(runtime, { ...job, input, progress }).finally(checkFolders);
    };

  return {
    slots,
    offers: (demand, hasRival) => abilities.offers(demand, hasRival),
    onChange: (listener) => abilities.onChange(listener),
    handlers: {
      draft: handler(draftOrderSchema, async () => (await import('./planning/draft.js')).draft),
      launch: handler(launchOrderSchema, async () => (await import('./planning/start-approved.js')).startApproved),
      prepare: handler(prepareOrderSchema, async () => (await import('./landing/prepare.js')).prepare),
      clock: handler(z.object({ ms: z.number() }), async () => (await import('./planning/map-clock.js')).clock),
      step: handler(stepOrderSchema, async () => (await import('./task/step.js')).runStep),
      merge: handler(queueOrders.merge, async () => (await import('./landing/merge.js')).merge),
      publish: handler(queueOrders.publish, async () => (await import('./landing/merge.js')).publish),
      integrate: handler(queueOrders.integrate, async () => (await import('./landing/integrate.js')).integrate),
      update: handler(queueOrders.update, async () => (await import('./landing/update.js')).update),
      shelve: handler(shelveOrderSchema, async () => (await import('./member/think.js')).shelve),
      think: handler(thinkOrderSchema, async () => (await import('./member/think.js')).think),
      move: handler(moveOrderSchema, async () => (await import('./member/move.js')).move),
    },
  };
}
