import { readdirSync, readFileSync } from 'node:fs';
import { posix } from 'node:path';
import ts from 'typescript';
import { expect, test } from 'vitest';
import { packagePath } from '../src/common/package-path.js';

/** Top down, as in docs/architecture.md. A file may import from the rows below its own, and not from beside it. */
const LAYERS = [
  ['index.ts', 'cli/'],
  ['web/', 'mcp/', 'a2a/'],
  ['http/'],
  ['team/'],
  ['jobs/handlers.ts'],
  ['jobs/abilities.ts', 'jobs/task/', 'jobs/planning/', 'jobs/landing/', 'jobs/member/'],
  ['jobs/shared/'],
  ['setup/'],
  ['session/'],
  ['cluster/'],
  ['store/'],
  ['views/'],
  ['agents/'],
  ['machines/'],
  ['forge/'],
  ['evidence/'],
  ['sandbox/'],
  ['workspace/'],
  ['contract/'],
  ['actors/host.ts'],
  ['actors/router/'],
  ['actors/turn/', 'actors/commit/', 'actors/jobs/'],
  ['actors/'],
  ['bus/'],
  ['system/'],
  ['common/'],
];

const files = readdirSync(packagePath('src'), { recursive: true, encoding: 'utf8' }).filter((file) =>
  /\.tsx?$/.test(file),
);

/** What each file imports from `src`, types and lazy imports included. */
const imports = new Map(
  files.map((file) => {
    const { importedFiles } = ts.preProcessFile(readFileSync(packagePath('src', file), 'utf8'));
    const stems = importedFiles.map(({ fileName }) => posix.join(posix.dirname(file), fileName).replace(/\.js$/, ''));
    const isLocal = (_: string, at: number): boolean => importedFiles[at]?.fileName.startsWith('.') === true;
    return [
      file,
      stems.filter(isLocal).flatMap((stem) => [`${stem}.ts`, `${stem}.tsx`].filter((each) => files.includes(each))),
    ];
  }),
);

const partOf = (file: string): string => LAYERS.flat().find((part) => file.startsWith(part)) ?? '';
const rowOf = (file: string): number => LAYERS.findIndex((row) => row.includes(partOf(file)));

test('every file is in a layer', () => {
  expect(imports.get('jobs/handlers.ts')).toContain('jobs/task/step.ts');
  expect(files.filter((file) => rowOf(file) < 0)).toEqual([]);
});

test('imports point down the layers', () => {
  const wrong = [...imports].flatMap(([file, targets]) =>
    targets
      .filter((target) => partOf(target) !== partOf(file) && rowOf(target) <= rowOf(file))
      .map((target) => `${file} imports ${target}`),
  );
  expect(wrong).toEqual([]);
});

test('no files import each other in a circle', () => {
  const circles: string[] = [];
  const seen = new Set<string>();
  const visit = (file: string, path: string[]): void => {
    if (path.includes(file)) circles.push([...path.slice(path.indexOf(file)), file].join(' > '));
    if (seen.has(file)) return;
    seen.add(file);
    for (const target of imports.get(file) ?? []) visit(target, [...path, file]);
  };
  for (const file of files) visit(file, []);
  expect(circles).toEqual([]);
});
