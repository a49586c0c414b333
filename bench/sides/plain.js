// What needs no runtime: make, and a shell script around git.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import {
  CHAINS,
  FILE_TASKS,
  git,
  hasAllFiles,
  JOIN_MS,
  makeRepository,
  PROJECT_CHECK,
  range,
  repeat,
  timed,
} from '../measure.js';

export function graph({ dir, runs }) {
  const rule = (target, after, ms) => `${target}: ${after.join(' ')}\n\tsleep ${ms / 1000} && touch $@\n`;
  const ends = CHAINS.map((chain, c) => `${c}-${chain.length - 1}`);
  const steps = CHAINS.flatMap((chain, c) => chain.map((ms, s) => rule(`${c}-${s}`, s ? [`${c}-${s - 1}`] : [], ms)));
  return repeat(runs, async (run) => {
    const cwd = join(dir, String(run));
    mkdirSync(cwd);
    writeFileSync(join(cwd, 'Makefile'), [rule('join', ends, JOIN_MS), ...steps].join(''));
    const ms = await timed(() => execFileSync('make', ['-j', '--silent'], { cwd }));
    assert(existsSync(join(cwd, 'join')));
    return ms;
  });
}

/** Removing the worktrees is not counted. */
export function repository({ dir, runs, size }) {
  makeRepository(dir, size);
  return repeat(runs, async (run) => {
    const script = FILE_TASKS.flatMap((task) => [...commitInWorktree(run, task), merge(run, task)]);
    const ms = await timeOnBranch(dir, run, script);
    for (const { id } of FILE_TASKS) git(dir, 'worktree', 'remove', `../${run}-${id}`);
    return ms;
  });
}

export async function mergeQueue({ dir, runs, size }) {
  makeRepository(dir, size);
  const samples = [];
  for (const run of range(runs)) {
    shell(
      dir,
      FILE_TASKS.flatMap((task) => commitInWorktree(run, task)),
    );
    samples.push(
      await timeOnBranch(
        dir,
        run,
        FILE_TASKS.flatMap((task) => [merge(run, task), PROJECT_CHECK]),
      ),
    );
  }
  return samples;
}

function commitInWorktree(run, { id, file }) {
  const worktree = `../${run}-${id}`;
  return [
    `git worktree add --quiet ${worktree} main -b ${run}-${id}`,
    `(cd ${worktree} && echo ${id} > ${file} && git add --all && git commit --quiet --message=${id})`,
  ];
}

function merge(run, { id }) {
  return `git merge --quiet --no-edit ${run}-${id}`;
}

async function timeOnBranch(dir, run, script) {
  git(dir, 'switch', '--create', `result-${run}`, 'main');
  const ms = await timed(() => shell(dir, script));
  assert(hasAllFiles(dir, `result-${run}`));
  return ms;
}

function shell(cwd, lines) {
  execFileSync('/bin/sh', ['-ec', lines.join('\n')], { cwd, stdio: 'pipe' });
}
