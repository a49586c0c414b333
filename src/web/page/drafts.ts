import { useLayoutEffect, useReducer } from 'preact/hooks';
import { keep, kept } from './kept.js';

/** The fields on show, of which several may hold one draft. */
const fields = new Set<{ key: string; draw(): void }>();

export function draftAt(key: string): string {
  return kept(`draft ${key}`) ?? '';
}

export function setDraft(key: string, text: string): void {
  keep(`draft ${key}`, text);
  for (const field of fields) if (field.key === key) field.draw();
}

/** Text that a person has not sent yet. It outlives the field, a reload and a restart; set it to '' once it is sent. */
export function useDraft(key: string): [text: string, setText: (text: string) => void] {
  const [, draw] = useReducer<number, void>((count) => count + 1, 0);
  useLayoutEffect(() => {
    const field = { key, draw };
    fields.add(field);
    return () => fields.delete(field);
  }, [key]);
  return [draftAt(key), (text) => setDraft(key, text)];
}
