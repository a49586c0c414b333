import { messageOf, TroupeError } from '../common/errors.js';
import { printable } from '../common/printable.js';
import { shellWord } from '../common/shell-word.js';
import type { Budget } from '../contract/model.js';
import type { Session, SessionOptions } from '../session/session.js';
import type { TeamOptions } from '../team/hosting.js';
import type { Team } from '../team/team.js';
import { EXIT, WORK_FLAGS, type WorkFlag } from './command.js';
import { KeptTeam } from './kept-team.js';

/** Ctrl-C or SIGTERM. */
export class Interrupted extends Error {
  constructor(readonly signal: 'SIGINT' | 'SIGTERM') {
    super('Interrupted.');
  }
}

// Workers get two seconds to end by themselves, and their files are then saved.
const EXIT_WITHIN_MS = 9000;

/** One use of a command: what was typed, and the ways to reach the team and the person. */
export class Invocation {
  readonly keptTeam = new KeptTeam();
  private hasDoubted = false;
  /** The live board sets this, to get out of the way of what is printed. */
  beforeOutput: (() => void) | undefined;
  private readonly interruption = new AbortController();

  constructor(
    readonly args: readonly string[],
    private readonly options: Readonly<Record<string, unknown>>,
  ) {}

  /** Aborts with an `Interrupted`. */
  get signal(): AbortSignal {
    return this.interruption.signal;
  }

  get json(): boolean {
    return this.flag('json');
  }

  /** Whether a person is looking at a terminal on which lines can be painted again. */
  get isLive(): boolean {
    const { stdout, stderr, env } = process;
    const isCi = !['', '0', 'false'].includes(env.CI ?? '');
    return stdout.isTTY && stderr.isTTY && stderr.columns > 0 && env.TERM !== 'dumb' && !isCi;
  }

  flag(name: string): boolean {
    return this.options[name] === true;
  }

  text(name: string): string | undefined {
    const value = this.options[name];
    return typeof value === 'string' ? value : undefined;
  }

  /** Of a flag that may be repeated. */
  list(name: string): string[] {
    const value = this.options[name];
    return Array.isArray(value) ? value : [];
  }

  count(name: string): number | undefined {
    const typed = this.text(name);
    if (typed === undefined || /^[1-9]\d{0,5}$/.test(typed)) return typed === undefined ? undefined : Number(typed);
    throw new TroupeError('usage', `--${name} is ${JSON.stringify(typed)}. Give a whole number, 1 or more.`);
  }

  /** What the global flags say about a run. */
  async limits(): Promise<{ agent?: string; concurrency?: number; budget?: Budget }> {
    const typed = this.text('budget');
    const budget = typed === undefined ? undefined : await this.budget(typed);
    return { agent: this.text('agent'), concurrency: this.count('concurrency'), budget };
  }

  private async budget(typed: string): Promise<Budget> {
    const { doubtAbout, parseBudget } = await import('../contract/settings.js');
    const [budget, doubt] = [parseBudget(typed), doubtAbout(typed)];
    if (doubt && !this.hasDoubted) this.say(`warning: --budget is read as tokens. ${doubt}`);
    this.hasDoubted = true;
    return budget;
  }

  /** Of those of the flags that were given. */
  warnOfIgnored(flags: readonly WorkFlag[], why: string): void {
    for (const flag of flags) if (this.text(flag) !== undefined) this.say(`warning: --${flag} is ignored: ${why}.`);
  }

  /** The command's result: `document` with `--json`, and otherwise the text. */
  print(document: object, text: () => string): void {
    this.beforeOutput?.();
    process.stdout.write(`${this.json ? JSON.stringify(document, null, 2) : printable(text())}\n`);
  }

  /** Progress and warnings. */
  readonly say = (text: string): void => {
    this.beforeOutput?.();
    process.stderr.write(`${printable(text)}\n`);
  };

