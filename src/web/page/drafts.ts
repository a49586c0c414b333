import { useLayoutEffect, useReducer } from 'preact/hooks';
import { keep, kept } from './kept.js';

/** The fields on show, of which several may hold one draft. */
const fields = new Set<{ key: string; draw(): void }>();
/** What was typed in this tab. Another tab may store other text for the same field, which must not be sent from here. */
const typedHere = new Map<string, string>();

export function draftAt(key: string): string {
  return typedHere.get(key) ?? kept(`draft ${key}`) ?? '';
}

/** For what all tabs are to share. */
export function setDraft(key: string, text: string): void {
  typedHere.delete(key);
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
  const setText = (text: string): void => {
    setDraft(key, text);
    typedHere.set(key, text);
  };
  return [draftAt(key), setText];
}
