// The jobs of the lookout and the escorts. They use the library's own calls, so they are wired here and not in `jobs`.
import type { Job, JobHandler } from '../../actors/job.js';
import { kind } from '../../jobs/handlers.js';
import { actOrderSchema, lookOrderSchema } from '../../machines/escort/protocol.js';
import { pollOrderSchema } from '../../machines/lookout/protocol.js';
import type { Hosting } from '../hosting.js';

export const forgeJobKinds = {
  poll: kind(pollOrderSchema, async () => {
    const { poll } = await import('./poll.js');
    return (hosting: Hosting, { input }) => poll(hosting, input);
  }),
  look: kind(lookOrderSchema, async () => orTrouble((await import('./look.js')).look)),
  act: kind(actOrderSchema, async () => orTrouble((await import('./act.js')).act)),
};

export function forgeHandlers(hosting: Promise<Hosting>): Record<string, JobHandler> {
  return Object.fromEntries(
    Object.entries(forgeJobKinds).map(([type, { run }]) => [type, async (job) => run(await hosting, job)]),
  );
}

/** The escort decides by the kind of a failure when to try again. */
function orTrouble<Input extends { run: string }>(
  work: (hosting: Hosting, job: Job<Input>) => Promise<object>,
): typeof work {
  return async (hosting, job) => {
    try {
      return await work(hosting, job);
    } catch (error) {
      job.signal.throwIfAborted();
      return { trouble: await (await import('./connection.js')).troubleOf(hosting, error) };
    }
  };
}
