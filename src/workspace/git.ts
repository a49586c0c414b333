import { spawn, spawnSync } from 'node:child_process';
import { Readable } from 'node:stream';
import { codeOf, TroupeError } from '../common/errors.js';
import { printable } from '../common/printable.js';
import type { Environment } from '../system/process.js';

export interface GitOptions {
  input?: string | Buffer | Readable;
  env?: Environment;
  /** Settings for this call, each as `key=value`. */
  config?: readonly string[];
  /** Takes standard output in place of the result. Git is stopped once this returns false. */
  onData?: (chunk: Buffer) => boolean;
  /** Puts git out of the reach of the terminal's Ctrl-C. Only this ends it then, with its filters. */
  stop?: AbortSignal;
  /** Called again and again while git takes long. */
  whileSlow?: () => Promise<void>;
}

export interface GitResult {
  ok: boolean;
  exitCode: number | null;
  stdout: Buffer;
  stderr: string;
}

/** Unsets what a hook or an alias that started Troupe may have set, and would point git at the wrong files. */
export const WITHOUT_INHERITED_GIT: Environment = Object.fromEntries(
  [
    'GIT_ALTERNATE_OBJECT_DIRECTORIES',
    'GIT_COMMON_DIR',
    'GIT_CONFIG',
    'GIT_DIFF_OPTS',
    'GIT_DIR',
    'GIT_GLOB_PATHSPECS',
    'GIT_ICASE_PATHSPECS',
    'GIT_INDEX_FILE',
    'GIT_NAMESPACE',
    'GIT_NOGLOB_PATHSPECS',
    'GIT_OBJECT_DIRECTORY',
    'GIT_PREFIX',
    'GIT_QUARANTINE_PATH',
    'GIT_SHALLOW_FILE',
    'GIT_WORK_TREE',
  ].map((name) => [name, undefined]),
);

/** For calls on an index of Troupe's own, which the user's choices for their index must not shape. */
export const OWN_INDEX = [
  'core.checkStat=default',
  'core.ignoreStat=false',
  'core.sparseCheckout=false',
  'core.splitIndex=false',
  'core.trustctime=true',
  'core.untrackedCache=false',
  'index.sparse=false',
];

const SLOW_MS = 3000;

const CONFIG = [
  'core.fsmonitor=false',
  'core.hooksPath=/dev/null',
  'gc.auto=0',
  // From git 2.55 these two also stop a hook that is configured while Troupe runs.
  'hook.post-index-change.enabled=false',
  'hook.reference-transaction.enabled=false',
  'maintenance.auto=false',
  'submodule.recurse=false',
];
/** Those of Troupe's commands that write an index or a ref. The others set off no hook. */
const WRITING = /^(add|branch|checkout-index|merge|read-tree|reset|update-index|update-ref|write-tree)$/;
const ENV = {
  TROUPE_OFF: 'false',
  GIT_LITERAL_PATHSPECS: '1',
  GIT_OPTIONAL_LOCKS: '0',
  GIT_TERMINAL_PROMPT: '0',
  LC_ALL: 'C',
};

/** Runs git in one folder, with no hook or background process. */
export class Git {
  #hooksOff: string[] | undefined;

  constructor(
    private readonly cwd: string,
    private readonly defaults: Pick<GitOptions, 'env' | 'config' | 'whileSlow'> = {},
  ) {}

  /** Resolves whatever the exit code. */
  attempt(args: readonly string[], options: GitOptions = {}): Promise<GitResult> {
    const { whileSlow } = this.defaults;
    const timer = whileSlow && setInterval(() => whileSlow().catch(() => {}), SLOW_MS);
    return execute(...this.call(args, options), options).finally(() => clearInterval(timer));
  }

  /** As `text`, for a process that is ending and cannot wait. A Ctrl-C does not keep it from an answer. */
  textNow(args: readonly string[]): string {
    const [words, env] = this.call(args, {});
    const { status, signal, stdout, stderr, error } = spawnSync('git', words, { env });
    if (error) throw error;
    if (signal === 'SIGINT') return this.textNow(args);
    if (status !== 0) throw this.failure(args[0], { ok: false, exitCode: status, stdout, stderr: stderr.toString() });
    return stdout.toString().replace(/\n$/, '');
  }

  async bytes(args: readonly string[], options?: GitOptions): Promise<Buffer> {
    const result = await this.attempt(args, options);
    if (!result.ok) throw this.failure(args[0], result);
    return result.stdout;
  }

  /** The output without its last line break. */
  async text(args: readonly string[], options?: GitOptions): Promise<string> {
    return (await this.bytes(args, options)).toString().replace(/\n$/, '');
  }

  /** The records of a command that was given `-z`. */
  async records(args: readonly string[], options?: GitOptions): Promise<string[]> {
    return (await this.text(args, options)).split('\0').slice(0, -1);
  }

