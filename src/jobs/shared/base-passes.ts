// The passes of the project's checks on a base, which this clone remembers. Only the check of a base may use them.
import { rmSync, statSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { decodeStored, encodeStored, FORMAT } from '../../bus/stored.js';
import type { Check, Settings } from '../../contract/model.js';
import type { CommandEvidence } from '../../evidence/command.js';
import { type Evidence, evidenceSchema } from '../../evidence/evidence.js';
import type { Home } from '../../store/home.js';
import { makeFolder } from '../../system/folders.js';
import type { Environment } from '../../system/process.js';
import { digest, entryAt, namesIn, replaceFile, textAt } from '../../workspace/files.js';
import type { JobWorkspace } from './job-workspace.js';
import type { Runtime } from './runtime.js';

const MOST_KEPT = 200;
/** What Troupe cannot see changes too: a service, a library of the system's, the date. */
const KEPT_FOR_MS = 24 * 3600_000;

/** These say only from which shell Troupe was started. */
const INCIDENTAL =
  /^(_|(OLD)?PWD|INIT_CWD|SHLVL|COLUMNS|LINES|WINDOWID|GPG_TTY|STY|TROUPE_COMMAND|(SSH|TMUX|TERM|ITERM|KITTY|WEZTERM|VSCODE)(_.*)?|.*_SESSION(_ID)?)$/;

export function basePassesDir({ stateDir }: Home): string {
  return join(stateDir, 'base-passes');
}

/** Those of one tree, under one set of conditions. It is a cache: what cannot be read or written is checked again. */
export class BasePasses {
  private constructor(
    private readonly dir: string,
    private readonly conditions: unknown,
  ) {}

  /** Installs the commit in the workspace. Undefined in a clean room. */
  static async of(
    runtime: Runtime,
    workspace: JobWorkspace,
    settings: Settings,
    commit: string,
  ): Promise<BasePasses | undefined> {
    const ofWorktree = await workspace.conditionsOf(commit);
    if (ofWorktree === undefined) return undefined;
    return new BasePasses(basePassesDir(runtime.session.home), [
      FORMAT,
      await (await runtime.repository()).treeOf(commit),
      ofWorktree,
      await runtime.sandboxes.accessFor(settings),
      surroundings(runtime.env),
    ]);
  }

  recall(check: Check): CommandEvidence | undefined {
    const file = this.fileOf(check);
    try {
      const item = decodeStored(file, textAt(file) ?? '', evidenceSchema);
      if (item.kind !== 'command' || !isPlainPass(item)) return undefined;
      const age = Date.now() - Date.parse(item.remembered ?? '');
      return age >= 0 && age < KEPT_FOR_MS ? item : undefined;
    } catch {
      return undefined;
    }
  }

  /** Takes in what a check has just given, and says whether it is kept. Anything but a plain pass ends the memory of one. */
  note(check: Check, item: Evidence | undefined): boolean {
    const file = this.fileOf(check);
    try {
      rmSync(file, { force: true });
      if (item?.kind !== 'command' || !isPlainPass(item)) return false;
      makeFolder(this.dir);
      replaceFile(file, encodeStored({ ...item, remembered: new Date().toISOString() }));
      this.prune();
      return true;
    } catch {
      return false;
    }
  }

  private fileOf(check: Check): string {
    const fields = Object.entries(check).filter(([, value]) => value !== undefined);
    return join(this.dir, `${digest([this.conditions, fields.sort()])}.json`);
  }

  private prune(): void {
    const files = namesIn(this.dir)
      .map((name) => join(this.dir, name))
      .map((file) => ({ file, at: entryAt(file)?.mtimeMs ?? 0 }))
      .sort((a, b) => b.at - a.at);
    for (const [index, { file, at }] of files.entries())
      if (index >= MOST_KEPT || Date.now() - at > KEPT_FOR_MS) rmSync(file, { force: true });
  }
}

/** A red test of a JUnit report is a failure too: remembered, it would excuse that test in a later run. */
function isPlainPass({ passed, exitCode, flaky, knownFailures }: CommandEvidence): boolean {
  return passed && exitCode === 0 && !flaky && !knownFailures;
}

/** A folder's time changes when a program in it is added, renamed or removed, though not when one is written over. */
function surroundings(env: Environment): unknown {
  const variables = Object.entries(env).filter(([name, value]) => value !== undefined && !INCIDENTAL.test(name));
  const programs = (env.PATH ?? '').split(delimiter).map((dir) => {
    try {
      return statSync(dir).mtimeMs;
    } catch {
      return null;
    }
  });
  return [variables.sort(), programs];
}
