import { Composer, type CST, type Document, isScalar, Lexer, Parser, type YAMLError } from 'yaml';
import { clip } from '../../common/caps.js';
import { ContractError, type Diagnostic, diagnostic } from '../diagnostic.js';
import { refusal } from './source.js';
import type { Placer } from './text.js';
import { refuseHugeYaml } from './yaml-size.js';

const DEEPEST = 64;
const MOST_SYNTAX_ERRORS = 20;
/** Errors and documents cost a kilobyte each, and a file can hold millions. */
const MOST_KEPT = 1000;
const ONE_DOCUMENT = 'Remove the `---` line, or keep one document in each file.';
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
  refuseHugeYaml(text, place);
  // The library's own test for repeated keys is quadratic.
  const composer = withFewErrors(new Composer({ uniqueKeys: false }));
  const documents = [...composer.compose(tokensOf(text, place), true, text.length)];
  const errors = documents.flatMap((document) => document.errors);
  if (errors.length > 0) throw new ContractError(syntaxErrors(errors, text, place));
  const [first, second] = documents.filter(({ contents }) => contents && !(isScalar(contents) && !contents.source));
  if (second) throw refusal('syntax', 'the file holds a second YAML document', ONE_DOCUMENT, place(second.range[0]));
  return first ?? (documents[0] as Document.Parsed);
}

/** The library has no option for this. Its warnings are not used. */
function withFewErrors(composer: Composer): Composer {
  type OnError = (source: unknown, code: string, message: string, isWarning?: boolean) => void;
  const keep: OnError = Reflect.get(composer, 'onError');
  let errors = 0;
  const onError: OnError = (source, code, message, isWarning) => {
    if (!isWarning && ++errors <= MOST_KEPT) keep(source, code, message);
  };
  return Object.assign(composer, { onError });
}

/** Watches the parser as it goes, so that deep nesting is refused before it fills the stack. */
function* tokensOf(text: string, place: Placer): Generator<CST.Token> {
  const parser = new Parser();
  let [errors, documents] = [0, 0];
  for (const lexeme of new Lexer().lex(text)) {
    for (const token of parser.next(lexeme)) {
      if (token.type === 'error' && ++errors > MOST_KEPT) return;
      if ((token.type === 'document' || token.type === 'doc-end') && ++documents > MOST_KEPT)
        throw refusal('syntax', 'the file holds many YAML documents', ONE_DOCUMENT, place(token.offset));
      yield token;
    }
    if (parser.stack.length > DEEPEST) {
      const problem = `values are nested more than ${DEEPEST} deep`;
      throw refusal('too-large', problem, 'Look for brackets that are not closed.', place(parser.offset));
    }
  }
  yield* parser.end();
}

function syntaxErrors(errors: YAMLError[], text: string, place: Placer): Diagnostic[] {
  const likely = LIKELY_CAUSES.filter(([sign]) => sign.test(text)).map(([, advice]) => advice);
  const advice = likely.join(' ') || TEXT_IN_QUOTES;
  const byLine = new Map<number, Diagnostic>();
  for (const { message, pos } of errors) {
    const at = place(...pos);
    const problem = `this is not YAML or JSON: ${clip(message, 200)}`;
    if (!byLine.has(at.line)) byLine.set(at.line, diagnostic('syntax', problem, advice, at));
    if (byLine.size === MOST_SYNTAX_ERRORS) break;
  }
  return [...byLine.values()];
}
