// The comments that a person has written and not sent. They outlive a reload, as any draft does.
import type { Place } from '../../../views/threads.js';
import { draftAt, setDraft, useDraft } from '../drafts.js';

/** Its text is a draft of its own, so that typing draws nothing else again. */
export interface Pending extends Place {
  id: string;
  /** The head that was read, and the object and the text of the line there. */
  head: string;
  blob?: string;
  quote?: string;
  thread?: string;
  isOpen: boolean;
}

export interface PendingList {
  all: Pending[];
  /** Opens a field, unless one is open at that place. */
  begin(at: Omit<Pending, 'id' | 'isOpen'>): void;
  /** An empty one goes. */
  close(ids: readonly string[]): void;
  edit(id: string): void;
  remove(ids: readonly string[]): void;
}

/** The field that is to have the focus when it appears, and where that then returns to. */
export const focus: { on?: string; back?: Element | null } = {};

export const textKeyOf = (id: string): string => `comment ${id}`;

export function usePending(run: string): PendingList {
  const key = `review ${run}`;
  useDraft(key);
  // Read at each use, since another tab may have written.
  const read = (): Pending[] => JSON.parse(draftAt(key) || '[]');
  const write = (all: Pending[]): void => setDraft(key, all.length > 0 ? JSON.stringify(all) : '');
  const opened = (at: Omit<Pending, 'id' | 'isOpen'>): Pending => {
    focus.on = crypto.randomUUID().slice(0, 8);
    return { ...at, id: focus.on, isOpen: true };
  };
  const placeOf = ({ path, side, line, blob, thread }: Partial<Pending>): string =>
    JSON.stringify([path, side, line, blob, thread]);
  return {
    all: read(),
    begin(at): void {
      focus.back = document.activeElement;
      const there = read().find((each) => each.isOpen && placeOf(each) === placeOf(at));
      if (there) document.getElementById(textKeyOf(there.id))?.focus();
      else write([...read(), opened(at)]);
    },
    close(ids): void {
      const closed = (each: Pending): Pending[] =>
        draftAt(textKeyOf(each.id)).trim() ? [{ ...each, isOpen: false }] : [];
      write(read().flatMap((each) => (ids.includes(each.id) ? closed(each) : each)));
    },
    // It gets a new id, since the old words may have arrived with no answer.
    edit(id): void {
      write(
        read().map((each) => {
          if (each.id !== id) return each;
          const next = opened(each);
          setDraft(textKeyOf(next.id), draftAt(textKeyOf(id)));
          setDraft(textKeyOf(id), '');
          return next;
        }),
      );
    },
    remove(ids): void {
      write(read().filter(({ id }) => !ids.includes(id)));
      for (const id of ids) setDraft(textKeyOf(id), '');
    },
  };
}
