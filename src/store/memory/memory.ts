import { Git } from '../../workspace/git.js';
import { blobsIn } from '../../workspace/landed.js';
import type { Home } from '../home.js';
import { describeNote, markerFor } from './marks.js';
import type { NoteIndex } from './note-index.js';
import type { Note, Notes } from './notes.js';

/** Characters of notes, with their sources. A prompt's are fewer than the rest of it, so notes never double it. */
export const ROOM = { prompt: 2400, pack: 6000, recall: 12_000 } as const;

export interface Origin extends Pick<Note, 'source' | 'byPerson'> {
  /** The files of which it speaks. The default is the user's HEAD. */
  commit?: string | null;
  /** The task whose change it was learned from, as `RUN TASK`. A note that names no file is about that change's. */
  change?: { task: string; paths: readonly string[] };
}

const INDEXES_KEPT = 16;
const SEARCHED_LENGTH = 4000;
const MOST_FILES = 20;
const MOST_CANDIDATES = 200;
/** The most of the room that a person's latest words take whatever the subject, and that one note takes. */
const PERSONS_SHARE = 1 / 3;
const NOTES_SHARE = 1 / 4;

/** Puts what members learn in their notes, and chooses those that bear on a subject. */
export class Memory {
  private readonly indexes = new Map<string, { index: NoteIndex; revision: number }>();

  constructor(
    private readonly notes: Notes,
    private readonly home: Home,
  ) {}

  async keep(member: string, texts: readonly string[], { change, ...origin }: Origin): Promise<Note[]> {
    if (texts.length === 0) return [];
    const commit = origin.commit === undefined ? await this.head() : origin.commit;
    const mayNameFiles = change || texts.some((text) => /\w[./]\w/.test(text));
    const blobs = commit && mayNameFiles ? await blobsIn(this.home.root, commit) : new Map<string, string>();
    const withBlobs = (paths: readonly string[]): [string, string][] =>
      paths
        .filter((path) => blobs.has(path))
        .slice(0, MOST_FILES)
        .map((path) => [path, blobs.get(path) ?? '']);
    const touched = withBlobs(change?.paths ?? []);
    const work = change && { task: change.task, file: touched[0] };
    const kept: Note[] = [];
    for (const text of texts) {
      const named = filesNamedIn(text, blobs);
      const files = named.length > 0 ? withBlobs(named) : touched;
      kept.push(
        await this.notes.add(member, { ...origin, text, commit, work, files: files.length > 0 ? files : undefined }),
      );
    }
    return kept;
  }

  /** A person's latest words, then the best matches, then the newest of the rest, as far as there is room. */
  async bearingOn(member: string, subject: string, room: number): Promise<string[]> {
    const index = await this.indexOf(member);
    if (!index) return [];
    const newest = index.newest().filter(({ text }) => text !== subject);
    const persons = newest.filter(({ byPerson }) => byPerson);
    const others = [...index.matching(subject).filter(({ text }) => text !== subject), ...newest];
    return this.fit(room, [persons, room * PERSONS_SHARE], [others, room]);
  }

  async search(member: string, subject: string): Promise<string[]> {
    return this.fit(ROOM.recall, [(await this.indexOf(member))?.matching(subject) ?? [], ROOM.recall]);
  }

  /** Takes from each list in turn, until all that is taken would pass that list's limit. */
  private async fit(room: number, ...lists: [notes: Note[], limit: number][]): Promise<string[]> {
    const candidates = lists.flatMap(([notes, limit]) =>
      notes.slice(0, MOST_CANDIDATES).map((note) => ({ note, limit })),
    );
    const mark = await markerFor(
      this.home,
      candidates.map(({ note }) => note),
    );
    const longest = room * NOTES_SHARE;
    const chosen = new Map<string, string>();
    let used = 0;
    for (const { note, limit } of candidates) {
      const text = note.text.length > longest ? `${note.text.slice(0, longest)}… [cut]` : note.text;
      const line = describeNote(mark({ ...note, text }));
      // Each line becomes a bullet.
      const size = line.length + 3 * line.split('\n').length;
      if (chosen.has(note.id) || used + size > limit) continue;
      chosen.set(note.id, line);
      used += size;
    }
    return [...chosen.values()];
  }

  /** Reads only what has changed since the last call. Undefined for a member that never had a note. */
  private async indexOf(member: string): Promise<NoteIndex | undefined> {
    const before = this.indexes.get(member);
    const changes = await this.notes.changes(member, before?.revision ?? 0);
    if (!before && changes.length === 0) return undefined;
    const known = before ?? { index: new (await import('./note-index.js')).NoteIndex(), revision: 0 };
    for (const { id, note, revision } of changes) {
      if (revision > known.revision) known.index.set(id, note);
      known.revision = Math.max(known.revision, revision);
    }
    this.indexes.delete(member);
    this.indexes.set(member, known);
    const [oldest = ''] = this.indexes.keys();
    if (this.indexes.size > INDEXES_KEPT) this.indexes.delete(oldest);
    return known.index;
  }

  /** The user's HEAD. Null with no repository, or before its first commit. */
  async head(): Promise<string | null> {
    if (!this.home.repository) return null;
    const { ok, stdout } = await new Git(this.home.root).attempt(['rev-parse', '--verify', '--quiet', 'HEAD']);
    return ok ? stdout.toString().trim() : null;
  }
}

/** By their whole path, or by an end of it that only one file has. */
function filesNamedIn(text: string, blobs: ReadonlyMap<string, string>): string[] {
  const words = (text.slice(0, SEARCHED_LENGTH).match(/[\w@./-]+/g) ?? []).map((word) =>
    word.replace(/^\.\/|\.+$/g, ''),
  );
  const named = [...new Set(words.filter((word) => /[./]/.test(word)))].slice(0, MOST_FILES).flatMap((word) => {
    if (blobs.has(word)) return word;
    const ending = [...blobs.keys()].filter((path) => path.endsWith(`/${word}`));
    return ending.length === 1 ? ending : [];
  });
  return [...new Set(named)];
}
