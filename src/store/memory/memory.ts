import { Serial } from '../../common/serial.js';
import { Git } from '../../workspace/git.js';
import { blobsIn } from '../../workspace/landed.js';
import type { Home } from '../home.js';
import { type Choice, choicesFor } from './choose.js';
import { contradict, covers } from './likeness.js';
import { describeNote, markerFor, type NoteReport } from './marks.js';
import type { NoteIndex } from './note-index.js';
import { type HeldNote, holderName, isOf, type Note, type Notes } from './notes.js';

/** Characters of notes, with their sources. A prompt's are fewer than the rest of it, so notes never double it. */
export const ROOM = { prompt: 2400, pack: 6000, recall: 12_000 } as const;

export interface Origin extends Pick<Note, 'source' | 'byPerson' | 'lesson'> {
  /** The files of which it speaks. The default is the user's HEAD. */
  commit?: string | null;
  /** The task whose change it was learned from, as `RUN TASK`. A note that names no file is about that change's. */
  change?: { task: string; paths: readonly string[] };
  /** The start of a note that this one corrects. A person's, or a peer's, stays, and is shown as contradicted. */
  replaces?: string;
}

const SEARCHED_LENGTH = 4000;
const MOST_FILES = 20;
const MOST_CANDIDATES = 200;
const MOST_COMPARED = 8;
/** The most of the room that one note takes. */
const NOTES_SHARE = 1 / 4;

/** Puts what members learn in their notes, and chooses those that bear on a subject. */
export class Memory {
  private index: NoteIndex | undefined;
  private revision = 0;
  private readonly reading = new Serial();
  private nextReading: Promise<NoteIndex | undefined> | undefined;

  constructor(
    private readonly notes: Notes,
    private readonly home: Home,
  ) {}

  async keep(member: string, texts: readonly string[], { change, replaces, ...origin }: Origin): Promise<Note[]> {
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
        await this.add(
          member,
          { ...origin, text, commit, work, files: files.length > 0 ? files : undefined },
          replaces,
        ),
      );
    }
    return kept;
  }

  /**
   * As many of the team's notes as there is room for. With no `member`, for the team as a whole. `paths` may be globs.
   * `standsOn` is the reader's commit, if that is not the user's HEAD.
   */
  async bearingOn(
    member: string | undefined,
    text: string,
    room: number,
    paths: readonly string[] = [],
    standsOn?: string | null,
  ): Promise<string[]> {
    const index = await this.current();
    return index ? this.fit(index, member, room, choicesFor(index, member, { text, paths }), standsOn) : [];
  }

  async search(member: string, subject: string, standsOn?: string | null): Promise<string[]> {
    const index = await this.current();
    if (!index) return [];
    const named = subject.split(/\s+/).filter((word) => /[./]/.test(word));
    const isNamed = (file: string): boolean => named.some((path) => file.startsWith(path) || file.endsWith(`/${path}`));
    const about = index.newest().filter(({ files }) => files?.some(([file]) => isNamed(file)));
    return this.fit(
      index,
      member,
      ROOM.recall,
      [[[...about, ...index.matching(subject).map(({ note }) => note)], 1]],
      standsOn,
    );
  }

  /** A note that was just kept, with its marks. */
  async report(note: Note): Promise<NoteReport> {
    const opposed = this.index?.near(note.text).filter(({ id }) => note.contradicts?.includes(id)) ?? [];
    return (await markerFor(this.home, [note], [note, ...opposed]))(note);
  }

  /** Stores a note in place of those of its member that it repeats, and records those that it contradicts. */
  private async add(member: string, note: Omit<Note, 'id'>, replaces: string | undefined): Promise<Note> {
    const index = await this.current();
    const isOther = ({ text }: Note): boolean => text !== note.text;
    const near = (index?.near(note.text) ?? []).slice(0, MOST_COMPARED).filter(isOther);
    const named = replaces === undefined ? [] : [noteBeginning(index?.newest() ?? [], replaces)].filter(isOther);
    const own = near.filter((other) => isOf(member, other));
    const persons = own.find(({ byPerson, text }) => byPerson && covers(text, note.text));
    if (persons && !note.byPerson && named.length === 0) return persons;
    const repeats = own.filter(({ text }) => covers(note.text, text));
    const gone = [...repeats, ...named].filter((other) => isOf(member, other) && !other.byPerson);
    const opposed = [...near.filter(({ text }) => contradict(note.text, text)), ...named].filter(
      (other) => !gone.includes(other),
    );
    const kept = await this.notes.add(member, {
      ...note,
      lesson: note.lesson || gone.some(({ lesson }) => lesson) || undefined,
      was: gone.flatMap(({ id, was = [] }) => [...was, id]),
      contradicts: opposed.length > 0 ? opposed.map(({ id }) => id) : undefined,
    });
    for (const { id } of gone) await this.notes.remove(member, id);
    return kept;
  }

  private async fit(
    index: NoteIndex,
    member: string | undefined,
    room: number,
    choices: Choice[],
    standsOn?: string | null,
  ): Promise<string[]> {
    const candidates = choices.flatMap(([notes, share]) =>
      [...new Set(notes)].slice(0, MOST_CANDIDATES).map((note) => ({ note, limit: room * share })),
    );
    const mark = await markerFor(
      this.home,
      candidates.map(({ note }) => note),
      index.newest(),
      standsOn || undefined,
    );
    const longest = room * NOTES_SHARE;
    const chosen = new Map<string, { text: string; line: string }>();
    let used = 0;
    for (const { note, limit } of candidates) {
      const text = note.text.length > longest ? `${note.text.slice(0, longest)}… [cut]` : note.text;
      const isOwn = member !== undefined && isOf(member, note);
      const source = isOwn ? note.source : `${holderName(note)}'s note, ${note.source}`;
      const line = `${note.lesson ? 'Lesson: ' : ''}${describeNote(mark({ ...note, text, source }))}`;
      // Each line becomes a bullet.
      const size = line.length + 3 * line.split('\n').length;
      if (chosen.has(note.id) || used + size > limit) continue;
      if (!note.byPerson && [...chosen.values()].some((each) => covers(each.text, text))) continue;
      chosen.set(note.id, { text, line });
      used += size;
    }
    return [...chosen.values()].map(({ line }) => line);
  }

  /** Reads only what has changed since the last call. Undefined for a team that never had a note. */
  private current(): Promise<NoteIndex | undefined> {
    // Those who ask while a reading is under way share the next.
    this.nextReading ??= this.reading.run(() => {
      this.nextReading = undefined;
      return this.readChanges();
    });
    return this.nextReading;
  }

  private async readChanges(): Promise<NoteIndex | undefined> {
    const changes = await this.notes.changes(this.revision);
    if (changes.length === 0) return this.index;
    const { NoteIndex } = await import('./note-index.js');
    this.index ??= new NoteIndex();
    for (const { key, note, revision } of changes) {
      if (revision > this.revision) this.index.set(key, note);
      this.revision = Math.max(this.revision, revision);
    }
    return this.index;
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

function noteBeginning(notes: readonly HeldNote[], words: string): HeldNote {
  const start = words.replace(/^Lesson: /, '');
  const [note, ...others] = notes.filter(({ text }) => text.startsWith(start) || start.startsWith(text));
  if (note && others.every(({ id }) => id === note.id)) return note;
  const fault = note ? 'Several notes begin so' : 'No note begins so';
  throw new Error(`${fault}, and nothing was kept. Quote the start of one note, exactly.`);
}
