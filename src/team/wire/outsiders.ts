// A host's dealings with NATS clients that are not Troupe.

import { SET_ASIDE_EVENT, setAside } from '../../actors/mail.js';
import { JOIN_SERVICE, type JoinAnswer, type JoinRequest, joinRequestSchema } from '../../bus/join.js';
import { memberAddress, nameOf } from '../../bus/subjects.js';
import { printableLine } from '../../common/printable.js';
import { isReservedName } from '../../contract/names.js';
import { clip } from '../../evidence/caps.js';
import { enrol } from '../../session/known-member.js';
import type { Session } from '../../session/session.js';
import { envelopeIn } from '../../store/journal.js';
import { OUTSIDE_MEMBER } from '../../store/roster.js';

/** Lets outside members join, and tells the person of each message that is set aside, until the session closes. */
export function serveOutsiders(session: Session): void {
  const { bus, sender, notify } = session;
  bus.services.serve(JOIN_SERVICE, joinRequestSchema, (request) => join(session, request));
  bus.services.onUnreadable = (subject, problem, text) =>
    sender.perform({ address: 'leader' }, setAside(subject, problem, { text }));
  void (async () => {
    for await (const message of bus.listen(SET_ASIDE_EVENT)) {
      const { to, reason } = envelopeIn({ text: message.string() })?.body ?? {};
      if (typeof to === 'string') notify(printableLine(`A message for ${clip(nameOf(to))} was set aside: ${reason}`));
    }
  })().catch(() => {});
}

async function join(session: Session, { name, domain }: JoinRequest): Promise<JoinAnswer> {
  const { bus } = session;
  const refusal = {
    error: { code: 'name-taken', message: `The name ${JSON.stringify(name)} is taken or reserved. Choose another.` },
  };
  if (isReservedName(name)) return refusal;
  if ((await enrol(session, { name, domain, machine: OUTSIDE_MEMBER })).machine !== OUTSIDE_MEMBER) return refusal;
  const address = memberAddress(name);
  return { address, inbox: bus.subjects.inbox(address), stream: bus.subjects.storage('mail') };
}
