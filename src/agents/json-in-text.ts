import { messageOf } from '../common/errors.js';

export interface FoundJson {
  objects: unknown[];
  /** What is wrong with the last thing that began like an object, as the rest of the sentence "JSON that ...". */
  fault?: string;
}

/** The outermost JSON objects in a text that may have prose and code fences around them. Takes linear time. */
export function jsonObjectsIn(text: string): FoundJson {
  const objects: unknown[] = [];
  let fault: string | undefined;
  const opening = /\{\s*"/g;
  for (let start = opening.exec(text); start; start = opening.exec(text)) {
    const end = endOfObject(text, start.index);
    if (end === undefined) return { objects, fault: 'is cut off before its closing brace' };
    try {
      objects.push(JSON.parse(text.slice(start.index, end)));
      fault = undefined;
    } catch (error) {
      fault = `is not valid (${messageOf(error)})`;
    }
    opening.lastIndex = end;
  }
  return { objects, fault };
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
