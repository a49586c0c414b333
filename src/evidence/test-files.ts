import { posix } from 'node:path';
import type { PathChange, Repository } from '../workspace/workspace.js';

const CONVENTIONS = [
  /(^|\/)(tests?|specs?|e2e|testdata|fixtures|__(tests|mocks|snapshots|fixtures)__)\//i,
  /[._-](test|spec|cy)s?\.[^/]+$/,
  /(^|\/)(test[_-][^/]+|tests?\.\w+|conftest\.py)$/,
  /(Tests?|Spec|IT)\.(java|kt|scala|cs|swift|php)$/,
  /\.Tests?\//,
];

const NAMED_AS_CHECK = /(^|[/._-])(checks?|verify|repro|reproduce|smoke|tests?)([._-][^/]*)?$/i;

/** The changed files that are tests by their names, or because the command names them. */
export function testFilesOf(changes: readonly PathChange[], command: string): string[] {
  const named = pathsNamedBy(command);
  const present = changes.filter(({ newMode }) => newMode !== null);
  const tests = present.filter(({ path }) => isTestFile(path) || named.has(path));
  // If that is the whole change, the command names the repaired file itself, as in `node src/cli.js --help`.
  const withoutRepair =
    tests.length < changes.length ? tests : tests.filter(({ path, oldMode }) => isTestFile(path) || oldMode === null);
  return withoutRepair.map(({ path }) => path);
}

export function isTestFile(path: string): boolean {
  return CONVENTIONS.some((pattern) => pattern.test(path));
}

/** An ordinary check also names what it judges, as `grep -q 8080 config.ini` does, so being named is not enough. */
export function isSurelyTest(path: string, named: ReadonlySet<string>): boolean {
  return isTestFile(path) || (named.has(path) && NAMED_AS_CHECK.test(path));
}

/** Each word of a command, as a path. */
export function pathsNamedBy(command: string): Set<string> {
  const words = command.match(/"[^"]*"|'[^']*'|[^\s"';&|<>()=:]+/g) ?? [];
  return new Set(words.map((word) => posix.normalize(word.replace(/^["']|["']$/g, ''))));
}

/** A commit on `onto`, with `tests` as they are in `source`. */
export async function commitWith(
  repository: Repository,
  onto: string,
  source: string,
  tests: readonly string[],
): Promise<{ commit: string; tree: string }> {
  if (tests.length === 0) return { commit: onto, tree: await repository.treeOf(onto) };
  const tree = await repository.replacePaths(onto, source, tests);
  return { commit: await repository.commit(tree, [onto], 'Take only the tests of another commit'), tree };
}
