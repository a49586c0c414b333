import { EXIT } from '../command.js';
import type { CommandDefinition } from '../invocation.js';

export const inbox: CommandDefinition = {
  usage: 'inbox',
  summary: 'list all that waits for you, over all runs',
  options: { '--dismiss <run>': 'first take a run that has ended off the list, until it changes' },
  example: 'troupe inbox',
  async run(invocation) {
    const [{ readInbox }, { dismiss }, { describeInbox, inboxJson }] = await Promise.all([
      import('../../team/inbox/reader.js'),
      import('../../team/inbox/dismiss.js'),
      import('../print/inbox.js'),
    ]);
    const dismissed = invocation.text('dismiss');
    const list = await invocation.read(async (session) => {
      if (dismissed !== undefined) await dismiss(session, dismissed);
      return readInbox(session);
    });
    invocation.print(inboxJson(list), () => describeInbox(list, invocation.program));
    return EXIT.done;
  },
};
