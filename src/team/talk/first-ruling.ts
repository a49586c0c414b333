// A question takes one ruling, however many people give one at once.
import { randomUUID } from 'node:crypto';
import type { AnyEventObject } from 'xstate';
import { z } from 'zod';
import { addressOf } from '../../bus/subjects.js';
import { digest } from '../../common/slug.js';
import { outdated } from '../../machines/steering/waits.js';
import type { Session } from '../../session/session.js';

const firstSchema = z.object({ by: z.string(), mail: z.looseObject({ type: z.string() }) });

/**
 * Sends the first ruling on this asking of a question, and throws unless that is `mail`. Whoever comes later sends the
 * first again, in case its sender died, and the receiver knows the repeat by its id.
 */
export async function sendIfFirst(
  { bus, sender }: Session,
  { asker, asking }: { asker: string; asking: string },
  mail: AnyEventObject,
): Promise<number> {
  const own = { by: randomUUID(), mail };
  const id = `ruling.${digest(asking, 32)}`;
  const first = (await bus.archive.update(id, firstSchema, (old) => (old ? undefined : own))) ?? own;
  const place = await sender.send({ address: addressOf(asker) }, first.mail, { id });
  if (first.by !== own.by) throw outdated();
  return place;
}
