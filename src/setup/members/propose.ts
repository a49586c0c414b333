// A member for each domain of the code, with its tests and docs, and one for what is left.
import { posix } from 'node:path';
import type { MemberSettings } from '../../contract/model.js';
import { isReservedName } from '../../contract/names.js';
import { normalisePath } from '../../contract/paths/normalise.js';
import { isTestFile } from '../../evidence/test-files.js';
import { isIn, isSample } from '../../workspace/ecosystems/ecosystem.js';
import { parentsOf } from '../../workspace/trees.js';
import { type ProjectFiles, pathFrom } from '../project-files.js';
import { type Domain, findDomains } from './domains.js';
import { importGraph, stem } from './imports.js';

const { basename, dirname, extname, relative } = posix;

const MOST_DOMAINS = 10;
/** Beyond this many files, folders alone decide. */
export const MOST_READ = 5000;
export const SOURCE = /\.([cm]?[jt]sx?|vue|svelte|py|go|rs|java|kt|rb|php|cs|swift|c|cc|cpp|h|hpp)$/;
const DOC = /\.(mdx?|rst|adoc)$|(^|\/)README[^/]*$|^docs?\//i;
const SUPPORT =
  /^(bench\w*|scripts?|tools?|bin|dist|build|target|fuzz\w*|third_party)\/|(^|\/)node_modules\/|\.(config|conf|d)\.\w+$|^(setup|noxfile|manage|build)\.\w+$/;

