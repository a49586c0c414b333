import { setup } from 'xstate';
import { z } from 'zod';
import { perform } from '../actors/effects.js';
import { announce } from './events.js';
import { message } from './step.js';

export const leaderMailSchema = z.discriminatedUnion('type', [
  message('claim', { run: z.string(), task: z.string(), owner: z.string(), paths: z.array(z.string()) }),
]);

/** The leader between runs: it keeps the record of boundaries. Each run is a part of it. */
export const leaderMachine = setup({
  types: {} as { events: z.infer<typeof leaderMailSchema> },
  actions: { recordClaim: (args) => perform(args, announce({ ...args.event, type: 'path.claimed' })) },
}).createMachine({ id: 'leader', on: { claim: { actions: 'recordClaim' } } });
