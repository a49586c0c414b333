import MiniSearch from 'minisearch';
import type { HeldNote } from './notes.js';
import { termsOf } from './terms.js';

const MOST_TERMS = 200;

/** The notes of a whole team, searchable. */
export class NoteIndex {
  /** By their keys, oldest first. */
  private readonly notes = new Map<string, HeldNote>();
  private readonly search = new MiniSearch<HeldNote>({
    idField: 'key',
    fields: ['text'],
    tokenize: termsOf,
    autoVacuum: false,
  });

  set(key: string, note: HeldNote | undefined): void {
    const old = this.notes.get(key);
    if (old) this.search.remove(old);
    this.notes.delete(key);
    if (!note) return;
    this.notes.set(key, note);
    this.search.add(note);
  }

  newest(): HeldNote[] {
    return [...this.notes.values()].reverse();
  }

  /** The best match first, each with how many of the subject's words it has. */
  matching(subject: string): { note: HeldNote; words: number }[] {
    const terms = [...new Set(termsOf(subject))].slice(0, MOST_TERMS);
    const found = this.search.search('', { tokenize: () => terms, prefix: (term) => term.length > 3 });
    return found.flatMap(({ id, queryTerms }) => {
      const note = this.notes.get(id);
      return note ? { note, words: queryTerms.length } : [];
    });
  }
}
