import { spawnSync } from 'node:child_process';
import { closeSync, openSync, readdirSync, readFileSync, readSync } from 'node:fs';
import { codeOf } from '../common/errors.js';

/** A living process. Zombies are left out everywhere. */
export interface ProcessEntry {
  pid: number;
  parent: number;
  group: number;
  /** When it started, in the system's own unit. */
  startTime: number;
  sleeping: boolean;
}

interface ProcessTable {
  /** Tells one boot's start times from another's. */
  boot(): string;
  find(pid: number): ProcessEntry | undefined;
  list(): ProcessEntry[];
  /** Text that contains the environment with which a process started, or undefined where it may not be read. */
  environment(pid: number): string | undefined;
}

const statBuffer = Buffer.alloc(1024);
let bootId: string | undefined;

const linux: ProcessTable = {
  boot: () => (bootId ??= readFileSync('/proc/sys/kernel/random/boot_id', 'latin1').slice(0, 8)),
  find: readStat,
  list() {
    const entries = new Map<string, ProcessEntry | undefined>();
    // A process that ended during a pass may have left a child that the pass did not list.
    for (let pass = 0, again = true; again && pass < 10; pass++) {
      const fresh = readdirSync('/proc').filter((name) => /^\d/.test(name) && !entries.has(name));
      for (const name of fresh) entries.set(name, readStat(Number(name)));
      again = fresh.some((name) => !entries.get(name));
    }
    return [...entries.values()].filter((entry) => entry !== undefined);
  },
  environment: (pid) => unlessGone(() => readFileSync(`/proc/${pid}/environ`, 'latin1')),
};

const macos: ProcessTable = {
  boot: () => 'utc',
  find: (pid) => listWithPs('-p', String(pid))[0],
  list: () => listWithPs('-A'),
  environment: (pid) => ps('-Eww', '-o', 'command=', '-p', String(pid)) || undefined,
};

export const processTable: ProcessTable = process.platform === 'linux' ? linux : macos;

function readStat(pid: number): ProcessEntry | undefined {
  return unlessGone(() => {
    const file = openSync(`/proc/${pid}/stat`, 'r');
    try {
      return parseStat(pid, statBuffer.toString('latin1', 0, readSync(file, statBuffer)));
    } finally {
      closeSync(file);
    }
  });
}

function parseStat(pid: number, stat: string): ProcessEntry | undefined {
  // The fields follow the program's name, which may itself hold spaces and brackets.
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ', 20);
  const [state, parent, group] = fields;
  // A process shows as a zombie once its first thread has ended, while the others may still hold its files.
  if (state === 'X' || (state === 'Z' && Number(fields[17]) <= 1)) return undefined;
  return { pid, parent: Number(parent), group: Number(group), startTime: Number(fields[19]), sleeping: state === 'S' };
}

/** Any other failure, such as too many open files, must not make a living process look dead. */
function unlessGone<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (['ENOENT', 'ESRCH', 'EACCES', 'EPERM'].includes(codeOf(error) ?? '')) return undefined;
    throw error;
  }
}

function listWithPs(...selection: string[]): ProcessEntry[] {
  return ps('-o', 'pid=,ppid=,pgid=,state=,lstart=', ...selection)
    .split('\n')
    .flatMap((line) => {
      const [pid, parent, group, state, ...date] = line.trim().split(/\s+/);
      if (!state || state.startsWith('Z')) return [];
      const startTime = Date.parse(`${date.join(' ')} UTC`);
      return {
        pid: Number(pid),
        parent: Number(parent),
        group: Number(group),
        startTime,
        sleeping: /^[SI]/.test(state),
      };
    });
}

function ps(...args: string[]): string {
  const env = { LC_ALL: 'C', TZ: 'UTC' };
  const { stdout, error } = spawnSync('/bin/ps', args, { encoding: 'latin1', env, maxBuffer: Infinity });
  if (error) throw error;
  return stdout;
}
