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

/** A hook that is a line of git's settings, and no file. */
export interface ConfiguredHook {
  name: Hook['name'];
  command: string;
}

export function configuredHooks({ root }: Location): ConfiguredHook[] {
  const settings = new Git(root).hookSettings();
  const valuesOf = (label: string, wanted: string): string[] =>
    settings.filter(({ name, key }) => name === label && key === wanted).map(({ value }) => value);
  const isOff = (label: string): boolean => /^(false|no|off|0|)$/i.test(valuesOf(label, 'enabled').at(-1) ?? 'true');
  return [...new Set(settings.map(({ name }) => name))].flatMap((label) => {
    const [command, events] = [valuesOf(label, 'command').at(-1), valuesOf(label, 'event')];
    if (!command || isOff(label)) return [];
    // An empty value clears the list so far.
    const current = events.slice(events.lastIndexOf('') + 1);
    return NAMES.filter((name) => current.includes(name) && !isOff(name)).map((name) => ({ name, command }));
  });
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
