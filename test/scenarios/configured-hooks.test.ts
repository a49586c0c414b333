// Git 2.54 and later runs the hooks that its settings name, whatever `core.hooksPath` says.
import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';
import { expect, test } from 'vitest';
import { needs } from '../support/needs.js';
import { world, writes } from '../support/world.js';

const tools = join(process.env.XDG_CACHE_HOME ?? join(homedir(), '.cache'), 'troupe-test-tools');
const newGit = [join(tools, 'git/bin'), ...process.env.PATH.split(delimiter)]
  .map((folder) => join(folder, 'git'))
  .find(
    (git) => existsSync(git) && /version (2\.(5[4-9]|[6-9]\d)|[3-9])/.test(execFileSync(git, ['version']).toString()),
  );

function withNewGit(context) {
  needs('git 2.54', newGit !== undefined, context);
  const here = world();
  symlinkSync(newGit, join(here.outside, 'bin/git'));
  const git = (...args) => execFileSync(newGit, args, { cwd: here.dir, env: here.env });
  return { here, git };
}

test('none runs in a run or an apply, and apply says so', async (context) => {
  const { here, git } = withNewGit(context);
  const trace = join(here.outside, 'hooked');
  for (const [scope, name] of [
    ['--global', 'every where'],
    ['--local', 'a=b.C'],
  ]) {
    git('config', scope, `hook.${name}.command`, `echo '${name}' >> '${trace}'`);
    for (const event of ['pre-commit', 'post-merge', 'post-index-change', 'reference-transaction'])
      git('config', scope, '--add', `hook.${name}.event`, event);
  }
  git('hook', 'run', 'pre-commit');
  expect(readFileSync(trace, 'utf8')).toBe('every where\na=b.C\n');
  rmSync(trace);

  const task = writes('a', 'a.txt', { run: 'echo a > a.txt && git add a.txt && git commit -qm Work' });
  expect((await here.troupe('run', '--solo', here.contract({ tasks: [task] }))).code).toBe(0);
  const { code, stdout, stderr } = await here.troupe('apply');
  expect(code, stdout + stderr).toBe(0);
  expect(readFileSync(join(here.dir, 'a.txt'), 'utf8')).toBe('a\n');
  expect(existsSync(trace)).toBe(false);
  expect(stderr).toContain('Your git hooks (pre-commit, post-merge) were not run');
});

test('init makes a check of the pre-commit hooks that are on', async (context) => {
  const { here, git } = withNewGit(context);
  for (const [name, command] of [
    ['tidy', 'test ! -e bad.txt'],
    ['off', 'false'],
  ]) {
    git('config', `hook.${name}.command`, command);
    git('config', `hook.${name}.event`, 'pre-commit');
  }
  git('config', 'hook.off.enabled', 'false');
  expect((await here.troupe('init', '--json')).json.hooks).toMatchObject([{ hook: 'pre-commit', enabled: true }]);
  const run = (file) => here.troupe('run', '--solo', here.contract({ tasks: [writes('a', file, { retries: 0 })] }));
  expect((await run('good.txt')).code).toBe(0);
  expect((await run('bad.txt')).code).toBe(1);
});
