import type { ChangedFile } from '../../../team/watching/change-reader.js';
import { draftAt, setDraft, useDraft } from '../drafts.js';

export interface Viewed {
  of(file: ChangedFile): boolean | 'changed';
  set(file: ChangedFile, isViewed: boolean): void;
}

/** Which files a person has ticked off in this browser. A tick is for the file as it then was. */
export function useViewed(run: string): Viewed {
  const key = `viewed ${run}`;
  useDraft(key);
  const read = (): Map<string, string> => new Map(JSON.parse(draftAt(key) || '[]'));
  const versionOf = ({ oldId, newId, newMode }: ChangedFile): string =>
    `${oldId?.slice(0, 12)} ${newId?.slice(0, 12)} ${newMode}`;
  const ticks = read();
  return {
    of: (file) => ticks.has(file.path) && (ticks.get(file.path) === versionOf(file) || 'changed'),
    set(file, isViewed): void {
      const next = read();
      if (isViewed) next.set(file.path, versionOf(file));
      else next.delete(file.path);
      setDraft(key, JSON.stringify([...next]));
    },
  };
}
