// The lexer alone is ten times as fast as the parser, so a first pass with it refuses a huge file quickly.
import { CST, Lexer } from 'yaml';
import { limits } from '../../common/limits.js';
import type { ContractError } from '../diagnostic.js';
import { refusal } from './source.js';
import type { Placer } from './text.js';
import { AliasCounter, TaskCounter } from './yaml-counters.js';

/** Each costs the parser some hundred bytes. 10,000 ordinary tasks have under a million. */
const MOST_LEXEMES = 2_500_000;
const MARKERS = new Set([CST.DOCUMENT, CST.FLOW_END, CST.SCALAR]);

/** Throws a ContractError past the limit of tokens, tasks or aliases. */
export function refuseHugeYaml(text: string, place: Placer): void {
  const [tasks, aliases] = [new TaskCounter(), new AliasCounter()];
  let [lexemes, offset, lineStart, brackets, startsLine] = [0, 0, 0, 0, true];
  for (const lexeme of new Lexer().lex(text)) {
    if (++lexemes > MOST_LEXEMES) {
      const problem = `the file is over the limit of ${MOST_LEXEMES.toLocaleString('en')} YAML tokens`;
      throw refusal('too-large', problem, 'Move data into files and list them under `inputs`.', place(offset));
    }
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
    }
    offset += lexeme.length;
    if (lexeme.endsWith('\n')) [lineStart, startsLine] = [offset, true];
  }
}

export function tooManyTasks(place: ReturnType<Placer>): ContractError {
  const problem = `the contract is over the limit of ${limits.tasks.toLocaleString('en')} tasks`;
  return refusal('too-many-tasks', problem, 'Merge tasks, or split the work into several runs.', place);
}

export function tooManyAliases(place: ReturnType<Placer>): ContractError {
  const problem = `this is over the limit of ${limits.aliasesPerTask} YAML aliases expanded per task`;
  return refusal('too-large', problem, 'Write the values out, or nest fewer aliases.', place);
}
