// A host's dealings with NATS clients that are not Troupe.

import { SET_ASIDE_EVENT, setAside } from '../../actors/mail.js';
import { JOIN_SERVICE, type JoinAnswer, type JoinRequest, joinRequestSchema } from '../../bus/join.js';
import { memberAddress, nameOf } from '../../bus/subjects.js';
import { clip } from '../../common/caps.js';
import { printableLine } from '../../common/printable.js';
import { isReservedName } from '../../contract/names.js';
import { enrol } from '../../session/known-member.js';
import { enrolRemotes } from '../../session/remote-members.js';
import type { Session } from '../../session/session.js';
import { envelopeIn } from '../../store/journal.js';
import { OUTSIDE_MEMBER } from '../../store/roster.js';

/** Lets outside members join, and tells the person of mail that is set aside and machines that halt, until the session closes. */
export function serveOutsiders(session: Session): void {
  const { bus, sender, notify } = session;
  bus.services.serve(JOIN_SERVICE, joinRequestSchema, (request) => join(session, request));
  bus.services.onUnreadable = (subject, problem, text) =>
    sender.perform({ address: 'leader' }, setAside(subject, problem, { text }));
  const tell = async (kind: string, describe: (body: Record<string, unknown>) => string): Promise<void> => {
    for await (const message of bus.listen(kind)) {
      const { body } = envelopeIn({ text: message.string() }) ?? {};
      if (typeof body?.reason === 'string') notify(printableLine(describe(body)));
    }
  };
  Promise.all([
    tell(SET_ASIDE_EVENT, ({ to, reason }) => `A message for ${clip(nameOf(String(to)))} was set aside: ${reason}`),
    tell('machine.halted', ({ member, part, run, reason }) =>
      run && !part ? `${reason}` : `${part ?? member} has halted, and its mail waits. ${reason}`,
    ),
  ]).catch(() => {});
}

async function join(session: Session, { name, domain }: JoinRequest): Promise<JoinAnswer> {
  const { bus } = session;
  const refusal = {
    error: { code: 'name-taken', message: `The name ${JSON.stringify(name)} is taken or reserved. Choose another.` },
  };
  if (isReservedName(name)) return refusal;
  await enrolRemotes(session);
  if ((await enrol(session, { name, domain, machine: OUTSIDE_MEMBER })).machine !== OUTSIDE_MEMBER) return refusal;
  const address = memberAddress(name);
  return { address, inbox: bus.subjects.inbox(address), stream: bus.subjects.storage('mail') };
}