/** For the project in the folder `top`. Where paths nest, the closest owns a file. */
export function proposeMembers(files: ProjectFiles, top: string): MemberSettings[] {
  const inside = (path: string): string => (top === '.' ? path : path.slice(top.length + 1));
  const paths = files.paths.filter((path) => isIn(path, top) && isPlain(path) && !/(^|\/)\./.test(inside(path)));
  const tests = paths.filter((path) => isTestFile(inside(path)));
  // `com/example` is a Java package, and no sample.
  const isSide = (path: string): boolean =>
    isSample(path.replace(/\/(java|kotlin)\/.*/, '')) || SUPPORT.test(path) || isTestFile(path);
  const sources = paths.filter((path) => SOURCE.test(path) && !isSide(inside(path)));
  if (sources.length === 0) return [];
  const docs = paths.filter((path) => DOC.test(inside(path)) && !isTestFile(inside(path)));
  const graph = importGraph(files, sources.length + tests.length > MOST_READ ? [] : [...sources, ...tests], sources);

  const domains = findDomains(sources, graph, top);
  const subjectOf = subjects(domains, graph);
  const hasOwnTests = (path: string): boolean => path.endsWith('.rs') && files.text(path).includes('#[cfg(test)]');
  const tested = new Set([...tests, ...sources.filter(hasOwnTests)].map(subjectOf));
  const chosen = domains
    .filter((domain) => domain.sources.length > 1 || files.hasFolder(domain.units[0] ?? '') || tested.has(domain))
    .sort((a, b) => b.sources.length - a.sources.length)
    .slice(0, MOST_DOMAINS);
  // One domain is the whole project.
  const members = new Map(named(chosen.length > 1 ? chosen : [], top));

  const core: MemberSettings = {
    name: 'core',
    domain: members.size > 0 ? 'the code that the others share' : 'the code',
    paths: [],
  };
  const writer = docs.some((path) => /^docs?\//.test(inside(path)))
    ? { name: 'docs', domain: 'the documentation', paths: [] }
    : core;
  const owners = new Map<string, MemberSettings>();
  for (const [group, fallback] of [
    [sources, core],
    [tests, core],
    [docs, writer],
  ] as const) {
    for (const path of group) {
      const domain = subjectOf(path);
      owners.set(path, (domain && members.get(domain)) ?? fallback);
    }
  }
  givePaths(owners, core, top);
  return [...members.values(), ...new Set([core, writer])].filter(({ paths }) => paths.length > 0);
}

/** The domain that a file is about: the one that holds it, or that it is named after, or the only one that it imports. */
function subjects(domains: Domain[], graph: ReadonlyMap<string, string[]>): (path: string) => Domain | undefined {
  const byUnit = new Map(domains.flatMap((domain) => domain.units.map((unit) => [unit, domain] as const)));
  const byTopic = new Map<string, Domain | undefined>();
  for (const [unit, domain] of byUnit) {
    const topic = topicOf(unit);
    byTopic.set(topic, byTopic.has(topic) && byTopic.get(topic) !== domain ? undefined : domain);
  }
  const first = (keys: string[], map: Map<string, Domain | undefined>): Domain | undefined =>
    keys.map((key) => map.get(key)).find(Boolean);
  const holderOf = (path: string): Domain | undefined => first([path, ...parentsOf(path)], byUnit);
  return (path) => {
    // A Go test is part of its package.
    if (path.endsWith('.go') || (!isTestFile(path) && SOURCE.test(path))) return holderOf(path);
    const imports = /fixture|conftest|helper|support/.test(path) ? [] : graph.get(path);
    const imported = new Set(imports?.flatMap((each) => holderOf(each) ?? []));
    const topics = [...path.split('/').slice(1), path].map(topicOf);
    return holderOf(path) ?? first(topics, byTopic) ?? (imported.size === 1 ? [...imported][0] : undefined);
  };
}

/** `cart` for `src/cart.ts`, `test_cart.py`, `CartTest.java` and `cart.md`. */
function topicOf(path: string): string {
  return stem(basename(path))
    .replace(/^test[_-]|[._-](test|spec)s?$|(?<=.)Tests?$/g, '')
    .replace(/[_-]/g, '')
    .toLowerCase();
}

function named(domains: Domain[], top: string): [Domain, MemberSettings][] {
  const short = ({ units: [unit = ''] }: Domain): string =>
    basename(unit)
      .replace(SOURCE, '')
      .replace(/^_+(?=.)/, '');
  const entries = domains.map((domain): [Domain, MemberSettings] => {
    const [unit = '', ...others] = domain.units;
    const name = short(domain);
    const isClear =
      !isReservedName(name) &&
      !/^(core|docs)$/.test(name) &&
      domains.filter((other) => short(other) === name).length === 1;
    const long = `${relative(top, unit).replace(/[/.]/g, '-')}-code`;
    const helpers = others.some((other) => stem(other) !== stem(unit)) ? ', and what only it imports' : '';
    return [domain, { name: isClear ? name : long, domain: `the code in ${unit}${helpers}`, paths: [] }];
  });
  return entries.sort(([, a], [, b]) => (a.name < b.name ? -1 : 1));
}

/** Gives each member few paths: a folder that is all its own, or else the file. `core` and `docs` hold the folders that are shared. */
function givePaths(owners: ReadonlyMap<string, MemberSettings>, core: MemberSettings, top: string): void {
  const foldersOf = (path: string): string[] => parentsOf(path).filter((folder) => folder !== top && isIn(folder, top));
  const present = new Map<string, Set<MemberSettings>>();
  for (const [path, owner] of owners)
    for (const folder of foldersOf(path)) present.set(folder, (present.get(folder) ?? new Set()).add(owner));
  for (const [path, owner] of owners) {
    const [outermost] = foldersOf(path);
    const own = foldersOf(path).find((folder) => present.get(folder)?.size === 1);
    const shared =
      owner === core || (/^docs?$/.test(basename(outermost ?? '')) && owner.name === 'docs') ? outermost : undefined;
    const isLoose =
      !outermost &&
      /^(core|docs)$/.test(owner.name) &&
      /^\.\w+$/.test(extname(path)) &&
      !/^README/i.test(basename(path));
    const given = shared ?? own ?? (isLoose ? pathFrom(dirname(path), `*${extname(path)}`) : path);
    if (!owner.paths.includes(given)) owner.paths.push(given);
  }
}

/** A name that a contract would read as a glob is left to the owner of its folder. */
function isPlain(path: string): boolean {
  const normal = normalisePath(path);
  return 'path' in normal && normal.path === path && !path.startsWith('!');
}
