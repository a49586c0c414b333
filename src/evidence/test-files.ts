import { posix } from 'node:path';
import type { PathChange } from '../workspace/workspace.js';

const CONVENTIONS = [
  /(^|\/)(tests?|specs?|e2e|testdata|fixtures|__(tests|mocks|snapshots|fixtures)__)\//i,
  /[._-](test|spec|cy)s?\.[^/]+$/,
  /(^|\/)(test[_-][^/]+|tests?\.\w+|conftest\.py)$/,
  /(Tests?|Spec|IT)\.(java|kt|scala|cs|swift|php)$/,
  /\.Tests?\//,
];

/** The changed files that are tests by their names, or because the command names them. */
export function testFilesOf(changes: readonly PathChange[], command: string): string[] {
  const words = command.match(/"[^"]*"|'[^']*'|[^\s"';&|<>()=:]+/g) ?? [];
  const named = new Set(words.map((word) => posix.normalize(word.replace(/^["']|["']$/g, ''))));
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
