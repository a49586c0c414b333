import { shellWord } from '../../../common/shell-word.js';

/** A job of the project's CI, whichever service runs it. */
export interface Job {
  file: string;
  scripts: JobScript[];
  /** What it has that a worktree has not, in words that follow "CI gives it". */
  needs?: string;
  /** Why its commands may not pass here. */
  doubt?: string;
  /** It hands work to a workflow or an action that is not among the files. */
  isPartial?: boolean;
}

export interface JobScript {
  text: string;
  dir: string;
  /** Assignments to put before each command. */
  variables: string[];
  needs?: string;
  /** It is for one system, one version or one special case. */
  isVariant?: boolean;
}

/** Variables that change what tests do, and mean the same on any machine. */
const CARRIED = /^(TZ|NODE_ENV|NODE_OPTIONS|PYTHONPATH|DJANGO_SETTINGS_MODULE|CGO_ENABLED)$/;
const NOISE =
  /COLOR|^(CI|TERM|LANG|LC_\w+|RUST\w*|CARGO_\w+|GO111MODULE|GOPATH|GOTOOLCHAIN|PIP_\w+|UV_\w+|PYTHON\w+|HUSKY)$|_VERSION$/;

export function carriedVariables(env: Record<string, string>): string[] {
  return Object.entries(env).flatMap(([name, value]) =>
    CARRIED.test(name) && !value.includes('$') ? `${name}=${shellWord(value)}` : [],
  );
}

/** Whether a step's own variables make it a special case. */
export function hasOwnVariables(env: Record<string, string>): boolean {
  return Object.keys(env).some((name) => !CARRIED.test(name) && !NOISE.test(name));
}

/** Whether assignments before a command, such as `GOARCH=386`, make it a special case. */
export function setsVariables({ command = '' }: { command?: string }): boolean {
  const name = /^(\w+)=/.exec(command)?.[1];
  return name !== undefined && name !== 'CI' && !CARRIED.test(name);
}
