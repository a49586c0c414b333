import { clip } from '../../common/caps.js';
import { blobsIn, tasksOnBranch, timeOf } from '../../workspace/landed.js';
import type { Home } from '../home.js';
import type { Note } from './notes.js';

export interface NoteReport extends Pick<Note, 'id' | 'text' | 'source' | 'commit'> {
  /** It comes from work that is not on the reader's branch, and was not merged on a forge. */
  unapplied: boolean;
  /** The files that it is about and that have changed since. */
  changed: string[];
  /** The team's notes that seem to say otherwise. Absent if there are none. */
  contradicts?: Pick<Note, 'id' | 'text'>[];
}

/** Holds notes against the commit that their reader stands on, and against `all`. Git is asked only if one of `notes` could get a mark. */
export async function markerFor(
  { root, repository }: Home,
  notes: readonly Note[],
  all: readonly Note[] = notes,
  standsOn = 'HEAD',
): Promise<(note: Note) => NoteReport> {
  const isNeeded = repository && notes.some(({ work, files }) => work || files);
  // A branch with no commit has neither files nor tasks.
  const [blobs, tasks, time = 0] = isNeeded
    ? await Promise.all([
        blobsIn(root, standsOn),
        tasksOnBranch(root, standsOn),
        notes.some(({ mergedAt }) => mergedAt) ? timeOf(root, standsOn) : 0,
      ]).catch(() => [])
    : [];
  const opposites = oppositesAmong(all);
  return ({ id, text, source, commit, work, mergedAt, files = [] }) => {
    const isAsItWas = ([path, blob]: [string, string]): boolean => blobs?.get(path) === blob;
    // Work can reach the branch without its trailers. Its files then show it.
    const isMissing = work !== undefined && !tasks?.has(work.task) && !(work.file && isAsItWas(work.file));
    const unapplied = isMissing && mergedAt === undefined;
    // A checkout that was not pulled since the merge has older files, not newer ones.
    const isBehind = isMissing && time <= (mergedAt ?? time);
    const changed = isBehind ? [] : files.filter((file) => !isAsItWas(file)).map(([path]) => path);
    return { id, text, source, commit, unapplied, changed, contradicts: opposites.get(id) };
  };
}

/** Only the later note records a contradiction, so that a person's is never altered. Both show it. */
function oppositesAmong(notes: readonly Note[]): Map<string, Pick<Note, 'id' | 'text'>[]> {
  const byId = new Map(notes.flatMap((note) => [note.id, ...(note.was ?? [])].map((id) => [id, note] as const)));
  const opposites = new Map<string, Pick<Note, 'id' | 'text'>[]>();
  const mark = (note: Note, { id, text }: Note): void =>
    void opposites.set(note.id, [...(opposites.get(note.id) ?? []).filter((each) => each.id !== id), { id, text }]);
  for (const note of notes)
    for (const other of (note.contradicts ?? []).flatMap((id) => byId.get(id) ?? [])) {
      mark(note, other);
      mark(other, note);
    }
  return opposites;
}

/** A note's text with its source and marks, for a person or a model. */
export function describeNote({ text, source, unapplied, changed, contradicts = [] }: NoteReport): string {
  const more = changed.length > 3 ? ` and ${changed.length - 3} more` : '';
  const marks = [
    unapplied && 'that work was never applied',
    changed.length > 0 && `${changed.slice(0, 3).join(', ')}${more} changed since`,
    ...contradicts.slice(-2).map((other) => `may contradict "${clip(other.text, 150)}"`),
  ];
  return `${text} (${[source, ...marks].filter(Boolean).join('; ')})`;
}
