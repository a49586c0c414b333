import { z } from 'zod';
import type { Store } from '../../bus/store.js';
import { token } from '../../bus/subjects.js';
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
    /** The files that it is about. */
    files: z.array(fileSchema).optional(),
  }),
);
export type Note = z.infer<typeof noteSchema>;

/** What members know. Each note is a record of its own, so that a member's state stays small. */
export class Notes {
  constructor(private readonly store: Store) {}

  /** A note is named by its text, so the same one twice is one. */
  async add(member: string, note: Omit<Note, 'id'>): Promise<Note> {
    const id = digest(note.text);
    // A worker that repeats a person's words does not take them over.
    const kept = await this.store.update(keyOf(member, id), noteSchema, (old) =>
      old?.byPerson && !note.byPerson ? undefined : { ...note, id },
    );
    return kept ?? { ...note, id };
  }

  remove(member: string, id: string): Promise<void> {
    return this.store.remove(keyOf(member, id));
  }

  /** Reads one member's notes, or everyone's, at once. */
  async byMember(only?: string): Promise<(member: string) => Note[]> {
    const all = await this.store.list(only === undefined ? 'note.*.*' : keyOf(only, '*'), noteSchema);
    const found = groupBy([...all], ([key]) => key.split('.')[1]);
    return (member) => found.get(token(member))?.map(([, note]) => note) ?? [];
  }

  /** Oldest first. */
  async of(member: string): Promise<Note[]> {
    return [...(await this.store.list(keyOf(member, '*'), noteSchema)).values()];
  }

  /** What was added or removed after a revision, oldest first. */
  async changes(member: string, after: number): Promise<{ id: string; note?: Note; revision: number }[]> {
    const changes = await this.store.changes(keyOf(member, '*'), noteSchema, after);
    return changes.map(({ key, value: note, revision }) => ({ id: key.split('.')[2] ?? '', note, revision }));
  }
}

function keyOf(member: string, id: string): string {
  return `note.${token(member)}.${id}`;
}
