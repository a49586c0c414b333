// The lexer alone is ten times as fast as the parser, so a first pass with it refuses a huge file quickly.
import { CST, Lexer } from 'yaml';
import { limits } from '../../common/limits.js';
import type { ContractError } from '../diagnostic.js';
import { refusal } from './source.js';
import type { Placer } from './text.js';

/** Each costs the parser some hundred bytes. 10,000 ordinary tasks have under a million. */
const MOST_LEXEMES = 2_500_000;
const MARKERS = new Set([CST.DOCUMENT, CST.FLOW_END, CST.SCALAR]);
const TASKS_KEYS = new Set(['tasks', '"tasks"', "'tasks'"]);

/** Throws a ContractError past the limit of tokens or of tasks. */
export function refuseHugeYaml(text: string, place: Placer): void {
  const tasks = new TaskCounter();
  let [lexemes, offset, lineStart] = [0, 0, 0];
  for (const lexeme of new Lexer().lex(text)) {
    if (++lexemes > MOST_LEXEMES) {
      const problem = `the file is over the limit of ${MOST_LEXEMES.toLocaleString('en')} YAML tokens`;
      throw refusal('too-large', problem, 'Move data into files and list them under `inputs`.', place(offset));
    }
    if (lexeme.length === 1 && MARKERS.has(lexeme)) continue;
    if (lexeme !== '' && !' \t\n#'.includes(lexeme.charAt(0))) tasks.take(lexeme, offset - lineStart);
    if (tasks.count > limits.tasks) throw tooManyTasks(place(offset));
    offset += lexeme.length;
    if (lexeme.endsWith('\n')) lineStart = offset;
  }
}

export function tooManyTasks(place: ReturnType<Placer>): ContractError {
  const problem = `the contract is over the limit of ${limits.tasks.toLocaleString('en')} tasks`;
  return refusal('too-many-tasks', problem, 'Merge tasks, or split the work into several runs.', place);
}

/** Counts the items of the top `tasks` list. In an unusual layout it counts too few, which validation then catches. */
class TaskCounter {
  count = 0;
  private brackets = 0;
  private isJson: boolean | undefined;
  /** Lexemes since the key. */
  private sinceKey = Number.POSITIVE_INFINITY;
  private list: { column: number } | { brackets: number } | undefined;

  take(lexeme: string, column: number): void {
    this.isJson ??= lexeme === '{';
    if (lexeme === '[' || lexeme === '{') this.brackets++;
    else if (lexeme === ']' || lexeme === '}') this.brackets--;
    const isAtTop = this.isJson ? this.brackets === 1 : column === 0 && this.brackets === 0 && lexeme !== '-';
    if (isAtTop) this.list = undefined;
    this.sinceKey = isAtTop && TASKS_KEYS.has(lexeme) ? 0 : this.sinceKey + 1;
    if (this.sinceKey === 2 && lexeme === '-') this.list = { column };
    if (this.sinceKey === 2 && lexeme === '[') this.list = { brackets: this.brackets };
    if (!this.list) return;
    // A list in brackets may end in a comma, so its last item goes uncounted.
    if ('column' in this.list) this.count += Number(lexeme === '-' && column === this.list.column);
    else this.count += Number(lexeme === ',' && this.brackets === this.list.brackets);
  }
}
