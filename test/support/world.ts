// A repository with a team in it, as a user has it: a real server, a real git, and nothing from the machine's own set-up.
import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, onTestFinished } from 'vitest';
import { stringify } from 'yaml';
import { createTeam, type TeamOptions } from '../../src/index.js';
import { processesMarked } from './processes.js';
import { checkoutGuard, makeRepository } from './repository.js';
import { scratch } from './scratch.js';

export const troupeScript = fileURLToPath(new URL('../../dist/troupe.js', import.meta.url));
export const libraryUrl = new URL('../../dist/index.js', import.meta.url).href;

export type World = ReturnType<typeof worldIn>;

export function world(files: Record<string, string | Buffer> = { 'README.md': 'A project.\n' }) {
  return worldIn(makeRepository(files));
}

/** When the test ends, it fails if a process that was started in this world still lives. */
export function worldIn(dir: string) {
  const outside = scratch();
  const marker = randomUUID();
  const env = cleanEnvironment(outside, marker);
  const notices: string[] = [];
  const closers: (() => Promise<unknown>)[] = [];
  let contracts = 0;

  onTestFinished(async () => {
    for (const close of closers.reverse()) await close();
    const survivors = processesMarked(marker);
    for (const { pid } of survivors) process.kill(pid, 'SIGKILL');
    expect(survivors).toEqual([]);
  });

  /** Starts a Node program here. */
  function startNode(args: string[], options: { env?: Record<string, string>; cwd?: string } = {}) {
    const child = spawn(process.execPath, args, {
      cwd: options.cwd ?? dir,
      env: { ...env, ...options.env },
      stdio: 'pipe',
    });
    const output = { stdout: '', stderr: '' };
    for (const name of ['stdout', 'stderr'] as const) {
      child[name].setEncoding('utf8').on('data', (text) => {
        output[name] += text;
        child.emit('printed');
      });
    }
    const ended = once(child, 'close').then(([code]) => ({
      code: code as number | null,
      ...output,
      get json() {
        return JSON.parse(output.stdout);
      },
    }));
    closers.push(() => {
      child.kill('SIGTERM');
      return ended;
    });
    /** Resolves once either output holds the text. */
    async function printed(text: string) {
      while (!(output.stdout + output.stderr).includes(text)) {
        const gone = await Promise.race([once(child, 'printed').then(() => false), ended.then(() => true)]);
        if (gone && !(output.stdout + output.stderr).includes(text))
          throw new Error(`It ended without "${text}":\n${output.stdout}${output.stderr}`);
      }
    }
    return { child, ended, printed, output };
  }

  return {
    dir,
    /** A folder outside the repository, in which workers may leave traces. Workers know it as $OUTSIDE. */
    outside,
    env,
    marker,
    /** What the library's `notify` was given. */
    notices,
    startNode,
    /** Starts the command, and does not wait for it. */
    start: (...args: string[]) => startNode([troupeScript, ...args]),
    /** Runs the command to its end, with no standard input. */
    troupe(...args: string[]) {
      const { child, ended } = startNode([troupeScript, ...args]);
      child.stdin.end();
      return ended;
    },
    async team(options: TeamOptions = {}) {
      const team = await createTeam({ dir, env, notify: (text) => notices.push(text), ...options });
      closers.push(() => team.close());
      return team;
    },
    /** Saves a contract outside the repository, and returns its path. */
    contract(contract: object) {
      const file = join(outside, `contract-${++contracts}.yaml`);
      writeFileSync(file, stringify(contract, { aliasDuplicateObjects: false }));
      return file;
    },
    /** From now on the user's files, index, stash, hooks, config and branches must stay as they are, but for what it allows. */
    guardCheckout() {
      const { assert, allow } = checkoutGuard(dir);
      closers.unshift(async () => assert());
      return allow;
    },
  };
}

/** The PATH has Node and the system's tools, and so no agent that was installed beside Node. */
function cleanEnvironment(outside: string, marker: string): Record<string, string> {
  const [home, bin, cache] = ['home', 'bin', 'cache'].map((name) => join(outside, name));
  for (const folder of [home, bin]) mkdirSync(folder);
  symlinkSync(process.execPath, join(bin, 'node'));
  symlinkSync(join(process.execPath, '../npm'), join(bin, 'npm'));
  // The library reads these two from the process.
  process.env.TROUPE_CACHE_DIR = cache;
  process.env.TROUPE_NATS_SERVER = process.env.TROUPE_TEST_SERVER;
  return {
    PATH: `${bin}:/usr/bin:/bin`,
    HOME: home,
    USER: 'tester',
    GIT_CONFIG_NOSYSTEM: '1',
    TROUPE_CACHE_DIR: cache,
    TROUPE_NATS_SERVER: process.env.TROUPE_TEST_SERVER ?? '',
    OUTSIDE: outside,
    WORLD: marker,
  };
}

/** A task that writes one file with a command. */
export function writes(id: string, file = `${id}.txt`, more: object = {}) {
  return {
    id,
    description: `Write ${file}`,
    outputs: [{ file }],
    run: `mkdir -p "$(dirname '${file}')" && echo ${id} > '${file}'`,
    ...more,
  };
}

/** Each task's state, by its id. */
export function states(report: { tasks: { id: string; state: string }[] }) {
  return Object.fromEntries(report.tasks.map(({ id, state }) => [id, state]));
}
