// Enough of the shell's grammar to tell which programs a script starts. Nothing is run.

export interface ShellCommand {
  /** Without quotes and redirections. A subshell's ends are the commands `(` and `)`. */
  words: string[];
  /** The same words, as they were written. */
  written: string[];
  /** The scripts in its `$(…)`. */
  inner: string[];
  /** It is in a branch or a loop, is fed by a pipe, or runs only if another fails. */
  isConditional: boolean;
  /** The operator that ends it. */
  operator: string;
}

/** How a failure comes to nothing: by `|| true` and its like, or behind the success of a later command. */
export type Ignored = 'excused' | 'hidden';

const OPERATOR = /&&|\|\||;;|[;|&()\n]/y;
const REDIRECTION = /(?:\d*[<>]&[\d-]|(?:\d*|&)(?:<<<|<<-?|>>|[<>])(?!\())/y;
const OPENERS = new Set(['if', 'for', 'while', 'until', 'case', '{']);
const CLOSERS = new Set(['fi', 'done', 'esac', '}']);
const KEYWORDS = new Set([...OPENERS, ...CLOSERS, 'then', 'else', 'elif', 'do', '!']);

export function shellCommands(script: string): ShellCommand[] {
  const commands: ShellCommand[] = [];
  let current = emptyCommand();
  let depth = 0;
  let hereEnd: string | undefined;
  let at = 0;
  const match = (pattern: RegExp): string | undefined => {
    pattern.lastIndex = at;
    const found = pattern.exec(script)?.[0];
    at += found?.length ?? 0;
    return found;
  };
  const end = (operator: string): void => {
    const isEmpty = current.words.length === 0;
    const isHeader = current.words[0] === 'for' || current.words[0] === 'case';
    for (let word = current.words[0] ?? ''; KEYWORDS.has(word); word = current.words[0] ?? '') {
      depth = Math.max(0, depth + Number(OPENERS.has(word)) - Number(CLOSERS.has(word)));
      current.words.shift();
      current.written.shift();
    }
    const isConditional = current.isConditional || depth > 0;
    const last = commands.at(-1);
    if (current.words.length > 0 && !isHeader) commands.push({ ...current, isConditional, operator });
    else if (last?.words[0] === ')' && !last.operator) last.operator = operator;
    if (operator === '(' || operator === ')') commands.push({ ...emptyCommand(), words: [operator] });
    current = {
      ...emptyCommand(),
      isConditional: operator === '||' || operator === '|' || (isEmpty && current.isConditional),
    };
  };
  while (at < script.length) {
    if (match(/(?:[ \t]|\\\n)+|#.*/y)) continue;
    const redirection = match(REDIRECTION);
    if (redirection) {
      if (/&[\d-]$/.test(redirection)) continue;
      match(/[ \t]*/y);
      const target = wordAt(script, at);
      at = target.end;
      if (/^<<-?$/.test(redirection)) hereEnd = target.word;
      continue;
    }
    // A function's name, or a pattern of `case`.
    if (
      current.words.length === 0 &&
      match(depth > 0 ? /(?:function )?[\w-]+ *\(\)|[\w*|"'.-]+\)/y : /(?:function )?[\w-]+ *\(\)/y)
    )
      continue;
    const operator = match(OPERATOR);
    if (operator) {
      end(operator);
      if (operator !== '\n' || hereEnd === undefined) continue;
      while (at < script.length && match(/[^\n]*\n?/y)?.trim() !== hereEnd);
      hereEnd = undefined;
      continue;
    }
    const { word, inner, end: next } = wordAt(script, at);
    current.words.push(word);
    current.written.push(script.slice(at, next));
    current.inner.push(...inner);
    at = Math.max(next, at + 1);
  }
  end('\n');
  return commands;
}

/** For each command, whether its script passes though it fails. `settings` is any text that may set the shell's options. */
export function ignoredFailures(commands: readonly ShellCommand[], settings: string): (Ignored | undefined)[] {
  const lines = commands.map(({ words }) => words.join(' '));
  const stopsAtFailure = /errexit|(\bset|sh|SHELLFLAGS\W*)( -\w+)* -[a-z]*e/.test(settings);
  const seesPipes = settings.includes('pipefail');
  const lastRead = lines.findLastIndex((line) => /\$\{?(\?|PIPESTATUS)/.test(line));
  const lastExit = lines.findLastIndex((line) => /^(false|(exit|return)(?! 0$))( |$)/.test(line));
  const lastCommand = lines.findLastIndex((line) => line !== ')');
  const ignored: (Ignored | undefined)[] = [];
  // What becomes of a failure of the pipeline that the loop, going backwards, is in.
  let fate: Ignored | undefined;
  let isFiltered = false;
  for (const [at, { operator, isConditional }] of [...commands.entries()].reverse()) {
    const next = lines[at + 1] ?? '';
    if (operator === '||') {
      const isExcused = /^(true|:|exit 0)$/.test(next) || (/^(echo|printf) /.test(next) && lastExit < at);
      fate = isExcused ? 'excused' : undefined;
    } else if (/^[;\n]$/.test(operator) && next !== ')') {
      const isLast = at >= lastCommand || (isConditional && commands[at - 1]?.operator !== '|');
      fate = stopsAtFailure || isLast || lastExit > at ? undefined : 'hidden';
    }
    // A reporter such as tap-spec fails for the tests that feed it. These do not.
    if (operator !== '|')
      isFiltered = !seesPipes && /^(tee|cat|head|tail|sed|sort|tr|column|grep -\w*v\w*)( |$)/.test(lines[at] ?? '');
    if (lastRead <= at) ignored[at] = fate ?? (operator === '|' && isFiltered ? 'hidden' : undefined);
  }
  return ignored;
}

/** Fills in the variables that the script itself sets to plain text, each with its first value, and drops `"$@"`. */
export function withVariables(script: string): string {
  const values = new Map<string, string>();
  for (const [, name = '', ...value] of script.matchAll(
    /^[ \t]*(?:export )?(\w+)=(?:"([\w ./,=:-]*)"|'([\w ./,=:-]*)'|([\w./-]*))$/gm,
  ))
    if (!values.has(name)) values.set(name, value.join(''));
  return script
    .replace(/"\$\{?[@*]\}?"|\$\{?[@*]\}?/g, '')
    .replace(
      /\$(?:\{(\w+)\}|(\w+))/g,
      (whole, braced?: string, bare?: string) => values.get(braced ?? bare ?? '') ?? whole,
    );
}

/** Whether a word, as written, means something else outside its script, or in a shell other than bash. */
export function isUnsettled(written: string): boolean {
  return /\$(?!\(|PWD\b|["']?$)|[<>]\(/.test(written.replace(/'[^']*'/g, '')) || written.includes('${{');
}

function emptyCommand(): ShellCommand {
  return { words: [], written: [], inner: [], isConditional: false, operator: '' };
}

function wordAt(script: string, start: number): { word: string; inner: string[]; end: number } {
  const inner: string[] = [];
  let word = '';
  let quote = '';
  let at = start;
  for (; at < script.length; at++) {
    const char = script.charAt(at);
    if (char === quote) quote = '';
    else if (quote === "'") word += char;
    else if (char === '\\') word += script.charAt(++at).replace('\n', '');
    else if (char === '`' || (script[at + 1] === '(' && (quote ? '$' : '$<>').includes(char))) {
      const close = char === '`' ? script.indexOf('`', at + 1) : closingBracket(script, at + 1);
      const last = close < 0 ? script.length : close;
      inner.push(script.slice(at + (char === '`' ? 1 : 2), last));
      word += '$(…)';
      at = last;
    } else if (quote) word += char;
    else if (char === '"' || char === "'") quote = char;
    else if (' \t\n;|&()<>'.includes(char)) break;
    else word += char;
  }
  return { word, inner, end: at };
}

/** Where the bracket at `open` closes, or -1. */
export function closingBracket(text: string, open: number): number {
  const [left, right] = text[open] === '{' ? '{}' : '()';
  for (let at = open, depth = 0; at < text.length; at++) {
    depth += Number(text[at] === left) - Number(text[at] === right);
    if (depth === 0) return at;
  }
  return -1;
}
