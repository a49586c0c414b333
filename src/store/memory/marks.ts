import { blobsIn, tasksOnBranch } from '../../workspace/landed.js';
import type { Home } from '../home.js';
import type { Note } from './notes.js';

export interface NoteReport extends Pick<Note, 'id' | 'text' | 'source' | 'commit'> {
  /** It comes from work that is not on the user's branch. */
  unapplied: boolean;
  /** The files that it is about and that have changed since. */
  changed: string[];
}

/** Holds notes against the user's branch as it is now. Git is asked only if one of `notes` could get a mark. */
export async function markerFor(
  { root, repository }: Home,
  notes: readonly Note[],
): Promise<(note: Note) => NoteReport> {
  const isNeeded = repository && notes.some(({ work, files }) => work || files);
  // A branch with no commit has neither files nor tasks.
  const [blobs, tasks] = isNeeded
    ? await Promise.all([blobsIn(root, 'HEAD'), tasksOnBranch(root)]).catch(() => [])
    : [];
  return ({ id, text, source, commit, work, files = [] }) => {
    const isAsItWas = ([path, blob]: [string, string]): boolean => blobs?.get(path) === blob;
    // Work can reach the branch without its trailers. Its files then show it.
    const unapplied = work !== undefined && !tasks?.has(work.task) && !(work.file && isAsItWas(work.file));
    const changed = unapplied ? [] : files.filter((file) => !isAsItWas(file)).map(([path]) => path);
    return { id, text, source, commit, unapplied, changed };
  };
}

/** A note's text with its source and marks, for a person or a model. */
export function describeNote({ text, source, unapplied, changed }: NoteReport): string {
  const more = changed.length > 3 ? ` and ${changed.length - 3} more` : '';
  const marks = [
    unapplied && 'that work was never applied',
    changed.length > 0 && `${changed.slice(0, 3).join(', ')}${more} changed since`,
  ];
  return `${text} (${[source, ...marks].filter(Boolean).join('; ')})`;
}
