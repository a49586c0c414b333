// What `apply` puts on the user's branch.
import { execFileSync } from 'node:child_process';
import { chmodSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { commandAgent } from '../support/command-agent.js';
import { needs, succeeds } from '../support/needs.js';
import { commitAll, fingerprint, git } from '../support/repository.js';
import { scratch, writeFiles } from '../support/scratch.js';
import { type World, world, worldIn, writes } from '../support/world.js';
import { checks, fileAt, task, traces } from './support.js';

function commit({ dir }: World, files: Record<string, string>, message?: string) {
  writeFiles(dir, files);
  writeFiles(git(dir, 'rev-parse', '--path-format=absolute', '--git-common-dir'), { 'info/exclude': '.task-manifest' });
  return commitAll(dir, message);
}

/** What the command prints with `--json`. */
const report = async (here: World, ...words: string[]) => (await here.troupe(...words, '--json')).json;
const filesIn = ({ dir }: World, revision = 'HEAD') => git(dir, 'ls-tree', '-r', '--name-only', revision).split('\n');
const subjects = ({ dir }: World) => git(dir, 'log', '--reverse', '--format=%s').split('\n');
const tree = ({ dir }: World, revision: string) => git(dir, 'rev-parse', `${revision}^{tree}`);
const two = { tasks: [writes('a'), writes('b', 'b.txt', { depends_on: ['a'] })] };

test("an unmoved branch gets the run's very commits, once, and hears of its hooks", async () => {
  const here = world();
  writeFiles(here.dir, { '.git/hooks/pre-commit': '#!/bin/sh\necho ran >> "$OUTSIDE/hooks"\n' });
  chmodSync(join(here.dir, '.git/hooks/pre-commit'), 0o755);
  const { json: run } = await here.troupe('run', here.contract(two), '--json');
  const { stdout, stderr } = await here.troupe('apply');
  expect(git(here.dir, 'rev-parse', 'HEAD')).toBe(run.head);
  expect(stdout).toMatch(new RegExp(`Added 2 commits:\n.*Write a.txt\n  ${run.head.slice(0, 7)}  Write b.txt`));
  expect([stderr, traces(here, 'hooks')]).toEqual([expect.stringContaining('hooks (pre-commit) were not run'), []]);
  expect(await here.troupe('apply')).toMatchObject({ code: 0, stdout: expect.stringContaining('had it already') });
  expect((await here.troupe('status')).stdout.trimEnd()).toMatch(/The result is on your branch\.$/);
});

test.for(['reset', 'amend'])('a commit that was dropped by %s does not come back', async (way) => {
  const here = world();
  const oops = commit(here, { 'dump.sql': 'private', kept: '' }, 'Oops');
  const { head, branch } = await report(here, 'run', here.contract({ ...two, ...checks('true') }));
  if (way === 'reset') git(here.dir, 'reset', '-q', '--hard', 'HEAD^');
  else {
    git(here.dir, 'rm', '-q', 'dump.sql');
    git(here.dir, 'commit', '-q', '--amend', '-m', 'Mended');
  }
  const updated = await here.troupe('update', '--json');
  expect(filesIn(here, updated.json.head)).not.toContain('dump.sql');
  expect(updated.stderr).toContain(`left out:\n  ${oops.slice(0, 12)} Oops\n`);
  const applied = await report(here, 'apply');
  expect(applied.commits.map(({ task }) => task)).toEqual(['a', 'b']);
  expect(git(here.dir, 'rev-list', '--objects', 'HEAD')).not.toContain('dump.sql');
  expect(new Set(applied.checks.head.evidence.map(({ tree }) => tree))).toEqual(new Set([tree(here, 'HEAD')]));
  expect(git(here.dir, 'merge-base', head, branch)).toBe(head);
});

test("a run on a feature branch in a linked worktree brings none of the feature's commits", async () => {
  const here = world();
  const linked = join(scratch(), 'feature');
  git(here.dir, 'worktree', 'add', '-q', '-b', 'feature', linked);
  const feature = worldIn(linked);
  commit(feature, { unfinished: '' }, 'Half a feature');
  const { json } = await feature.troupe('run', feature.contract(two), '--json');
  expect((await here.troupe('apply', json.run)).code).toBe(0);
  expect(subjects(here)).toEqual(['Start', 'Write a.txt', 'Write b.txt']);
  expect(filesIn(here)).toEqual(['README.md', 'a.txt', 'b.txt']);
  expect((await feature.troupe('apply', json.run)).code).toBe(0);
  expect(subjects(feature)).toEqual(['Start', 'Half a feature', 'Write a.txt', 'Write b.txt']);
  expect(filesIn(feature)).toEqual(['README.md', 'a.txt', 'b.txt', 'unfinished']);
});

test.for(['echo more >> dump.sql', 'mv dump.sql moved.sql'])(
  'work that builds on a dropped commit is refused with its name: %s',
  async (run) => {
    const here = world();
    const dropped = commit(here, { 'dump.sql': 'private\n' }, 'Add a dump');
    const edit = { id: 'edit', description: 'Edit', allowed_paths: ['*.sql'], run };
    const before = await report(here, 'run', '--solo', here.contract({ tasks: [edit] }));
    git(here.dir, 'reset', '-q', '--hard', 'HEAD^');
    const allow = here.guardCheckout();
    const refusal = { code: 'needs-commits', message: expect.stringContaining(`${dropped.slice(0, 12)} Add a dump`) };
    for (const verb of ['apply', 'update'])
      expect(await here.troupe(verb, '--json')).toMatchObject({ code: 2, json: { errors: [refusal] } });
    expect(await report(here, 'status')).toEqual(before);
    await allow(() => git(here.dir, 'merge', '-q', dropped));
    expect(await allow(() => report(here, 'apply'))).toMatchObject({ applied: true });
  },
);

test('work whose check needs a dropped commit is not applied', async () => {
  const here = world();
  commit(here, { helper: '' });
  const team = await here.team();
  await team.run({ tasks: [writes('a', 'a', { retries: 0, ...checks('test -e helper') })] }, { solo: true });
  git(here.dir, 'reset', '-q', '--hard', 'HEAD^');
  here.guardCheckout();
  expect(await team.apply()).toMatchObject({ status: 'failed', applied: false, commits: [] });
});

test('commits that an update merged go when they are dropped, and stay when they are taken up again', async () => {
  const here = world();
  const team = await here.team();
  await team.run(two);
  // It also has what the task `a` wrote, which the merge therefore hides.
  const oops = commit(here, { 'dump.sql': 'private', 'a.txt': 'a\n' }, 'Oops');
  await team.update();
  git(here.dir, 'reset', '-q', '--hard', 'HEAD^');
  await team.apply();
  expect(subjects(here)).toEqual(['Start', 'Write a.txt', 'Write b.txt']);
  expect(filesIn(here)).toEqual(['README.md', 'a.txt', 'b.txt']);

  git(here.dir, 'reset', '-q', '--hard', oops);
  await team.apply();
  expect(subjects(here)).toEqual(['Start', 'Oops', 'Write b.txt']);
  expect(filesIn(here)).toEqual(['README.md', 'a.txt', 'b.txt', 'dump.sql']);
});

test('a commit that broke an update may be dropped', async () => {
  const here = world({ limit: '1\n' });
  const team = await here.team();
  await team.run({ tasks: [writes('a', 'a', { retries: 0, ...checks('grep 1 limit') })] }, { solo: true });
  commit(here, { limit: '2\n' });
  expect((await team.apply()).applied).toBe(false);
  git(here.dir, 'reset', '-q', '--hard', 'HEAD^');
  expect((await team.apply()).applied).toBe(true);
  expect([subjects(here), fileAt(here, 'HEAD', 'limit')]).toEqual([['Start', 'Write a'], '1']);
});

test.for(['command', 'agent'])(
  'a conflict that the %s could not mend leaves no trace once its commit is dropped',
  async (worker) => {
    const here = world({ list: 'start\n' });
    const agent = commandAgent(
      here,
      `const list = fs.readFileSync('list', 'utf8').replace(/^[<=>|]{7}.*\\n/gm, '');
      write('list', list.includes('theirs') ? list : list + 'theirs\\n');`,
    );
    const run = worker === 'command' ? 'echo theirs >> list' : undefined;
    const list = task('list', 'list', { run, retries: 0, ...checks('test ! -e broken') });
    const team = await here.team();
    await team.run({ ...agent.settings, tasks: [list] }, { solo: true });
    commit(here, { list: 'start\nprivate\n', broken: '' });
    expect((await team.apply()).applied).toBe(false);
    git(here.dir, 'reset', '-q', '--hard', 'HEAD^');
    expect((await team.apply()).applied).toBe(true);
    expect(fileAt(here, 'HEAD', 'list')).toBe('start\ntheirs');
  },
);

test('after a conflict the history is one that a person would have made, and is not applied twice', async () => {
  const lines = (first: string, last: string) => `${first}\n${'-\n'.repeat(9)}${last}\n`;
  const here = world({ list: 'start\n', shared: lines('old', 'old') });
  const agent = commandAgent(
    here,
    `if (attempt === 1) sh('echo theirs >> list; sed -i.bak 1s/old/new/ shared; rm shared.bak');
    else write('list', fs.readFileSync('list', 'utf8').replace(/^[<=>|]{7}.*\\n/gm, ''));`,
  );
  const tasks = [
    task('list', 'list', { allowed_paths: ['shared'] }),
    writes('last', 'last', {
      depends_on: ['list'],
      allowed_paths: ['shared'],
      run: 'touch last; echo end >> shared',
    }),
  ];
  const first = await report(here, 'run', here.contract({ ...agent.settings, tasks }));
  const mine = commit(here, { list: 'start\nmine\n' }, 'Mine');

  const { commits, head, run, branch } = await report(here, 'apply');
  expect([git(here.dir, 'rev-parse', branch), git(here.dir, 'merge-base', first.head, branch)]).toEqual([
    head,
    first.head,
  ]);
  expect(subjects(here)).toEqual(['Start', 'Mine', 'Deliver list', 'Write last']);
  expect(commits.map(({ commit }) => commit)).toEqual(git(here.dir, 'rev-list', '--reverse', `${mine}..`).split('\n'));
  expect(tree(here, 'HEAD')).toBe(tree(here, head));
  expect(fileAt(here, 'HEAD^', 'list').split('\n').sort()).toEqual(['mine', 'start', 'theirs']);
  expect(fileAt(here, 'HEAD^', 'shared')).toBe(lines('new', 'old').trim());
  expect(git(here.dir, 'log', '-1', '--format=%(trailers)')).toMatch(
    new RegExp(`^Troupe-Task: last\nTroupe-Owner: .*\nTroupe-Run: ${run}\n`),
  );

  const again = { applied: true, commits: [], head };
  expect(await report(here, 'apply')).toMatchObject(again);
  const later = commit(here, { list: 'all new\n' });
  const team = await here.team();
  expect(await team.apply()).toMatchObject(again);
  expect(tree(here, (await team.update()).head)).toBe(tree(here, later));
  expect(await team.apply()).toMatchObject({ applied: true, commits: [] });
  expect([git(here.dir, 'rev-parse', 'HEAD'), agent.calls().length]).toEqual([later, 2]);
});

test('what was applied is known after a rebase, and what was applied in part is completed', async () => {
  const here = world();
  const start = git(here.dir, 'rev-parse', 'HEAD');
  const team = await here.team();
  const { head } = await team.run(two);
  const mine = commit(here, { mine: '' }, 'Mine');
  git(here.dir, 'cherry-pick', `${start}..${head}`);
  commit(here, { 'a.txt': 'edited\n' });
  expect(await team.apply()).toMatchObject({ applied: true, commits: [], head });

  git(here.dir, 'reset', '-q', '--hard', mine);
  const { commits } = await team.apply();
  git(here.dir, 'reset', '-q', '--hard', mine);
  git(here.dir, 'cherry-pick', commits[1].commit);
  expect((await team.apply()).commits).toMatchObject([{ task: 'a' }]);

  // The run's branch now merges its own work, and then the user drops all of that.
  await team.update();
  git(here.dir, 'reset', '-q', '--hard', mine);
  await team.apply();
  expect(subjects(here)).toEqual(['Start', 'Mine', 'Write a.txt', 'Write b.txt']);
});

test('an amendment of a run that was applied brings only what it changed', async () => {
  const here = world();
  const team = await here.team();
  await team.run(two);
  commit(here, { mine: '' }, 'Mine');
  await team.apply();
  commit(here, { 'a.txt': 'edited\n' }, 'Edit');
  await team.amend({ tasks: [writes('a'), writes('c')] }, { yes: true });
  expect((await team.apply()).commits.map(({ task }) => task)).toEqual(['c', 'troupe-undo-b']);
  expect([filesIn(here), fileAt(here, 'HEAD', 'a.txt')]).toEqual([['README.md', 'a.txt', 'c.txt', 'mine'], 'edited']);
  expect((await team.apply()).commits).toEqual([]);
  expect(here.notices.join()).not.toContain('left out');
});

test("each new commit holds its own task's change, where the user moved a file and a file became a folder", async () => {
  const text = 'one\ntwo\nthree\nfour\n';
  const here = world({ old: text, thing: '' });
  const team = await here.team();
  const steps = ['echo five >> old', 'rm thing', 'mkdir thing; touch thing/in', 'touch last'];
  const tasks = steps.map((run, at) => ({
    id: `t${at}`,
    description: run,
    run,
    allowed_paths: ['**'],
    depends_on: at > 0 ? [`t${at - 1}`] : [],
  }));
  await team.run({ tasks });
  git(here.dir, 'mv', 'old', 'new');
  commit(here, {});
  const { commits } = await team.apply();
  const changes = commits.map(({ commit }) => git(here.dir, 'show', '--format=', '--name-only', commit));
  expect(changes).toEqual(['new', 'thing', 'thing/in', 'last']);
});

test.for(['openpgp', 'ssh'])('commits are signed with %s, or nothing is changed', async (format, context) => {
  const program = format === 'ssh' ? 'ssh-keygen' : 'gpg';
  needs(program, succeeds('sh', '-c', `command -v ${program}`), context);
  const here = world();
  const sh = (command: string) =>
    execFileSync('sh', ['-c', command], { cwd: here.dir, env: here.env, encoding: 'utf8', stdio: 'pipe' }).trim();
  const key = format === 'ssh' ? join(here.outside, 'key') : 'test@example.com';
  const settings = {
    'user.email': 'test@example.com',
    'user.signingKey': key,
    'commit.gpgSign': 'yes',
    'gpg.format': format,
    'gpg.ssh.allowedSignersFile': join(here.outside, 'signers'),
    'log.showSignature': 'true',
  };
  for (const [name, value] of Object.entries(settings)) git(here.dir, 'config', name, value);
  const { json: run } = await here.troupe('run', here.contract(two), '--json');
  try {
    const before = fingerprint(here.dir);
    const refused = await here.troupe('apply', '--json');
    expect([refused.code, refused.json.errors[0].code, fingerprint(here.dir)]).toEqual([2, 'signing-failed', before]);
    expect(existsSync(join(here.dir, 'a.txt'))).toBe(false);

    if (format === 'ssh')
      sh(`ssh-keygen -q -t ed25519 -N '' -f ${key} && echo "test@example.com $(cat ${key}.pub)" > $OUTSIDE/signers`);
    else sh(`gpg --batch --passphrase '' --quick-generate-key ${key} ed25519 sign never`);
    const { json } = await here.troupe('apply', '--json');
    expect(sh('git log --no-show-signature --format=%G? HEAD')).toBe('G\nG\nN');
    expect([json.commits.length, git(here.dir, 'rev-parse', run.branch)]).toEqual([2, run.head]);
    expect([tree(here, 'HEAD'), readFileSync(join(here.dir, 'b.txt'), 'utf8')]).toEqual([tree(here, run.head), 'b\n']);
    expect((await here.troupe('apply', '--json')).json).toMatchObject({ applied: true, commits: [] });
  } finally {
    if (format !== 'ssh') sh('gpgconf --kill all');
  }
});
