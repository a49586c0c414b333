// Tells what a person typed: words for the planner, or the name of something.
import { existsSync } from 'node:fs';

/** A space, or a script that is written without them. */
const SENTENCE = /\S\s+\S|[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]/u;
/** One word with a contract's ending, or any text that starts as a path does and ends so. */
const CONTRACT_PATH = /^(\S*|(\.{0,2}|~|[\w.-]+)\/.*)\.(ya?ml|jsonl?|md|markdown)$/i;

/** One word is never a goal: it is far more often a slip, and a goal costs tokens. */
export function namesFile(typed: string): boolean {
  return typed.trim() !== '' && (!SENTENCE.test(typed) || CONTRACT_PATH.test(typed) || existsSync(typed));
}
