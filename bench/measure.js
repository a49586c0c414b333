// What the sides share: the workloads' shapes, and ways to time them.
import { execFileSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const troupeCommand = fileURLToPath(new URL('../dist/troupe.js', import.meta.url));

/** The milliseconds of each task. Each chain is slow at another step, so a runtime that goes in rounds loses. */
export const CHAINS = range(4).map((chain) => range(4).map((step) => (step === chain ? 1000 : 200)));
export const JOIN_MS = 100;
export const CRITICAL_PATH_MS = Math.max(...CHAINS.map(sum)) + JOIN_MS;

/** How long each call of an agent takes in a goal, and each run of the project's suite. */
export const STAGE_MS = 5000;

export const MEMBERS = 100;
export const FILE_TASKS = range(12).map((n) => ({ id: `task-${n}`, file: `src/part-${n}/new.txt` }));
export const PROJECT_CHECK = 'sleep 2';

export function range(count) {
  return Array.from({ length: count }, (_, index) => index);
}

export function sum(numbers) {
  return numbers.reduce((total, number) => total + number, 0);
}

export async function timed(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** What `sample` gives in each of `runs` turns, after one turn that only warms up. */
export async function repeat(runs, sample) {
  const samples = [];
  for (const run of range(runs + 1)) samples.push(await sample(run));
  return samples.slice(1);
}

/** Calls `send` `count` times, from one sender for each member, each waiting for its call before the next. */
export async function fromEachSender(count, send) {
  await Promise.all(
    range(MEMBERS).map(async (member) => {
      for (const _ of range(count / MEMBERS)) await send(member);
    }),
  );
}

export function git(dir, ...args) {
  return execFileSync('git', ['-C', dir, ...args], { encoding: 'utf8', stdio: 'pipe' }).trim();
}

/** A repository of one commit, with 20 files of about 1 KB in each folder. */
export function makeRepository(dir, files) {
  for (const n of range(files)) {
    const file = join(dir, `src/part-${Math.floor(n / 20)}/file-${n}.txt`);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, `This is file number ${n}.\n`.repeat(40));
  }
  git(dir, 'init', '--initial-branch=main');
  for (const [key, value] of Object.entries({ 'user.name': 'Bench', 'user.email': 'bench@localhost', 'gc.auto': '0' }))
    git(dir, 'config', key, value);
  git(dir, 'add', '.');
  git(dir, 'commit', '--quiet', '--message=Start');
  return dir;
}

/** Whether a branch differs from `main` by exactly the files of FILE_TASKS. */
export function hasAllFiles(dir, branch) {
  const wanted = FILE_TASKS.map(({ file }) => file).sort();
  return git(dir, 'diff', '--name-only', 'main', branch) === wanted.join('\n');
}
