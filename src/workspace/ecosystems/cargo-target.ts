import { basename, dirname, join } from 'node:path';
import { groupBy } from '../../common/group-by.js';
import { entryAt, namesIn, textAt, walk } from '../files.js';

/** As deep as `CARGO_TARGET_DIR/llvm-cov-target/TRIPLE/debug/.fingerprint`. */
const MOST_LEVELS = 5;
/** Each thing that Cargo compiles or runs has a hash, which ends the name of all that is made for it. */
const HASHED = /^(.*)-([0-9a-f]{16})(?:\.|$)/;
/** The first source in one of rustc's `.d` files. Cargo never changes what it has downloaded. */
const DOWNLOADED = /^.*?: \/(?:\\ |\S)*\/(registry\/src|git\/checkouts)\//;

/** The paths in a target folder that were made for each downloaded package. A layout that is not known gives none. */
export async function downloadedCrates(target: string): Promise<Map<string, string[]>> {
  const crates = new Map<string, string[]>();
  for (const profile of await profilesIn(target)) {
    const listed = (folder: string): string[] =>
      entryAt(join(target, profile, folder))?.isDirectory()
        ? namesIn(join(target, profile, folder)).map((name) => join(profile, folder, name))
        : [];
    const made = groupBy([...listed('deps'), ...listed('build')], hashOf);
    const units = listed('.fingerprint').filter(hashOf);
    for (const [name, own] of groupBy(units, (unit) => HASHED.exec(basename(unit))?.[1] ?? '')) {
      const paths = own.flatMap((unit) => [unit, ...(made.get(hashOf(unit)) ?? [])]);
      const sources = paths.flatMap((path) => sourceListsAt(join(target, path)));
      if (sources.length > 0 && sources.every((list) => DOWNLOADED.test(list))) crates.set(join(profile, name), paths);
    }
  }
  return crates;
}

async function profilesIn(target: string): Promise<string[]> {
  const profiles: string[] = [];
  await walk(target, (path, stats) => {
    if (stats.isDirectory() && basename(path) === '.fingerprint') profiles.push(dirname(path));
    return path.split('/').length < MOST_LEVELS && !/(^|\/)(\.fingerprint|build|deps|incremental)$/.test(path);
  });
  return profiles;
}

function hashOf(path: string): string {
  return HASHED.exec(basename(path))?.[2] ?? '';
}

/** That of a build script lies in the script's folder. */
function sourceListsAt(path: string): string[] {
  const files = [path, ...namesIn(path).map((name) => join(path, name))];
  return files.flatMap((file) => (file.endsWith('.d') && textAt(file)) || []);
}
