import { z } from 'zod';
import type { Store } from '../../bus/store.js';
import { token } from '../../bus/subjects.js';
import { digest } from '../../common/slug.js';

export const noteSchema = z.object({
  id: z.string(),
  text: z.string(),
  source: z.string(),
  commit: z.string().nullable(),
});
export type Note = z.infer<typeof noteSchema>;

/** What members know. Each note is a record of its own, so that a member's state stays small. */
export class Notes {
  constructor(private readonly store: Store) {}

  /** A note is named by its text, so the same one twice is one. */
  async add(member: string, note: Omit<Note, 'id'>): Promise<Note> {
    const id = digest(note.text, 8);
    await this.store.put(`note.${token(member)}.${id}`, { ...note, id });
    return { ...note, id };
  }

  /** Reads one member's notes, or everyone's, at once. */
  async byMember(only?: string): Promise<(member: string) => Note[]> {
    const found = new Map<string, Note[]>();
    for (const [key, note] of await this.store.list(`note.${only === undefined ? '*' : token(only)}.*`, noteSchema)) {
      const owner = key.split('.')[1] ?? '';
      found
        .set(owner, found.get(owner) ?? [])
        .get(owner)
        ?.push(note);
    }
    return (member) => found.get(token(member)) ?? [];
  }

  async of(member: string): Promise<Note[]> {
    return [...(await this.store.list(`note.${token(member)}.*`, noteSchema)).values()];
  }
}
