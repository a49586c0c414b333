import { announcement } from '../actors/effects.js';
import type { MemberSettings } from '../contract/model.js';
import { Roster, type RosterEntry } from '../store/roster.js';
import type { Session } from './session.js';

/** A member that `troupe.yaml` names can be written to before any run has put it on the roster. */
export async function requireMember(session: Session, name: string): Promise<RosterEntry> {
  const roster = new Roster(session.bus.store);
  const known = await roster.get(name);
  if (known) return known;
  await enrolDeclared(session);
  return roster.require(name);
}

/** Adds those of `troupe.yaml` that the roster lacks. A fault in that file is reported by whatever needs the rest of it. */
export async function enrolDeclared(session: Session): Promise<void> {
  const { settings, errors } = await (await import('../contract/settings.js')).readSettingsFile(session.home.root);
  if (errors.length > 0) return;
  const roster = new Roster(session.bus.store);
  const enrol = async (member: MemberSettings): Promise<void> => {
    if (await roster.get(member.name)) return;
    await roster.enrol(member);
    const joined = announcement({ type: 'member.joined', member: member.name, domain: member.domain });
    await session.sender.perform({ address: 'leader' }, joined);
  };
  await Promise.all(settings.members.map(enrol));
}
