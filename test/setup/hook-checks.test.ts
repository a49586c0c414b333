import { chmodSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readSettings } from '../../src/contract/settings.js';
import { needs, succeeds } from '../support/needs.js';
import { commitAll, git } from '../support/repository.js';
import { writeFiles } from '../support/scratch.js';
import { states, type World, world, writes } from '../support/world.js';

const NO_FIXME = '! git diff --cached | grep ^+FIXME\n';
const FRAMEWORK = `repos:
  - repo: local
    hooks: [{ id: fixme, name: fixme, language: pygrep, entry: ^FIXME }]\n`;

function hook({ dir }: World, path: string, text: string) {
  writeFiles(dir, { [path]: `#!/bin/sh\n${text}` });
  chmodSync(join(dir, path), 0o755);
}

const KINDS: Record<string, (here: World) => void> = {
  'in the git directory': (here) => hook(here, '.git/hooks/pre-commit', NO_FIXME),
  'under core.hooksPath': (here) => {
    hook(here, 'my hooks/pre-commit', NO_FIXME);
    git(here.dir, 'config', 'core.hooksPath', 'my hooks');
  },
  'of husky 9': (here) => {
    writeFiles(here.dir, { '.husky/pre-commit': NO_FIXME, '.husky/_/.gitignore': '*' });
    for (const stub of ['pre-commit', 'commit-msg']) hook(here, `.husky/_/${stub}`, '');
    git(here.dir, 'config', 'core.hooksPath', '.husky/_');
  },
  'of husky 8': (here) => {
    writeFiles(here.dir, { '.husky/_/husky.sh': '', '.husky/_/.gitignore': '*' });
    hook(here, '.husky/pre-commit', `. "$(dirname -- "$0")/_/husky.sh"\n${NO_FIXME}`);
    git(here.dir, 'config', 'core.hooksPath', '.husky');
  },
  'of the pre-commit framework': (here) => writeFiles(here.dir, { '.pre-commit-config.yaml': FRAMEWORK }),
};

test.for(Object.keys(KINDS))("a hook %s becomes a check that judges the run's work alone", async (kind, context) => {
  const here = world({ old: 'FIXME\n' });
  if (kind.includes('framework')) {
    needs('pre-commit', succeeds('pre-commit', '--version'), context);
    here.env.PATH += `:${process.env.PATH}`;
  }
  KINDS[kind](here);
  commitAll(here.dir);
  expect((await here.troupe('init', '--json')).json.hooks).toMatchObject([{ hook: 'pre-commit', enabled: true }]);
  const tasks = [writes('good'), writes('bad', 'bad', { run: 'echo FIXME > bad', retries: 0 })];
  expect(states(await (await here.team()).run({ tasks }))).toEqual({ good: 'accepted', bad: 'failed' });
});

test('a commit-msg hook is offered as a comment, which works once it is taken up', async () => {
  const here = world();
  hook(here, '.git/hooks/commit-msg', 'grep -q ^feat: "$1"\n');
  expect((await here.troupe('init')).stdout).toContain('commit-msg hook, left off');
  expect((await readSettings(here.dir)).checks).toEqual([]);
  const offered = readFileSync(join(here.dir, 'troupe.yaml'), 'utf8').match(/(?<=^ {2}# )(- | {2}).*/gm);
  writeFiles(here.dir, { 'troupe.yaml': `verification:\n${offered.join('\n')}\n` });
  const tasks = [writes('good', 'good', { description: 'feat: good' }), writes('bad', 'bad', { retries: 0 })];
  expect(states(await (await here.team()).run({ tasks }))).toEqual({ good: 'accepted', bad: 'failed' });
});
