import { printable } from '../common/printable.js';
import { type Git, operand } from './git.js';
import type { Repository } from './workspace.js';

const WAIT_FOR_LOCK = ['core.filesRefLockTimeout=5000'];

export async function readRef(git: Git, ref: string): Promise<{ commit?: string; checkedOutIn?: string }> {
  const listing = await git.text([
    'for-each-ref',
    '--format=%(refname)%00%(objectname)%00%(worktreepath)',
    operand(ref),
  ]);
  const rows = listing.split('\n').map((line) => line.split('\0'));
  const [, commit, checkedOutIn] = rows.find(([name]) => name === ref) ?? [];
  return { commit, checkedOutIn };
}

export async function writeRef(git: Git, ref: string, commit: string): Promise<void> {
  await git.bytes(['update-ref', '--no-deref', operand(ref), operand(commit)], { config: WAIT_FOR_LOCK });
}

export async function moveRef(
  git: Git,
  ref: string,
  from: string | undefined,
  to: string,
): ReturnType<Repository['moveRef']> {
  const { commit, checkedOutIn } = await readRef(git, ref);
  const name = ref.replace(/^refs\/heads\//, '');
  if (commit === to) return { moved: true };
  if (checkedOutIn) {
    return {
      moved: false,
      why: printable(`${name} is checked out in ${checkedOutIn}. Switch to another branch there.`),
    };
  }
  if (commit !== from) {
    return {
      moved: false,
      why: `${name} is ${position(commit)}, but should be ${position(from)}: someone else changed it.`,
    };
  }
  const result = await git.attempt(['update-ref', '--no-deref', ref, operand(to), from ?? ''], {
    config: WAIT_FOR_LOCK,
  });
  if (result.ok || (await readRef(git, ref)).commit === to) return { moved: true };
  return { moved: false, why: printable(`${name} could not be moved: ${result.stderr}`) };
}

function position(commit: string | undefined): string {
  return commit ? `at ${commit.slice(0, 12)}` : 'absent';
}
