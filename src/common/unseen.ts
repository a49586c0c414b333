// Names for the characters of a file that a reader would miss.

/** What shows as nothing or as a space, or reorders its neighbours. What joins an emoji is left to do so. */
export const UNSEEN =
  /((?![\t ])(?!(?<=\p{Extended_Pictographic}|\p{Emoji_Modifier}|\p{Extended_Pictographic}\ufe0f)(?:\ufe0f|\u200d(?=\p{Extended_Pictographic})))[\p{Cc}\p{Cf}\p{Cs}\p{Z}\p{Default_Ignorable_Code_Point}])/gu;
const NAMES: Record<string, string> = { '\r': 'CR', '\n': 'LF', '\0': 'NUL', '\ufeff': 'BOM' };

export function nameOfUnseen(character: string): string {
  const code = character.codePointAt(0) ?? 0;
  const hex = code.toString(16).toUpperCase();
  // See `decodeExactly`.
  if (code >= 0xdc80 && code <= 0xdcff) return `\\x${hex.slice(2)}`;
  return NAMES[character] ?? `U+${hex.padStart(4, '0')}`;
}

/** For a terminal. Line feeds stay. */
export function withUnseenNamed(text: string): string {
  return text.replace(UNSEEN, (character) => (character === '\n' ? character : `<${nameOfUnseen(character)}>`));
}
