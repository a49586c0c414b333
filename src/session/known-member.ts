import { announcement } from '../actors/effects.js';
import { TroupeError } from '../common/errors.js';
import { isReservedName } from '../contract/names.js';
import type { RosterEntry } from '../store/roster.js';
import type { Session } from './session.js';

/** Puts a member on the roster, or brings its entry up to date, and announces what is new. */
export async function enrol(
  { roster, sender }: Session,
  member: Pick<RosterEntry, 'name'> & Partial<RosterEntry>,
): Promise<RosterEntry> {
  const { name } = member;
  if (isReservedName(name))
    throw new TroupeError('reserved-name', `The name ${JSON.stringify(name)} is reserved. Choose another.`);
  const { entry, changed } = await roster.enrol(member);
  const joined = announcement({ type: 'member.joined', member: name, domain: entry.domain });
  if (changed) await sender.perform({ address: 'leader' }, joined);
  return entry;
}

/** A member that `troupe.yaml` names can be written to before any run has put it on the roster. */
export async function requireMember(session: Session, name: string): Promise<RosterEntry> {
  const known = await session.roster.get(name);
  if (known) return known;
  await enrolDeclared(session);
  return session.roster.require(name);
}

/** Adds those of `troupe.yaml` that the roster lacks. A fault in that file is reported by whatever needs the rest of it. */
export async function enrolDeclared(session: Session): Promise<void> {
  const { settings, errors } = await (await import('../contract/settings.js')).readSettingsFile(session.home.root);
  if (errors.length > 0) return;
  await Promise.all(
    settings.members.map(async (member) => (await session.roster.get(member.name)) ?? enrol(session, member)),
  );
}
