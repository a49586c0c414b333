import { shortHash } from '../common/caps.js';
import { printable } from '../common/printable.js';
import { shellWord } from '../common/shell-word.js';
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
  if (commit !== from) {
    const fault = `${name} is ${position(commit)}, but should be ${position(from)}: someone else changed it`;
    return { moved: false, why: `${fault}. ${wayBack(ref, commit, from)}` };
  }
  if (checkedOutIn) {
    const advice = `Switch to another branch there, or run \`git -C ${shellWord(checkedOutIn)} switch --detach\``;
    return { moved: false, why: printable(`${name} is checked out in ${checkedOutIn}. ${advice}.`) };
  }
  const result = await git.attempt(['update-ref', '--no-deref', ref, operand(to), from ?? ''], {
    config: WAIT_FOR_LOCK,
  });
  if (result.ok || (await readRef(git, ref)).commit === to) return { moved: true };
  return { moved: false, why: printable(`${name} could not be moved: ${result.stderr}`) };
}

function position(commit: string | undefined): string {
  return commit ? `at ${shortHash(commit)}` : 'absent';
}

/** The commands that put a ref back where it should be, and lose none of the commits that it has now. */
function wayBack(ref: string, commit: string | undefined, wanted: string | undefined): string {
  const name = ref.replace(/^refs\/heads\//, '');
  const aside = `${name}-${commit?.slice(0, 7)}`;
  const [setAside, restore] =
    name === ref
      ? [`git update-ref ${aside} ${commit} && git update-ref -d ${ref}`, `git update-ref ${ref} ${wanted}`]
      : [`git branch -m ${name} ${aside}`, `git branch ${name} ${wanted}`];
  const commands = [commit && setAside, wanted && restore].filter(Boolean).join(' && ');
  return `Run \`${commands}\`${commit ? `, which keeps its commits as ${aside}` : ''}.`;
}
