// Sentences that cannot all be true, found from their form: one denies another, or gives the same subject another value.

export interface Statement {
  by: string;
  text: string;
}

export interface Contradiction {
  /** Each thing that was said, and who said it. */
  sides: { text: string; by: string[] }[];
}

const DENIAL = /\b(?:not|never|no)\b|[不没]/g;
const FILLER = /\b(?:a|an|the|do|does|did|always|any|that|i|we|assumed?|assumes|assuming)\b/g;
const VALUED = /^(.+?)(?: (?:is|are|equals) | ?[:=] ?)(.+)$/;
// Only values of one kind exclude each other: "prices are in cents" and "prices are integers" can both hold.
const KINDS = [/^in /, /^v?\d/, /^(true|false)$/, /^(on|off|enabled|disabled)$/, /^(required|optional)$/];

export function contradictions(statements: readonly Statement[]): Contradiction[] {
  const topics = new Map<string, Map<string, Contradiction['sides'][number]>>();
  for (const { by, text } of statements) {
    for (const [topic, stance] of stancesOf(text)) {
      const sides = topics.get(topic) ?? new Map();
      const side = sides.get(stance) ?? { text, by: [] };
      if (side.by.at(-1) !== by) side.by.push(by);
      topics.set(topic, sides.set(stance, side));
    }
  }
  return [...topics.values()]
    .map((sides) => ({ sides: [...sides.values()] }))
    .filter(({ sides }) => sides.length > 1 && new Set(sides.flatMap(({ by }) => by)).size > 1);
}

function stancesOf(text: string): [topic: string, stance: string][] {
  const plain = text
    .toLowerCase()
    .replace(/\bcan(?:no|['’])t\b/g, 'can not')
    .replace(/\bwon['’]t\b/g, 'will not')
    .replace(/n['’]t\b/g, ' not');
  const isDenied = (plain.match(DENIAL)?.length ?? 0) % 2 === 1;
  const claim = plain
    .replace(DENIAL, '')
    .replace(FILLER, '')
    .replace(/[`"]/g, '')
    .replace(/\s+/g, ' ')
    .trim()
    .replace(/[.!。]$/, '');
  const [, subject = '', value = ''] = VALUED.exec(claim) ?? [];
  const kind = isDenied ? -1 : KINDS.findIndex((pattern) => pattern.test(value));
  const stances: [string, string][] = [[stemmed(claim), String(isDenied)]];
  return kind < 0 ? stances : [...stances, [`${kind}: ${stemmed(subject)}`, stemmed(value)]];
}

/** So that "uses" meets "does not use". */
function stemmed(text: string): string {
  return text.replace(/\bhas\b/g, 'have').replace(/(?<=\w\w)(?:e?s|e)\b/g, '');
}
