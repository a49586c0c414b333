// A host's dealings with NATS clients that are not Troupe.
import { announcement } from '../../actors/effects.js';
import { SET_ASIDE_EVENT, setAside } from '../../actors/mail.js';
import { JOIN_SERVICE, type JoinAnswer, type JoinRequest, joinRequestSchema } from '../../bus/join.js';
import { memberAddress, nameOf } from '../../bus/subjects.js';
import { printableLine } from '../../common/printable.js';
import { isReservedName } from '../../contract/names.js';
import type { Session } from '../../session/session.js';
import { envelopeIn } from '../../store/journal.js';
import { OUTSIDE_MEMBER, Roster } from '../../store/roster.js';

/** Lets outside members join, and tells the person of each message that is set aside, until the session closes. */
export function serveOutsiders(session: Session): void {
  const { bus, sender, notify } = session;
  bus.services.serve(JOIN_SERVICE, joinRequestSchema, (request) => join(session, request));
  bus.services.onUnreadable = (subject, problem, text) =>
    sender.perform({ address: 'leader' }, setAside(subject, problem, { text }));
  void (async () => {
    for await (const message of bus.listen(SET_ASIDE_EVENT)) {
      const { to, reason } = envelopeIn({ text: message.string() })?.body ?? {};
      if (typeof to === 'string')
        notify(printableLine(`A message for ${nameOf(to).slice(0, 200)} was set aside: ${reason}`));
    }
  })().catch(() => {});
}

async function join({ bus, sender }: Session, { name, domain }: JoinRequest): Promise<JoinAnswer> {
  const roster = new Roster(bus.store);
  const refusal = {
    error: { code: 'name-taken', message: `The name ${JSON.stringify(name)} is taken or reserved. Choose another.` },
  };
  if (isReservedName(name)) return refusal;
  // The domain is given only once the name is known to be this member's.
  const claimed = await roster.enrol({ name, machine: OUTSIDE_MEMBER });
  if (claimed.entry.machine !== OUTSIDE_MEMBER) return refusal;
  const { entry, changed } = await roster.enrol({ name, domain });
  if (claimed.changed || changed) {
    const joined = announcement({ type: 'member.joined', member: name, domain: entry.domain });
    await sender.perform({ address: 'leader' }, joined);
  }
  const address = memberAddress(name);
  return { address, inbox: bus.subjects.inbox(address), stream: bus.subjects.storage('mail') };
}
