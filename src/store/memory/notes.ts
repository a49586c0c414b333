import { z } from 'zod';
import type { Store } from '../../bus/store.js';
import { fromToken, token } from '../../bus/subjects.js';
import { groupBy } from '../../common/group-by.js';
import { digest } from '../../common/slug.js';
import { migrating } from '../../machines/migrations/migrate.js';

/** A path, and its blob when the note was made. */
const fileSchema = z.tuple([z.string(), z.string()]);

export const noteSchema = migrating(
  'note',
  z.object({
    id: z.string(),
    text: z.string(),
    source: z.string(),
    commit: z.string().nullable(),
    /** A person said it. */
    byPerson: z.boolean().optional(),
    /** The change that it was learned from: its task as `RUN TASK`, and one of the files that it left. */
    work: z.object({ task: z.string(), file: fileSchema.optional() }).optional(),
    /** When that change's pull request was found merged, in milliseconds. */
    mergedAt: z.number().optional(),
    /** The files that it is about. */
    files: z.array(fileSchema).optional(),
    /** A failed check or a person's review taught it. */
    lesson: z.boolean().optional(),
    /** The ids of the repeats that it has taken the place of. */
    was: z.array(z.string()).optional(),
    /** The ids of earlier notes, of any member, that seem to say otherwise. */
    contradicts: z.array(z.string()).optional(),
  }),
);
export type Note = z.infer<typeof noteSchema>;

/** A note with the key of its record, and its member's name as that key spells it. */
export type HeldNote = Note & { key: string; holder: string };

export function isOf(member: string, { holder }: HeldNote): boolean {
  return holder === token(member);
}

export function holderName({ holder }: HeldNote): string {
  return fromToken(holder);
}

const EVERY_NOTE = 'note.*.*';
const MOST_OLD_IDS = 50;

/** What members know. Each note is a record of its own, so that a member's state stays small. */
export class Notes {
  constructor(private readonly store: Store) {}

  /** A note is named by its text, so the same one twice is one. */
  async add(member: string, note: Omit<Note, 'id'>): Promise<Note> {
    const id = digest(note.text);
    // A worker that repeats a person's words does not take them over.
    const kept = await this.store.update(keyOf(member, id), noteSchema, (old) => {
      if (old?.byPerson && !note.byPerson) return undefined;
      const was = [...new Set([...(old?.was ?? []), ...(note.was ?? [])])].filter((each) => each !== id);
      return {
        ...note,
        id,
        lesson: note.lesson || old?.lesson,
        was: was.length > 0 ? was.slice(-MOST_OLD_IDS) : undefined,
      };
    });
    return kept ?? { ...note, id };
  }

  remove(member: string, id: string): Promise<void> {
    return this.store.remove(keyOf(member, id));
  }

  /** Records that a run's work has reached its base on a forge, which no branch here need show. */
  async noteMerged(run: string, at: number): Promise<void> {
    for (const [key, { work, mergedAt }] of await this.store.list(EVERY_NOTE, noteSchema))
      if (work?.task.startsWith(`${run} `) && mergedAt === undefined)
        await this.store.update(key, noteSchema, (old) => old && { ...old, mergedAt: at });
  }

  /** Reads everyone's notes at once. */
  async byMember(): Promise<{ all: Note[]; of(member: string): Note[] }> {
    const all = await this.store.list(EVERY_NOTE, noteSchema);
    const found = groupBy([...all], ([key]) => key.split('.')[1]);
    return { all: [...all.values()], of: (member) => found.get(token(member))?.map(([, note]) => note) ?? [] };
  }

  /** Oldest first. */
  async of(member: string): Promise<Note[]> {
    return [...(await this.store.list(keyOf(member, '*'), noteSchema)).values()];
  }

  /** What was added or removed after a revision, oldest first. */
  async changes(after: number): Promise<{ key: string; note?: HeldNote; revision: number }[]> {
    const changes = await this.store.changes(EVERY_NOTE, noteSchema, after);
    return changes.map(({ key, value, revision }) => ({
      key,
      note: value && { ...value, key, holder: key.split('.')[1] ?? '' },
      revision,
    }));
  }
}

function keyOf(member: string, id: string): string {
  return `note.${token(member)}.${id}`;
}
