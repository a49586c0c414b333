import MiniSearch from 'minisearch';
import type { HeldNote } from './notes.js';
import { termsOf } from './terms.js';

const MOST_TERMS = 200;
/** Of the notes that have a word, how many of the latest are kept at hand. A rare word so finds an old note too. */
const LATEST_FOR_A_WORD = 8;

/** The notes of a whole team, searchable. */
export class NoteIndex {
  /** By their keys, oldest first. */
  private readonly notes = new Map<string, HeldNote>();
  private readonly latestWith = new Map<string, string[]>();
  /** Made at the first search, which keeping a note does not need. */
  private search: MiniSearch<HeldNote> | undefined;

  set(key: string, note: HeldNote | undefined): void {
    const old = this.notes.get(key);
    if (old) this.search?.remove(old);
    this.notes.delete(key);
    if (!note) return;
    this.notes.set(key, note);
    this.search?.add(note);
    for (const term of new Set(termsOf(note.text)))
      this.latestWith.set(term, [...(this.latestWith.get(term) ?? []).slice(1 - LATEST_FOR_A_WORD), key]);
  }

  newest(): HeldNote[] {
    return [...this.notes.values()].reverse();
  }

  /** Notes that may say the same as a text, those with most of its words first. It takes no longer in a large team. */
  near(text: string): HeldNote[] {
    const shared = new Map<string, number>();
    for (const term of new Set(termsOf(text)))
      for (const key of new Set(this.latestWith.get(term))) shared.set(key, (shared.get(key) ?? 0) + 1);
    return [...shared].sort(([, a], [, b]) => b - a).flatMap(([key]) => this.notes.get(key) ?? []);
  }

  /** The best match first, each with how many of the subject's words it has. */
  matching(subject: string): { note: HeldNote; words: number }[] {
    if (!this.search) {
      this.search = new MiniSearch({ idField: 'key', fields: ['text'], tokenize: termsOf, autoVacuum: false });
      this.search.addAll([...this.notes.values()]);
    }
    const terms = [...new Set(termsOf(subject))].slice(0, MOST_TERMS);
    const found = this.search.search('', { tokenize: () => terms, prefix: (term) => term.length > 3 });
    return found.flatMap(({ id, queryTerms }) => {
      const note = this.notes.get(id);
      return note ? { note, words: queryTerms.length } : [];
    });
  }
}
