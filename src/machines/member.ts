import { setup } from 'xstate';
import { z } from 'zod';
import { envelopeOf, perform, startJob } from '../actors/effects.js';
import { message } from './step.js';

export const memberMailSchema = z.discriminatedUnion('type', [
  message('message', { text: z.string() }),
  message('note.done', { job: z.string() }),
]);

/** Jobs that members start outside any run. */
export const MEMBERS_SCOPE = 'members';

/** The built-in member between tasks: it keeps what it is told as a note. Each of its tasks is a part of it. */
export const memberMachine = setup({
  types: {} as { events: z.infer<typeof memberMailSchema> },
}).createMachine({
  id: 'member',
  on: {
    message: {
      actions: (args) => {
        const { id = '', from } = envelopeOf(args.event) ?? {};
        perform(
          args,
          startJob({ name: id, type: 'note', scope: MEMBERS_SCOPE, input: { text: args.event.text, from } }),
        );
      },
    },
  },
});
