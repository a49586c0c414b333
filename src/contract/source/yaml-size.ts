// The lexer alone is ten times as fast as the parser, so a first pass with it refuses a huge file quickly.
import { CST, Lexer } from 'yaml';
import { limits } from '../../common/limits.js';
import type { ContractError } from '../diagnostic.js';
import { type Excess, TOO_MANY_CLAUSES, TOO_MANY_VALUES } from './excess.js';
import { refusal } from './source.js';
import type { Placer } from './text.js';
import { AliasCounter, TaskCounter, TaskSize } from './yaml-counters.js';

const MOST_LEXEMES = 2_500_000;
/** What the parser may hold at once, so that a heap of 512 MB serves. 10,000 tasks of 15 lines need about 260 MB. */
const MOST_PARSER_MB = 400;
/** As measured: what the parser holds for a lexeme, and besides for the item or collection that one begins. */
const LEXEME_BYTES = 64;
const ITEM_BYTES = 700;
const COLLECTION_BYTES = 1100;
/** It builds text of several lines a line at a time, and text in double quotes, past its start, a letter at a time. */
const [LINE_BYTES, LETTER_BYTES, FREE_LETTERS] = [150, 32, 14];
/** In a shorter text a task that is too large is left to the full reading, which lists the other faults with it. */
const QUICKLY_PARSED_LETTERS = 250_000;
const MARKERS = new Set([CST.DOCUMENT, CST.FLOW_END, CST.SCALAR]);

/** Throws a ContractError past the limit of tokens, memory, tasks or aliases, or of one task's size. */
export function refuseHugeYaml(text: string, place: Placer): void {
  const [tasks, aliases] = [new TaskCounter(), new AliasCounter()];
  let [lexemes, offset, lineStart, brackets, startsLine] = [0, 0, 0, 0, true];
  let bytes = 0;
  let task = { number: 0, offset, size: new TaskSize() };
  for (const lexeme of new Lexer().lex(text)) {
    if (++lexemes > MOST_LEXEMES) throw tooMuchData(`${MOST_LEXEMES.toLocaleString('en')} YAML tokens`, place(offset));
    bytes += LEXEME_BYTES + bytesBegunBy(lexeme) + bytesOfText(lexeme);
    if (bytes > MOST_PARSER_MB * 2 ** 20)
      throw tooMuchData(`${MOST_PARSER_MB} MB of memory to parse it, which is about 400,000 values`, place(offset));
    if (lexeme.length === 1 && MARKERS.has(lexeme)) continue;
    if (lexeme !== '' && lexeme !== '---' && !' \t\n#%'.includes(lexeme.charAt(0))) {
      if (lexeme === ']' || lexeme === '}') brackets--;
      const word = { text: lexeme, column: offset - lineStart, brackets, startsLine };
      if (lexeme === '[' || lexeme === '{') brackets++;
      startsLine = false;
      tasks.take(word);
      if (tasks.count > limits.tasks) throw tooManyTasks(place(offset));
      aliases.take(word, tasks.current);
      if (aliases.count > limits.aliasesPerTask) throw tooManyAliases(place(offset, offset + lexeme.length));
      if (tasks.current && text.length > QUICKLY_PARSED_LETTERS) {
        if (tasks.current !== task.number) task = { number: tasks.current, offset, size: new TaskSize() };
        task.size.take(word);
        const excess = excessOf(task.size);
        if (excess)
          throw refusal('too-large', `task number ${task.number} ${excess.problem}`, excess.advice, place(task.offset));
      }
    }
    offset += lexeme.length;
    if (lexeme.endsWith('\n')) [lineStart, startsLine] = [offset, true];
  }
}

function excessOf({ clauses, values }: TaskSize): Excess | undefined {
  if (clauses > limits.clausesPerTask) return TOO_MANY_CLAUSES;
  return values > limits.valuesPerTask ? TOO_MANY_VALUES : undefined;
}

function bytesBegunBy(lexeme: string): number {
  if (lexeme === '[' || lexeme === '{') return COLLECTION_BYTES;
  const isProperty = lexeme.startsWith('&') || lexeme.startsWith('!');
  return isProperty || (lexeme.length === 1 && ',-?:'.includes(lexeme)) ? ITEM_BYTES : 0;
}

function bytesOfText(lexeme: string): number {
  let bytes = lexeme.startsWith('"') ? Math.max(0, lexeme.length - FREE_LETTERS) * LETTER_BYTES : 0;
  for (let at = lexeme.indexOf('\n', 1); at >= 0; at = lexeme.indexOf('\n', at + 1)) bytes += LINE_BYTES;
  return bytes;
}

function tooMuchData(limit: string, place: ReturnType<Placer>): ContractError {
  const advice = 'Move data into files and list them under `inputs`, or split the work into several runs.';
  return refusal('too-large', `the file is over the limit of ${limit}`, advice, place);
}

export function tooManyTasks(place: ReturnType<Placer>): ContractError {
  const problem = `the contract is over the limit of ${limits.tasks.toLocaleString('en')} tasks`;
  return refusal('too-many-tasks', problem, 'Merge tasks, or split the work into several runs.', place);
}

export function tooManyAliases(place: ReturnType<Placer>): ContractError {
  const problem = `this is over the limit of ${limits.aliasesPerTask} YAML aliases expanded per task`;
  return refusal('too-large', problem, 'Write the values out, or nest fewer aliases.', place);
}
