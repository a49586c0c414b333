// Written from Apple's published source and manual pages of `ps` (adv_cmds-237) and `cp` (file_cmds).
import { execFile, spawnSync } from 'node:child_process';
import { promisify } from 'node:util';
import { z } from 'zod';
import type { ListedProcess, Platform } from './platform.js';

const run = promisify(execFile);
const COLUMNS = ['pid', 'ppid', 'pgid', 'state', 'lstart'].flatMap((name) => ['-o', `${name}=`]);
/** `-E` puts the environment after the command, and `-ww` keeps the line whole. */
const ALL = ['-A', '-E', '-ww', ...COLUMNS, '-o', 'command='];
const PS_OPTIONS = { encoding: 'latin1', env: { LC_ALL: 'C', TZ: 'UTC' }, maxBuffer: Infinity } as const;
const LINE = /^ *(\d+) +(\d+) +(\d+) +(\S*) +(\w{3} \w{3} +\d+ [\d:]+ \d{4}) *(.*)$/gm;
/** The terminal's Ctrl-C reaches `ps` too, and a list that it cut short must not make a process look dead. */
const interrupted = z.object({ signal: z.literal('SIGINT') });

/** `programs` is the folder of Apple's own `ps` and `cp`: those on the PATH may be GNU's. */
export function macos(programs: string): Platform {
  async function listProcesses(): Promise<ListedProcess[]> {
    try {
      return parse((await run(`${programs}/ps`, ALL, PS_OPTIONS)).stdout);
    } catch (error) {
      if (interrupted.safeParse(error).success) return listProcesses();
      throw error;
    }
  }

  function listNow(args: string[]): ListedProcess[] {
    const result = spawnSync(`${programs}/ps`, args, PS_OPTIONS);
    if (result.error) throw result.error;
    return interrupted.safeParse(result).success ? listNow(args) : parse(result.stdout);
  }

  return {
    boot: () => 'utc',
    findProcess: (pid) => listNow([...COLUMNS, '-p', String(pid)])[0],
    listProcesses,
    listProcessesNow: () => listNow(ALL),
    // libuv clones only on Linux. This fails between two volumes.
    cloneFolder: (from, to, signal) =>
      run(`${programs}/cp`, ['-c', '-R', '-P', from, to], { signal }).then(
        () => true,
        () => false,
      ),
  };
}

function parse(output: string): ListedProcess[] {
  return [...output.matchAll(LINE)].flatMap(([, pid, parent, group, state = '', date, command = '']) => {
    if (state.startsWith('Z')) return [];
    return {
      pid: Number(pid),
      parent: Number(parent),
      group: Number(group),
      startTime: Date.parse(`${date} UTC`),
      sleeping: /^[SI]/.test(state),
      // A bare name in brackets stands for arguments that could not be read.
      environment: () => (/^\([^=]*\) *$/.test(command) ? '' : command),
    };
  });
}
