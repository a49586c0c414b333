import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, it } from 'vitest';
import { git } from '../support/repository.js';
import { scratch } from '../support/scratch.js';
import { libraryUrl, world, worldIn } from '../support/world.js';

const pages = [
  'README.md',
  'CONTRIBUTING.md',
  ...readdirSync('docs').flatMap((name) => (name.endsWith('.md') ? `docs/${name}` : [])),
];

function blockUnder(page: string, heading: string) {
  const text = readFileSync(page, 'utf8');
  return /```\w+\n([\s\S]*?)```/.exec(text.slice(text.indexOf(`\n## ${heading}\n`)))[1];
}

it("runs the README's contract", async () => {
  const w = world();
  writeFileSync(join(w.dir, 'plan.yaml'), blockUnder('README.md', 'A contract'));
  const { json, stderr } = await w.troupe('run', 'plan.yaml', '--json');
  expect(stderr).not.toContain('warning');
  expect(git(w.dir, 'show', `${json.branch}:shout.txt`)).toBe('HELLO');
});

it("runs the library's function tasks", async () => {
  const w = worldIn(
    scratch({ 'example.mjs': blockUnder('docs/library.md', 'Function tasks').replace("'troupe'", `'${libraryUrl}'`) }),
  );
  expect(await w.startNode(['example.mjs']).ended).toMatchObject({ code: 0, stdout: '42\n' });
});

it('links only to files that exist', () => {
  const links = pages.flatMap((page) =>
    [...readFileSync(page, 'utf8').matchAll(/\]\((?!https?:)([^)#]+)[^)]*\)/g)].map(([, path]) =>
      join(dirname(page), path),
    ),
  );
  expect(links.length).toBeGreaterThan(pages.length);
  expect(links.filter((path) => !existsSync(path))).toEqual([]);
});
