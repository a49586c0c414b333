import { Roster, type RosterEntry } from '../records/roster.js';
import type { Session } from '../session.js';

/** A member that `troupe.yaml` names can be written to before any run has put it on the roster. */
export async function requireMember(session: Session, name: string): Promise<RosterEntry> {
  const roster = new Roster(session.bus.store);
  const known = await roster.get(name);
  if (known) return known;
  await enrolDeclared(session);
  return roster.require(name);
}

/** Adds those of `troupe.yaml` that the roster lacks. A fault in that file is reported by whatever needs the rest of it. */
export async function enrolDeclared({ bus, home }: Session): Promise<void> {
  const { settings, errors } = await (await import('../../contract/settings.js')).readSettingsFile(home.root);
  if (errors.length > 0) return;
  const roster = new Roster(bus.store);
  await Promise.all(settings.members.map(async (member) => (await roster.get(member.name)) ?? roster.enrol(member)));
}
