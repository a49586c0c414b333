import { statSync } from 'node:fs';
import { join } from 'node:path';
import { announcement } from '../actors/effects.js';
import { TroupeError } from '../common/errors.js';
import { lazily } from '../common/recent.js';
import { isReservedName } from '../contract/names.js';
import { RUNS_JOURNAL } from '../machines/events.js';
import { envelopeIn } from '../store/journal.js';
import { type RosterEntry, revised } from '../store/roster.js';
import { enrolRemotes, meetRemotes } from './remote-members.js';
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
  await enrolDeclared(session, enrolRemotes);
  return session.roster.require(name);
}

/**
 * Brings the roster up to `troupe.yaml`. A run's contract may say otherwise of a member, and that holds until the file
 * is next edited. Resolves with false, and changes nothing, if the file has faults.
 */
export async function enrolDeclared(session: Session, withRemotes = meetRemotes): Promise<boolean> {
  const { SETTINGS_FILE } = await import('../contract/settings.js');
  const { settings, errors } = await withRemotes(session);
  if (errors.length > 0) return false;
  const isEdited = lazily(() => isNewerThanRuns(session, join(session.home.root, SETTINGS_FILE)));
  await Promise.all(
    settings.members
      .filter(({ isRemote }) => !isRemote)
      .map(async (member) => {
        const known = await session.roster.get(member.name);
        if (!known || (revised(known, member) && (await isEdited()))) await enrol(session, member);
      }),
  );
  return true;
}

async function isNewerThanRuns({ bus }: Session, file: string): Promise<boolean> {
  const newest = await bus.newest('journal', bus.subjects.journal(RUNS_JOURNAL));
  const began = newest && envelopeIn(newest)?.at;
  return !began || (statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0) > Date.parse(began);
}
