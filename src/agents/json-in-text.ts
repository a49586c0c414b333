import { messageOf } from '../common/errors.js';

/** A `fault` completes the sentence "JSON that ...". */
export type FoundJson = { value: unknown } | { fault: string; source: string };

/** The outermost JSON objects in a text that may have prose and code fences around them. Takes linear time. */
export function jsonObjectsIn(text: string): FoundJson[] {
  // Amid other text, empty braces are more likely code.
  if (/^\{\s*\}$/.test(text.trim())) return [{ value: {} }];
  const found: FoundJson[] = [];
  const opening = /\{\s*"/g;
  for (let start = opening.exec(text); start; start = opening.exec(text)) {
    const end = endOfObject(text, start.index);
    const source = text.slice(start.index, end);
    if (end === undefined) return [...found, { fault: 'is cut off before its closing brace', source }];
    try {
      found.push({ value: JSON.parse(source) });
    } catch (error) {
      found.push({ fault: `is not valid (${messageOf(error)})`, source });
    }
    opening.lastIndex = end;
  }
  return found;
}

function endOfObject(text: string, start: number): number | undefined {
  let depth = 0;
  let inString = false;
  for (let index = start; index < text.length; index++) {
    const character = text[index];
    if (character === '"') inString = !inString;
    else if (inString) index += character === '\\' ? 1 : 0;
    else if (character === '{') depth++;
    else if (character === '}' && --depth === 0) return index + 1;
  }
  return undefined;
}
