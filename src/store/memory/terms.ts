const SEARCHED_LENGTH = 4000;
const COMMON = new Set(
  `a an and are as at be but by can do does for from has have how i if in is it its not of on or so that the their then
  there this to was we were what when where which who why will with you your`.split(/\s+/),
);

/** Words, with identifiers split and plurals cut. Chinese and Japanese have no spaces, so there it is each pair of characters. */
export function termsOf(text: string): string[] {
  const spaced = text
    .slice(0, SEARCHED_LENGTH)
    .normalize('NFKC')
    .replace(/(\p{Ll})(\p{Lu})/gu, '$1 $2')
    .toLowerCase();
  const unspaced = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]+/gu;
  const words = spaced.replace(unspaced, ' ').match(/[\p{L}\p{M}\p{N}]+/gu) ?? [];
  return [
    ...words.filter((word) => !COMMON.has(word)).map((word) => word.replace(/(?<=\p{L}{2}[^s])s$/u, '')),
    ...(spaced.match(unspaced) ?? []).flatMap(pairsOf),
  ];
}

function pairsOf(run: string): string[] {
  const characters = [...run];
  return characters.length === 1 ? characters : characters.slice(1).map((next, at) => characters[at] + next);
}
