import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { git } from '../../support/repository.js';
import { plan, planned, task, traces, WRITE } from './planner.js';

const PICTURE = Buffer.from('89504e470d0a1a0a00ff', 'hex');

test('the planner is told of imports, uncommitted files and one test command, and the person of terms and loans', async () => {
  const users = ['a', 'b', 'c', 'd'].map((name) => [`cli/${name}.js`, "import { toCents } from '../lib/money.js';\n"]);
  const files = {
    'package.json': '{ "scripts": { "test": "vitest run" } }',
    'lib/money.js': 'export function toCents() {}\n',
    ...Object.fromEntries(users),
  };
  const members = ['lib', 'cli'].map((name) => ({ name, paths: [name] }));
  const exports = [{ name: 'cents', signature: 'function cents()' }];
  const tasks = [
    task('rename', { owner: 'lib', outputs: [{ file: 'lib/money.js', exports }], allowed_paths: ['cli/a.js'] }),
    task('callers', { outputs: [{ file: 'cli/b.js' }], lands_with: ['rename'] }),
  ];
  const place = planned([plan(tasks)], {
    files,
    settings: { members, verification: [{ test_passes: 'node --test' }] },
  });
  writeFileSync(join(place.dir, 'notes.md'), 'Call it cents.\n');
  const { stdout } = await place.troupe('rename toCents as notes.md says');

  const [prompt] = place.prompts();
  expect(prompt).toContain('lib/money.js (lib) <- cli/a.js (cli), cli/b.js (cli)');
  expect(prompt).toMatch(/Hubs.*: lib\/money\.js \(4\)\.\s+Imports between members: lib <- cli \(4\)/);
  expect(prompt).toMatch(/has not committed.*`notes\.md`/);
  expect(prompt).not.toContain("The project's commands");
  for (const shown of [
    'lib/money.js exports cents: function cents()',
    'It borrows cli/a.js from cli',
    'It lands together with callers',
    'uncommitted in notes.md',
  ])
    expect(stdout).toContain(shown);
});

test('attached files reach the planner, the worker and the reviewer after they are gone, and are not committed', async () => {
  const read = `const found = [...prompt.matchAll(/\`(.*\\/attached\\/.*)\`/g)].map(([, file]) => fs.readFileSync(file, 'hex'));
    fs.appendFileSync(process.env.OUTSIDE + '/read', role + ' ' + found + '\\n');`;
  const place = planned([plan([task('a')]), plan([task('a')]), { patch: { add: [task('b')] } }], {
    settings: { review: true },
    before: read,
    otherwise: `${read} if (role === 'reviewer') return { verdict: 'pass' }; ${WRITE}`,
  });
  const [shot, notes] = [join(place.outside, 'screen `shot`.png'), join(place.outside, 'notes.txt')];
  writeFileSync(shot, PICTURE);
  writeFileSync(notes, '1');
  expect((await place.troupe('write a letter', '--attach', shot)).stdout).toContain('Attached: screen_shot_.png');
  await place.troupe('amend', 'as the notes say', '--attach', notes, '--attach', shot);
  writeFileSync(shot, '');
  writeFileSync(notes, '2');
  const team = await place.team();
  await team.approve();
  const report = await team.amend('write b too', { attach: [notes], yes: true });

  const picture = PICTURE.toString('hex');
  const each = (text: string) => ['planner', 'leaf', 'reviewer'].map((role) => `${role} ${picture},${text}`);
  expect(traces(place, 'read')).toEqual([`planner ${picture}`, ...each('31'), ...each('32')]);
  expect(git(place.dir, 'diff', '--name-only', 'main', `${report.branch}`)).toBe('a.txt\nb.txt');
});

test('a file that cannot be attached is refused with the cause, before any run', async () => {
  const files = {
    'empty.txt': '',
    'a.pdf': Buffer.from('25504446ff', 'hex'),
    'large.txt': 'x'.repeat(5 * 2 ** 20 + 1),
    'key.txt': `first\n${['ghp', 'Zq81mXv0Lr5TbN3yKw7cJd2HsA9fGe4UoP6i'].join('_')}`,
    'other/README.md': 'Another.',
  };
  const place = planned([]);
  mkdirSync(join(place.outside, 'other'));
  for (const [name, content] of Object.entries(files)) writeFileSync(join(place.outside, name), content);
  const team = await place.team();
  for (const [name, cause] of [
    ['absent.txt', 'does not exist'],
    ['other', 'it is a folder'],
    ['empty.txt', 'it is empty'],
    ['a.pdf', 'neither UTF-8 text nor a PNG'],
    ['large.txt', 'limit of 5 MB'],
    ['key.txt', 'line 2 holds a secret'],
    ['other/README.md', 'both be attached as README.md'],
  ]) {
    const attach = [join(place.dir, 'README.md'), join(place.outside, name)];
    await expect(team.goal('write a letter', { attach })).rejects.toThrow(cause);
  }
  expect(await team.runs()).toEqual([]);
  expect((await place.troupe('status', '--attach', 'README.md')).stderr).toContain('does not go with `status`');
});
