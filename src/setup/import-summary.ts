// What a planner needs of the import graph in order to cut a goal into tasks that do not get in each other's way.
import { posix } from 'node:path';
import { nameSome } from '../common/caps.js';
import { groupBy } from '../common/group-by.js';
import { bullets, paragraphs } from '../contract/manifest/markup.js';
import type { MemberSettings } from '../contract/model.js';
import { holderOf } from '../contract/paths/holders.js';
import { isTestFile } from '../evidence/test-files.js';
import { importGraph, stem } from './members/imports.js';
import { MOST_READ, SOURCE } from './members/propose.js';
import type { ProjectFiles } from './project-files.js';

const MOST = { concerned: 6, importers: 8, hubs: 5, edges: 15 };
/** Of the files that import a hub. */
const FEWEST = 4;
const DECLARED =
  /^(?:(?:export|default|pub|public|async|abstract) )*(?:function\*?|class|def|const|let|type|interface|enum|struct|trait|fn|func(?: \([^)]*\))?) (\w+)/gm;
/** In backticks, before a bracket, or with a capital or an underscore inside. */
const IDENTIFIER = /(?<=`)\w+|\b\w+(?=\()|\b(?=\w*(?:[a-z][A-Z]|_))\w+/g;

/** Empty where no file imports another, or there are too many to read. */
export function describeImports(
  files: ProjectFiles,
  concerned: readonly string[],
  members: readonly MemberSettings[],
): string {
  const all = files.paths.filter((path) => SOURCE.test(path));
  if (all.length > MOST_READ) return '';
  const sources = all.filter((path) => !isTestFile(path));
  const edges = [...importGraph(files, all, sources)].flatMap(([from, imported]) =>
    [...new Set(imported)].flatMap((to) => (to === from ? [] : { from, to })),
  );
  if (edges.length === 0) return '';
  const owners = new Map(all.map((path) => [path, holderOf(members, path)]));
  const owned = (path: string): string => (owners.get(path) ? `${path} (${owners.get(path)})` : path);
  const importers = groupBy(edges, ({ to }) => to);
  const inCode = edges.filter(({ from }) => !isTestFile(from));

  const usedBy = concerned
    .filter((path) => sources.includes(path))
    .map((path) => {
      const users = (importers.get(path) ?? []).map(({ from }) => from);
      const testsLast = users.toSorted((a, b) => Number(isTestFile(a)) - Number(isTestFile(b)));
      return `${owned(path)} <- ${nameSome(testsLast.map(owned), MOST.importers) || 'none'}`;
    });
  const hubs = largest(groupBy(inCode, ({ to }) => to)).filter(([, count]) => count >= FEWEST);
  const crossing = inCode.flatMap(({ from, to }) => {
    const [user, used] = [owners.get(from), owners.get(to)];
    return user && used && user !== used ? `${used} <- ${user}` : [];
  });
  const line = (title: string, counts: [string, number][], most: number): string =>
    counts.length > 0
      ? `${title}: ${counts
          .slice(0, most)
          .map(([name, count]) => `${name} (${count})`)
          .join(', ')}.`
      : '';
  return paragraphs(
    usedBy.length > 0 ? `Files that the goal seems to concern, and what imports them:\n\n${bullets(usedBy)}` : '',
    line('Hubs, with the number of files that import each', hubs, MOST.hubs),
    line('Imports between members', largest(groupBy(crossing, (edge) => edge)), MOST.edges),
  );
}

/** The likeliest first: those named by their path, those that declare a name in the goal, and those named by a word. */
export function concernedBy(goal: string, files: ProjectFiles): string[] {
  const sources = files.paths.filter((path) => SOURCE.test(path) && !isTestFile(path));
  const words = new Set(goal.match(/\w+(?:[./-]+\w+)*/g));
  const identifiers = new Set(goal.match(IDENTIFIER));
  const declares = (path: string): boolean =>
    identifiers.size > 0 &&
    sources.length <= MOST_READ &&
    [...files.text(path).matchAll(DECLARED)].some(([, name = '']) => identifiers.has(name));
  const byStem = groupBy(sources, (path) => posix.basename(stem(path)));
  const found = [
    ...files.paths.filter((path) => words.has(path)),
    ...sources.filter((path) => words.has(posix.basename(path))),
    ...sources.filter(declares),
    ...[...byStem].flatMap(([name, paths]) => (name.length > 2 && paths.length < 3 && words.has(name) ? paths : [])),
  ];
  return [...new Set(found)].slice(0, MOST.concerned);
}

function largest(groups: Map<string, unknown[]>): [string, number][] {
  return [...groups].map(([name, items]): [string, number] => [name, items.length]).sort((a, b) => b[1] - a[1]);
}