  /** Reads the team without waking anyone. */
  async read<T>(use: (session: Session) => Promise<T>): Promise<T> {
    const { openSession } = await import('../session/session.js');
    return this.using(await openSession(this.sessionOptions), use);
  }

  /** As `read`, for a last look after Ctrl-C. */
  async afterwards<T>(use: (session: Session) => Promise<T>): Promise<T> {
    const session = await (await import('../session/session.js')).openSession(this.sessionOptions);
    return use(session).finally(() => session.close());
  }

  /** Hosts the team for as long as `use` takes. */
  async host<T>(use: (team: Team) => Promise<T>, options: TeamOptions = {}): Promise<T> {
    const { createTeam } = await import('../team/team.js');
    const team = (await this.keptTeam.take()) ?? (await createTeam({ ...this.sessionOptions, ...options }));
    return this.using({ close: () => this.keptTeam.put(team) }, () => use(team));
  }

  /** Rejects on Ctrl-C, or when `lost` aborts. It never resolves. */
  untilStopped(lost?: AbortSignal): Promise<never> {
    const signal = lost ? AbortSignal.any([this.signal, lost]) : this.signal;
    return new Promise((_, reject) => {
      if (signal.aborted) reject(signal.reason);
      signal.addEventListener('abort', () => reject(signal.reason));
    });
  }

  /** The command line that reaches the same team, to print in advice. */
  get program(): string {
    const flags = ['C', 'team'].flatMap((name) => {
      const value = name === 'C' && this.text(name) !== undefined ? process.cwd() : this.text(name);
      return value === undefined ? [] : [name === 'C' ? '-C' : `--${name}`, shellWord(value)];
    });
    return [process.env.TROUPE_COMMAND ?? 'troupe', ...flags].join(' ');
  }

  async perform(definition: CommandDefinition): Promise<number> {
    const dir = this.text('C');
    try {
      if (dir) process.chdir(dir);
    } catch (error) {
      throw new TroupeError(
        'no-folder',
        `Cannot change to ${dir} (${messageOf(error).split(',')[0]}). Give -C a folder that exists.`,
      );
    }
    process.on('SIGHUP', () => this.interrupt('SIGTERM'));
    for (const signal of ['SIGINT', 'SIGTERM'] as const) process.on(signal, () => this.interrupt(signal));
    const ignored = WORK_FLAGS.filter((flag) => !definition.honours?.includes(flag));
    this.warnOfIgnored(ignored, `it does not apply to \`${definition.usage.split(' ')[0]}\``);
    return definition.run(this);
  }

  private get sessionOptions(): SessionOptions {
    return { name: this.text('team'), nats: this.text('nats'), notify: this.say };
  }

  private async using<Opened extends { close(): Promise<void> }, T>(
    opened: Opened,
    use: (opened: Opened) => Promise<T>,
  ): Promise<T> {
    try {
      this.signal.throwIfAborted();
      return await Promise.race([use(opened), this.untilStopped()]);
    } finally {
      await opened.close();
    }
  }

  private interrupt(signal: Interrupted['signal']): void {
    // npm passes on the Ctrl-C that the terminal has already sent here, so a second one does not mean "at once".
    if (this.signal.aborted) return;
    this.interruption.abort(new Interrupted(signal));
    setTimeout(() => process.exit(EXIT[signal]), EXIT_WITHIN_MS).unref();
  }
}

/** One of `troupe`'s commands. Every one is loaded at each start, so `run` imports what is heavy when it is called. */
export interface CommandDefinition {
  /** Its name and arguments, such as `retry [task]`. */
  usage: string;
  summary: string;
  /** By their flags, such as `--from <ref>`. */
  options?: Readonly<Record<string, string>>;
  /** The user is warned of any other of the `WORK_FLAGS`. */
  honours?: readonly WorkFlag[];
  example: string;
  /** Resolves with the exit code. */
  run(invocation: Invocation): Promise<number>;
}
