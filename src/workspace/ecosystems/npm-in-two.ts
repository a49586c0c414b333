// Where `npm ci` can be cut in two: unpacking, which reads only the manifest, the lockfile and npm's settings, and
// running scripts, which may read any file.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { isRecord } from '../../contract/source/source.js';
import { digest, textAt } from '../files.js';
import type { Command, FreshInstall } from './ecosystem.js';

export const ONLY_SETS_HOOKS = /^(npx )?(husky|lefthook|simple-git-hooks)( install)?( \|\| true)?$/;

const READ = ['package.json', 'package-lock.json', 'npm-shrinkwrap.json', '.npmrc'];
/** `npm ci` runs these of the project's own, which no other command of npm's does in just that way. */
const OWN_SCRIPT = /^((pre|post)?(install|prepare|dependencies)|prepublish)$/;
/** A package from a folder, an archive in the repository or git, or one that is patched as it is unpacked. */
const NOT_AS_PUBLISHED = /"link":\s*true|"resolved":\s*"(?!https?:)|"file:|"patched(Dependencies)?":/;

export function npmInTwo(
  top: string,
  path: string,
  manifest: Record<string, unknown>,
  download: Command,
): FreshInstall['inTwo'] {
  const dir = join(top, path);
  const scripts = isRecord(manifest.scripts) ? manifest.scripts : {};
  const own = Object.keys(scripts).filter((name) => OWN_SCRIPT.test(name) && scripts[name]);
  if (own.some((name) => name !== 'prepare' || !ONLY_SETS_HOOKS.test(`${scripts[name]}`))) return undefined;
  const texts = READ.map((name) => textAt(join(dir, name)) ?? '');
  const isPlain = !('workspaces' in manifest) && !existsSync(join(dir, 'binding.gyp'));
  // The first version of the lockfile does not say which packages have scripts.
  const isTelling = texts.some((text) => /"lockfileVersion":\s*[2-9]/.test(text));
  if (!isPlain || !isTelling || texts.some((text) => NOT_AS_PUBLISHED.test(text))) return undefined;
  return {
    folder: join(path, 'node_modules'),
    inputs: digest(texts),
    // Programs are linked between `preinstall` and `install`.
    first: [...download, '--no-bin-links'],
    // Also where the lockfile names no script: npm compiles any package that has a `binding.gyp`.
    rest: [['npm', 'rebuild'], ...own.map((name) => ['npm', 'run', name])],
  };
}
