import { closeSync, openSync, readdirSync, readFileSync, readSync } from 'node:fs';
import { codeOf } from '../../common/errors.js';
import type { ListedProcess, Platform } from './platform.js';

const statBuffer = Buffer.alloc(1024);
let bootId: string | undefined;

export const linux: Platform = {
  boot: () => (bootId ??= readFileSync('/proc/sys/kernel/random/boot_id', 'latin1').slice(0, 8)),
  findProcess: readStat,
  listProcesses: async () => list(),
  listProcessesNow: list,
  cloneFolder: async () => false,
};

function list(): ListedProcess[] {
  const entries = new Map<string, ListedProcess | undefined>();
  // A process that ended during a pass may have left a child that the pass did not list.
  for (let pass = 0, again = true; again && pass < 10; pass++) {
    const fresh = readdirSync('/proc').filter((name) => /^\d/.test(name) && !entries.has(name));
    for (const name of fresh) entries.set(name, readStat(Number(name)));
    again = fresh.some((name) => !entries.get(name));
  }
  return [...entries.values()].filter((entry) => entry !== undefined);
}

function readStat(pid: number): ListedProcess | undefined {
  return unlessGone(() => {
    const file = openSync(`/proc/${pid}/stat`, 'r');
    try {
      return parseStat(pid, statBuffer.toString('latin1', 0, readSync(file, statBuffer)));
    } finally {
      closeSync(file);
    }
  });
}

function parseStat(pid: number, stat: string): ListedProcess | undefined {
  // The fields follow the program's name, which may itself hold spaces and brackets.
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ', 20);
  const [state, parent, group] = fields;
  // A process shows as a zombie once its first thread has ended, while the others may still hold its files.
  if (state === 'X' || (state === 'Z' && Number(fields[17]) <= 1)) return undefined;
  return {
    pid,
    parent: Number(parent),
    group: Number(group),
    startTime: Number(fields[19]),
    sleeping: state === 'S',
    environment: () => unlessGone(() => readFileSync(`/proc/${pid}/environ`, 'latin1')),
  };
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