  /** The settings of the hooks that git 2.54 and later runs whatever `core.hooksPath` says, in git's order. */
  hookSettings(): { name: string; key: string; value: string }[] {
    const [words, env] = this.call(['config', '-z', '--get-regexp', '^hook\\..+\\.(event|command|enabled)$'], {});
    const output = spawnSync('git', words, { env, encoding: 'utf8' }).stdout ?? '';
    return [...output.matchAll(/hook\.([^\0\n]+)\.(\w+)(?:\n([^\0]*))?\0/g)].map(
      ([, name = '', key = '', value = 'true']) => ({ name, key, value }),
    );
  }

  /** The key that turns off each of those hooks. */
  hookSwitches(): string[] {
    return this.hookSettings().flatMap(({ name, key }) => (key === 'event' ? `hook.${name}.enabled` : []));
  }

  failure(command: string | undefined, result: GitResult): TroupeError {
    const [, file, id] = /Smudge error: Error downloading (.+?) \(([0-9a-f]{64})\)/.exec(result.stderr) ?? [];
    if (id)
      return new TroupeError('missing-lfs', printable(`${withoutLfsContent(file, id)}\nGit says: ${result.stderr}`));
    return new TroupeError('git-failed', printable(`git ${command} failed in ${this.cwd}: ${result.stderr}`));
  }

  private call(args: readonly string[], options: GitOptions): [string[], Environment] {
    const config = [...CONFIG, ...(this.defaults.config ?? []), ...(options.config ?? [])];
    const env = { ...process.env, ...WITHOUT_INHERITED_GIT, ...ENV, ...this.defaults.env, ...options.env };
    const hooksOff = WRITING.test(args[0] ?? '') ? this.hooksOff() : [];
    return [['-C', this.cwd, ...config.flatMap((setting) => ['-c', setting]), ...hooksOff, ...args], env];
  }

  /** Not with `-c`, which cannot take a name that has `=` in it. */
  private hooksOff(): string[] {
    this.#hooksOff ??= this.hookSwitches().map((key) => `--config-env=${key}=TROUPE_OFF`);
    return this.#hooksOff;
  }
}

/** A revision or ref that git cannot take for an option, or for two lines of input. */
export function operand(name: string): string {
  if (/^-|^$|\p{Cc}/u.test(name)) {
    throw new TroupeError('bad-revision', `${JSON.stringify(name)} cannot name a commit. Give a branch, tag or SHA.`);
  }
  return name;
}

function execute(args: string[], env: Environment, { input, onData, stop }: GitOptions): Promise<GitResult> {
  return new Promise((resolve, reject) => {
    const child = spawn('git', args, { env, detached: stop !== undefined });
    // First, since one that could not start may have no pipes.
    child.on('error', (error) => reject(codeOf(error) === 'ENOENT' ? gitMissing() : error));
    if (child.pid === undefined) return;
    const end = (): void => endGroup(child.pid);
    stop?.addEventListener('abort', end);
    const stdout: Buffer[] = [];
    const stderr: Buffer[] = [];
    child.stdout.on('data', (chunk: Buffer) => {
      try {
        if (!onData) stdout.push(chunk);
        else if (!child.killed && !onData(chunk)) child.kill();
      } catch (error) {
        child.kill();
        reject(error);
      }
    });
    child.stderr.on('data', (chunk: Buffer) => stderr.push(chunk));
    // Git may end without reading its input; its exit code says why.
    child.stdin.on('error', () => {});
    if (input instanceof Readable) input.on('error', (error) => reject(error)).on('close', () => child.stdin.end());
    if (input instanceof Readable) input.pipe(child.stdin);
    else child.stdin.end(input);
    child.on('close', (exitCode) => {
      stop?.removeEventListener('abort', end);
      const ok = exitCode === 0 || child.killed;
      resolve({ ok, exitCode, stdout: Buffer.concat(stdout), stderr: Buffer.concat(stderr).toString().trim() });
    });
  });
}

function endGroup(leader: number | undefined): void {
  try {
    // On this signal git removes its lock files.
    if (leader) process.kill(-leader, 'SIGTERM');
  } catch {
    // It has ended by itself.
  }
}

function withoutLfsContent(file: string | undefined, id: string): string {
  const advice = `If another clone made it, run \`git lfs push --object-id origin ${id}\` there, and try again`;
  return `The content of ${file} is in Git LFS, which does not travel between hosts, and could not be fetched. ${advice}.`;
}

function gitMissing(): TroupeError {
  return new TroupeError('git-missing', 'git was not found on PATH. Install git 2.38 or later.');
}

/** The names that git lists under `-z`, with one character for each byte, since a name need not be UTF-8. */
export function exactNames(listing: Buffer): string[] {
  return listing.toString('latin1').split('\0').slice(0, -1);
}
