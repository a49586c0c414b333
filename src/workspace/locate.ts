import { basename, dirname } from 'node:path';
import { TroupeError } from '../common/errors.js';
import { printable } from '../common/printable.js';
import { Git } from './git.js';

export interface Location {
  root: string;
  commonDir: string;
}

/** The repository that holds `dir`, if any. */
export async function locateRepository(dir: string): Promise<Location | undefined> {
  const git = new Git(dir);
  const result = await git.attempt(['rev-parse', '--path-format=absolute', '--show-toplevel', '--git-common-dir']);
  if (result.ok) {
    const [root = '', commonDir = ''] = result.stdout.toString().split('\n');
    // A git that does not know an option of rev-parse prints it back.
    if (root.startsWith('--')) throw gitTooOld();
    return { root, commonDir };
  }
  if (result.stderr.includes('not a git repository (or any')) return undefined;
  if (result.stderr.includes('must be run in a work tree')) {
    const message = `${dir} is a bare repository or a git directory. Run Troupe in a checkout.`;
    throw new TroupeError('no-checkout', printable(message));
  }
  // For "dubious ownership", git's own message holds the command that mends it.
  throw git.failure('rev-parse', result);
}

/** The checkout, and the main one if it is a linked worktree. */
export function checkoutsOf({ root, commonDir }: Location): string[] {
  return basename(commonDir) === '.git' && dirname(commonDir) !== root ? [root, dirname(commonDir)] : [root];
}

/** Resolves with its version. */
export async function requireRecentGit(): Promise<string> {
  const [version = '', major, minor] = /(\d+)\.(\d+)/.exec(await new Git('/').text(['version'])) ?? [];
  if (Number(major) === 2 ? Number(minor) < 38 : Number(major) < 2) throw gitTooOld();
  return version;
}

function gitTooOld(): TroupeError {
  return new TroupeError('git-too-old', 'The git on PATH is too old. Install git 2.38 or later.');
}
