import { randomUUID } from 'node:crypto';
import type { AnyEventObject } from 'xstate';
import type { Identity } from '../../actors/identity.js';
import { mayBeRefused, outdated } from '../../machines/steering/waits.js';
import { envelopeIn } from '../../store/journal.js';
import type { Hosting } from '../hosting.js';

/** Resolves once the machines of a run have taken a person's mail. Throws if one replies that it came too late. */
export async function post(
  { session, host }: Hosting,
  run: string,
  letters: [Identity, AnyEventObject][],
): Promise<void> {
  const { bus, sender } = session;
  const isNamed = letters.some(([, mail]) => mayBeRefused(mail));
  const thread = isNamed ? randomUUID() : undefined;
  const from = isNamed ? (await bus.end('events')) + 1 : 0;
  await Promise.all(letters.map(([to, mail]) => sender.send(to, mail, { thread })));
  await host.idleAbout(() => run);
  const replies = isNamed ? await bus.scan('events', { filter: bus.subjects.event('reply'), from }) : [];
  if (replies.some((entry) => envelopeIn(entry)?.thread === thread)) throw outdated();
}
