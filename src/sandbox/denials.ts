// What a sandbox denied. Its proxy knows each host that it refused. The kernel tells of nothing, so a path, a port or a
// variable counts where a command complains of it, and the sandbox did keep it from that command.
import { dirname, join, relative, resolve } from 'node:path';
import type { Denial } from '../common/access.js';
import { LONGEST } from '../common/caps.js';
import { isLoopback } from '../contract/hosts.js';
import { SETTINGS_FILE } from '../contract/settings.js';
import { isListenedOn } from './listeners.js';
import { follow, isMachines, isUnder, type Mounts, statOf } from './mounts.js';

export const MOST_DENIALS = 8;
const LONGEST_LINE = 1000;
/** Looking costs a few system calls each, and a command may complain without end. */
const MOST_LOOKS = 2000;

const FILE_FAULT =
  /ENOENT|EROFS|EACCES|no such file|read-only file|permission denied|nonexistent|not found|not exist|can(no|')t (find|open|access|cd)/i;
const WRITING =
  /EROFS|read-only file|can(no|')t (create|touch|remove|make)|mkdir|(could not|failed to|unable to) (create|write)/i;
const PATH =
  /(?<=['"`‘])\/[^'"`’\\]+(?=\\?['"`’])|(?<=(?::|create|open) )\/[^'"`’:\\]+(?=: )|(?<=^|[\s=(<>]|file:\/\/)\/[^\s'"`’:,;()<>\\]+/g;
const REFUSED =
  /ECONNREFUSED|ENETUNREACH|connection refused|network is unreachable|(could(n't| not)|failed to) connect/i;
const ADDRESS = /(localhost|\d+(?:\.\d+){3})\W{0,2}(?::|,? port[ =]|, |\/)(\d{2,5})/;
const UNRESOLVED = /(?:EAI_AGAIN|ENOTFOUND|resolve host:|translate host name|dial tcp: lookup) \\?"?([\w.-]+\.[a-z]+)/i;
const LACKING = /not set|unset|undefined|not defined|missing|required|must be|KeyError|unbound/i;

export interface Kept {
  mounts: Mounts;
  cwd: string;
  home: string;
  root: string;
  /** Where Troupe keeps the team and its worktrees, which no setting opens. */
  closed: readonly string[];
  /** The names of the variables that it lacks. */
  withheld: ReadonlySet<string>;
  mayReach(host: string, port: number): boolean;
}

export class Denials {
  private readonly found = new Map<string, Denial>();
  private readonly looked = new Set<string>();
  private rest = '';

  constructor(private readonly kept: Kept) {}

  get list(): Denial[] {
    return [...this.found.values()].slice(-MOST_DENIALS);
  }

  note(kind: Denial['kind'], what: string, allowed: string | null = what): void {
    if (what.length > LONGEST.path || this.found.size >= MOST_LOOKS) return;
    this.found.set(`${kind} ${what}`, { kind, what, ...(allowed && { allow: allowed }) });
  }

  /** Takes the next piece of its output. An agent's has its tools' output inside JSON strings. */
  hear(text: string): void {
    const lines = (this.rest + text).split(/\n|\\n/);
    this.rest = lines.pop()?.slice(-LONGEST_LINE) ?? '';
    for (const line of lines) this.read(line.slice(-LONGEST_LINE));
  }

  /** A command that failed may have done so in silence, for a variable that it names. */
  end(failedCommand = ''): void {
    this.hear('\n');
    this.lookForVariables(failedCommand.match(/(?<=\$\{?)\w+/g));
  }

  private read(line: string): void {
    // A complaint may begin with the path of the program that makes it.
    const paths = FILE_FAULT.test(line) ? line.replace(/^\S*bin\/[\w.-]+:/, '').match(PATH) : null;
    for (const path of paths ?? []) this.lookAtPath(path, WRITING.test(line));
    if (LACKING.test(line)) this.lookForVariables(line.match(/\b[A-Z][A-Z\d_]{2,}\b/g));
    const [, host, port] = (REFUSED.test(line) && ADDRESS.exec(line)) || [];
    // With no listener outside either, it was a server of the command's own that failed.
    const isKept = host && !this.kept.mayReach(host, Number(port)) && (!isLoopback(host) || isListenedOn(Number(port)));
    if (isKept) this.note('network', `${host}:${port}`);
    const name = UNRESOLVED.exec(line)?.[1];
    if (name) this.note('network', name);
  }

  private lookForVariables(names: readonly string[] | null): void {
    for (const name of names ?? []) if (this.kept.withheld.has(name)) this.note('env', name);
  }

  private lookAtPath(spelt: string, isWriting: boolean): void {
    const { mounts, cwd, closed, home, root } = this.kept;
    const key = `${isWriting} ${spelt}`;
    if (this.looked.has(key) || this.looked.size >= MOST_LOOKS) return;
    this.looked.add(key);
    const path = follow(resolve(cwd, spelt));
    const mount = mounts.at(path);
    if (mount?.kind === 'write' || /^\/(proc|dev)(\/|$)/.test(path)) return;
    const isThere = statOf(path) !== undefined;
    const isDenied = isWriting ? mount?.kind !== 'replace' || statOf(dirname(path)) : isThere && !isMachines(mount);
    if (!isDenied || (mount?.kind === 'replace' && mount.path === path)) return;
    // A file that is yet to be made is allowed by its folder.
    const allowed = isThere || dirname(path) === '/' ? path : dirname(path);
    // A line for these would undo the sandbox, since they hold what runs outside it.
    const isTop = isWriting && [home, root, join(root, SETTINGS_FILE)].some((top) => isUnder(top, allowed));
    const isClosed = isTop || closed.some((folder) => isUnder(path, folder));
    this.note(isWriting ? 'write' : 'read', path, isClosed ? null : this.portable(allowed));
  }

  /** As it would be written for every clone. */
  private portable(path: string): string {
    const { home, root } = this.kept;
    if (isUnder(path, root)) return relative(root, path) || '.';
    return isUnder(path, home) ? `~/${relative(home, path)}` : path;
  }
}
