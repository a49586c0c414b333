import { readFileSync } from 'node:fs';
import { globSync } from 'tinyglobby';
import { expect, test } from 'vitest';

const lines = readFileSync('docs/architecture.md', 'utf8').split('\n');
const files = globSync(['src/**', 'test/*.ts']);

const folderOf = (line: string): string | undefined => /^- `([\w/-]+\/)`:/.exec(line)?.[1];

/** In the map a name is relative to its item's folder, and in prose it is the end of a path. */
function exists(name: string, folder: string | undefined): boolean {
  const path = name.replaceAll('.', '\\.').replace(/KIND|NAME/, '[\\w-]+');
  const pattern = new RegExp(folder ? `^src/${folder}${path}$` : `(^|/)${path}$`);
  return files.some((file) => pattern.test(file));
}

test('the architecture names only source files that exist', () => {
  const named = lines.flatMap((line) =>
    [...line.matchAll(/`([\w/.-]+\.(?:tsx?|css))`/g)].map(([, name]) => ({ name, folder: folderOf(line) })),
  );
  expect(named).not.toEqual([]);
  expect(named.filter(({ name, folder }) => !exists(name, folder))).toEqual([]);
});

test('its map has an item for each folder of src', () => {
  const folders = new Set(files.flatMap((file) => /^src\/([^/]+\/)/.exec(file)?.[1] ?? []));
  const mapped = lines.map(folderOf);
  expect([...folders].filter((folder) => !mapped.includes(folder))).toEqual([]);
});
