// A person's changes to a member's notes. They wake nobody.

import { z } from 'zod';
import { parseArgument } from '../../common/arguments.js';
import { clip } from '../../common/caps.js';
import { TroupeError } from '../../common/errors.js';
import { limits } from '../../common/limits.js';
import { didYouMean } from '../../common/nearest.js';
import { digest } from '../../common/slug.js';
import { refuseWorkers } from '../../jobs/shared/task-function.js';
import { requireMember } from '../../session/known-member.js';
import type { Session } from '../../session/session.js';
import { markerFor, type NoteReport } from '../../store/memory/marks.js';
import { Memory } from '../../store/memory/memory.js';
import { type Note, Notes } from '../../store/memory/notes.js';

/** A host gives its own `memory`, which has read the team's notes already. */
export async function remember(
  session: Session,
  member: string,
  typed: string,
  memory = new Memory(new Notes(session.bus.store), session.home),
): Promise<NoteReport> {
  refuseWorkers(session.env);
  const text = parseArgument('The note', z.string(), typed).trim();
  if (text === '') throw new TroupeError('bad-argument', 'The note is empty. Say what the member should remember.');
  if (Buffer.byteLength(text) > limits.messageBytes) {
    const limit = `The note is over the limit of ${limits.messageBytes / 1024} KB.`;
    throw new TroupeError('note-too-large', `${limit} Put it in a file, and name the file in a note.`);
  }
  await requireHolder(session, member);
  const [note] = await memory.keep(member, [text], { source: 'person', byPerson: true });
  return memory.report(note as Note);
}

/** `typed` is the note's id, a start of it that no other has, or its whole text. */
export async function forget(session: Session, member: string, typed: string): Promise<NoteReport> {
  refuseWorkers(session.env);
  await requireHolder(session, member);
  const wanted = parseArgument('The note', z.string(), typed).trim();
  const notes = new Notes(session.bus.store);
  const all = await notes.of(member);
  // A note that was merged into another goes by its old id, and so by its old text.
  const isWanted = (id: string): boolean => (wanted.length > 3 && id.startsWith(wanted)) || id === digest(wanted);
  const own = all.filter(({ id, text }) => isWanted(id) || text === wanted);
  const [note, second] = own.length > 0 ? own : all.filter(({ was }) => was?.some(isWanted));
  if (second) throw new TroupeError('ambiguous', `Several notes of ${member} fit ${wanted}. Give the whole id.`);
  if (!note) {
    const ids = all.map(({ id }) => id);
    const advice = didYouMean(wanted, ids, 1) || ` \`troupe members ${member}\` lists them with their ids.`;
    throw new TroupeError('unknown-note', `${member} has no note ${JSON.stringify(clip(wanted))}.${advice}`);
  }
  await notes.remove(member, note.id);
  return (await markerFor(session.home, [note]))(note);
}

/** The leader is on no roster, but has the notes of the tasks that no member owns. */
async function requireHolder(session: Session, name: string): Promise<void> {
  if (name !== 'leader') await requireMember(session, name);
}
