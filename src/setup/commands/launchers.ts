// Programs that only start another: `npx vitest`, `uv run pytest`, `python -m mypy`.
import { firstOperand } from './model.js';

interface Launcher {
  /** Matches the command's first words, joined by spaces. */
  start: RegExp;
  /** Its options that take a value. */
  valued?: RegExp;
}

const NONE = /^$/;
const LAUNCHERS: Launcher[] = [
  { start: /^(env|cross-env|time|exec|nice|xvfb-run|timeout \d\w*) / },
  { start: /^(ba)?sh (?=\S*(mvn|gradle)w )/ },
  { start: /^xargs /, valued: /^-[nIPL]$/ },
  { start: /^dotenv /, valued: /^-[ecv]$/ },
  { start: /^(npx|bunx|pnpx|(npm|pnpm|yarn) (exec|dlx)) /, valued: /^(-p|--package)$/ },
  {
    start: /^(c8|nyc) (?!report|check-coverage|merge)/,
    valued: /^(-[rxnoe]|--(reporter|exclude|include|require|lines|branches|functions|statements|reports?-dir|config))$/,
  },
  {
    start: /^(uv run|uvx|uv tool run|pipx run) /,
    valued:
      /^(-p|--(python|with|with-editable|with-requirements|(only-|no-)?group|extra|package|from|spec|resolution|env-file|directory|project))$/,
  },
  { start: /^(poetry|pipenv|pdm) run / },
  { start: /^coverage run /, valued: /^--(source|include|omit|rcfile|context|data-file)$/ },
  { start: /^python[\d.]*(?=( -[a-ln-zA-Z]\S*( (dev|error|ignore|default)\S*)?)* -I?m )/, valued: /^-[WX]$/ },
];

/** Where the program is among a command's words, and what comes before it but variables. */
export function unwrap(words: readonly string[]): { at: number; launchers: string[][] } {
  const launchers: string[][] = [];
  for (let at = 0; ; ) {
    while (isAssignment(words[at] ?? '')) at++;
    const line = [programName(words[at] ?? ''), ...words.slice(at + 1, at + 12)].join(' ');
    const launcher = LAUNCHERS.find(({ start }) => start.test(line));
    if (!launcher) return { at, launchers };
    const own = launcher.start.exec(line)?.[0].trim().split(' ').length ?? 1;
    const next = firstOperand(words, launcher.valued ?? NONE, at + own);
    if (next >= words.length) return { at, launchers };
    launchers.push([programName(words[at] ?? ''), ...words.slice(at + 1, next)]);
    at = next;
  }
}

export function isAssignment(word: string): boolean {
  return /^[A-Za-z_]\w*=/.test(word);
}

/** A program in the project's installed packages goes by its name. */
export function programName(word: string): string {
  return word
    .replace(/^(.*\/)?(node_modules\/(\.bin|[\w-]+\/bin)|\.?venv\/bin)\/_?/, '')
    .replace(/^py\.test$/, 'pytest');
}
