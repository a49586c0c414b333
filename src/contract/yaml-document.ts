import { Composer, CST, type Document, isScalar, Lexer, Parser, type YAMLError } from 'yaml';
import { limits } from '../common/limits.js';
import { ContractError, type Diagnostic, diagnostic } from './diagnostic.js';
import { refusal } from './source.js';
import type { Placer } from './text.js';

const DEEPEST = 64;
/** Each costs the parser some hundred bytes. 10,000 ordinary tasks have under a million. */
const MOST_LEXEMES = 2_500_000;
const MOST_SYNTAX_ERRORS = 20;
const TEXT_IN_QUOTES =
  'Check the indentation, and put quotes around text that holds ": " or starts with [ { * & ! @ or `.';
/** The parser trips some way after these, and blames something else. */
const LIKELY_CAUSES: [sign: RegExp, advice: string][] = [
  [/^```/m, 'Remove the Markdown fence (```) around it.'],
  [/^ *\t+(- |\w+:)/m, 'Indent with spaces, not tabs.'],
  [/(^ *|:|-)\u00a0/m, 'Replace its no-break spaces with plain ones.'],
  [/^ *(- )?\w+：/m, 'Write ": " after a key, not the full-width "：".'],
  [/^ {0,4}\/\//m, 'Remove the `//` comments.'],
];

/** Throws a ContractError unless the text is one YAML or JSON document. */
export function parseYaml(text: string, place: Placer): Document.Parsed {
  // The library's own test for repeated keys is quadratic.
  const composer = new Composer({ uniqueKeys: false });
  const documents = [...composer.compose(tokensOf(text, place), true, text.length)];
  const errors = documents.flatMap((document) => document.errors);
  if (errors.length > 0) throw new ContractError(syntaxErrors(errors, text, place));
  const [first, second] = documents.filter(({ contents }) => contents && !(isScalar(contents) && !contents.source));
  if (second) {
    const advice = 'Remove the `---` line, or keep one document in each file.';
    throw refusal('syntax', 'the file holds a second YAML document', advice, place(second.range[0]));
  }
  return first ?? (documents[0] as Document.Parsed);
}

/** Watches the parser as it goes, so that a file past a limit is refused before it fills memory. */
function* tokensOf(text: string, place: Placer): Generator<CST.Token> {
  const parser = new Parser();
  let lexemes = 0;
  for (const lexeme of new Lexer().lex(text)) {
    yield* parser.next(lexeme);
    if (++lexemes > MOST_LEXEMES) {
      const problem = `the file is over the limit of ${MOST_LEXEMES.toLocaleString('en')} YAML tokens`;
      throw refusal('too-large', problem, 'Move data into files and list them under `inputs`.', place(parser.offset));
    }
    if (parser.stack.length > DEEPEST) {
      const problem = `values are nested more than ${DEEPEST} deep`;
      throw refusal('too-large', problem, 'Look for brackets that are not closed.', place(parser.offset));
    }
    // A flow list may end in an empty item.
    if (tasksSoFar(parser.stack) > limits.tasks + 1) throw tooManyTasks(place(parser.offset));
  }
  yield* parser.end();
}

export function tooManyTasks(place: ReturnType<Placer>): ContractError {
  const problem = `the contract is over the limit of ${limits.tasks.toLocaleString('en')} tasks`;
  return refusal('too-many-tasks', problem, 'Merge tasks, or split the work into several runs.', place);
}

function tasksSoFar(stack: CST.Token[]): number {
  const [top, list] = [stack[1], stack[2]];
  if (!CST.isCollection(top) || !CST.isCollection(list) || list.items.length <= limits.tasks) return 0;
  return CST.resolveAsScalar(top.items.at(-1)?.key)?.value === 'tasks' ? list.items.length : 0;
}

function syntaxErrors(errors: YAMLError[], text: string, place: Placer): Diagnostic[] {
  const likely = LIKELY_CAUSES.filter(([sign]) => sign.test(text)).map(([, advice]) => advice);
  const advice = likely.join(' ') || TEXT_IN_QUOTES;
  const byLine = new Map<number, Diagnostic>();
  for (const { message, pos } of errors) {
    const at = place(...pos);
    const problem = `this is not YAML or JSON: ${message.slice(0, 200)}`;
    if (!byLine.has(at.line)) byLine.set(at.line, diagnostic('syntax', problem, advice, at));
    if (byLine.size === MOST_SYNTAX_ERRORS) break;
  }
  return [...byLine.values()];
}
