import type { MemberSettings } from '../contract/model.js';
import { isReservedName } from '../contract/names.js';

const MOST_LINES = 300;
const MOST_MEMBERS = 12;
/** Folders whose children are a project's domains, the more telling first. */
const PARENTS = ['packages', 'apps', 'services', 'crates', 'libs', 'internal', 'pkg', 'cmd', 'src', 'lib'];
const TESTS = ['test', 'tests'];
const NO_DOMAIN =
  /^[._]|^(tests?|specs?|e2e|node_modules|vendor|third_party|dist|build|target|examples?|fixtures|scripts|bin)$/;
const SOURCE = /\.([cm]?[jt]sx?|vue|svelte|py|go|rs|java|kt|rb|php|cs|swift|c|cc|cpp|h)$/;

/** Every file where they are few, and otherwise the tree as deep as fits, with the number of files in each folder. */
export function describeLayout(files: readonly string[]): string {
  let lines = toDepth(files, 1);
  for (let depth = 2; lines.some((line) => line.endsWith(' files)')) && depth < 12; depth++) {
    const deeper = toDepth(files, depth);
    if (deeper.length > MOST_LINES) break;
    lines = deeper;
  }
  const more = lines.length > MOST_LINES ? [`and ${lines.length - MOST_LINES} more`] : [];
  return [...lines.slice(0, MOST_LINES), ...more].join('\n');
}

/** One member for each of the largest folders of source, with the tests that mirror it, and one for the docs. */
export function proposeMembers(files: readonly string[]): MemberSettings[] {
  const sources = files.filter((file) => SOURCE.test(file));
  const tops = foldersIn(sources, '');
  const folders = tops.flatMap((top) => (PARENTS.includes(top) || tops.length === 1 ? domainsIn(sources, top) : top));
  const size = (folder: string): number => sources.filter((file) => file.startsWith(`${folder}/`)).length;
  const has = (folder: string): boolean => files.some((file) => file.startsWith(`${folder}/`));
  const largest = folders
    .filter((folder) => folder !== 'docs')
    .map((folder) => ({ folder, size: size(folder) }))
    .sort((a, b) => b.size - a.size)
    .slice(0, MOST_MEMBERS - 1)
    .map(({ folder }) => folder)
    .sort();
  const members = largest.map((folder) => {
    const base = nameOf(folder);
    const isClear =
      !isReservedName(base) && base !== 'docs' && largest.filter((other) => nameOf(other) === base).length === 1;
    const tests = isClear ? TESTS.map((tests) => `${tests}/${base}`).filter(has) : [];
    const name = isClear ? base : `${folder.replaceAll('/', '-')}-code`;
    return { name, domain: `the code in ${folder}`, paths: [folder, ...tests] };
  });
  return [...members, ...(has('docs') ? [{ name: 'docs', domain: 'the documentation', paths: ['docs'] }] : [])];
}

function toDepth(files: readonly string[], depth: number): string[] {
  const counts = new Map<string, number>();
  for (const file of files) {
    const steps = file.split('/');
    const key = steps.length > depth ? `${steps.slice(0, depth).join('/')}/` : file;
    counts.set(key, (counts.get(key) ?? 0) + 1);
  }
  return [...counts].map(([key, count]) => (key.endsWith('/') ? `${key} (${count} files)` : key));
}

/** A folder that only wraps another, as `src/shop` does, is looked into. */
function domainsIn(files: readonly string[], folder: string): string[] {
  const children = foldersIn(files, `${folder}/`);
  if (children.length > 1) return children;
  const [only] = children;
  const isWrapper = only && files.every((file) => !file.startsWith(`${folder}/`) || file.startsWith(`${only}/`));
  return isWrapper ? domainsIn(files, only) : [folder];
}

function foldersIn(files: readonly string[], prefix: string): string[] {
  const names = files.flatMap((file) =>
    file.startsWith(prefix) ? file.slice(prefix.length).split('/').slice(0, -1).slice(0, 1) : [],
  );
  return [...new Set(names)].filter((name) => !NO_DOMAIN.test(name)).map((name) => prefix + name);
}

function nameOf(folder: string): string {
  return folder.slice(folder.lastIndexOf('/') + 1);
}
