import { statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { Git } from './git.js';
import type { Location } from './locate.js';

/** Those that a commit or a merge of the user's own would run. */
const NAMES = ['pre-commit', 'prepare-commit-msg', 'commit-msg', 'post-commit', 'post-merge'] as const;

export interface Hook {
  name: (typeof NAMES)[number];
  file: string;
  /** Husky runs it with `sh`, and with the project's own programs on the PATH. */
  isHusky: boolean;
}

export async function usersHooks({ root, commonDir }: Location): Promise<Hook[]> {
  // The last value is the one with which Troupe turns hooks off.
  const chosen = (await new Git(root).records(['config', '-z', '--type=path', '--get-all', 'core.hooksPath'])).at(-2);
  const folder = chosen === undefined ? join(commonDir, 'hooks') : resolve(root, chosen);
  const isHusky = /\/\.husky(\/_)?$/.test(folder);
  // Since version 9, husky has a stub for every hook there is, in a folder below the real ones.
  const hasStubs = isHusky && folder.endsWith('/_');
  return NAMES.flatMap((name) => {
    const file = join(hasStubs ? dirname(folder) : folder, name);
    const mode = modeOf(file);
    return (hasStubs ? mode : mode & 0o111) ? { name, file, isHusky } : [];
  });
}

function modeOf(file: string): number {
  try {
    return statSync(file).mode;
  } catch {
    return 0;
  }
}
