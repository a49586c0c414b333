import { expect, test } from 'vitest';
import { runChange } from '../../../src/session/changes.js';
import { giveFeedback, repliesTo } from '../../../src/team/runs/feedback.js';
import { mergeIn } from '../../../src/team/runs/merge-in.js';
import { checks, fileAt, task } from '../../scenarios/support.js';
import { commandAgent } from '../../support/command-agent.js';
import { commitAll, git } from '../../support/repository.js';
import { scratch, writeFiles } from '../../support/scratch.js';
import { world, writes } from '../../support/world.js';
import { finished } from './published.js';

const KEEP_BOTH = `
  for (const path of pack.conflicts) write(path, fs.readFileSync(path, 'utf8').replace(/^[<=>]{7}.*\\n/gm, ''));
  if (pack.conflicts.length === 0) pack.remarks ? write('a.txt', 'reviewed\\n') : write(task + '.txt', task + '\\n');
  return { status: 'DONE', summary: 'Done.' };`;

/** A run of two tasks, and a person with a checkout of their own. The user's checkout stands for the base. */
async function published(tasks: object[] = [task('a', 'a.txt'), task('b', 'b.txt', { depends_on: ['a'] })]) {
  const here = world();
  writeFiles(here.dir, { '.git/info/exclude': '.task-manifest' });
  const agent = commandAgent(here, KEEP_BOTH);
  const it = await finished(here, { ...agent.settings, ...checks('test ! -e broken'), tasks });
  const theirs = scratch();
  git(here.dir, 'worktree', 'add', '-q', '--detach', theirs, it.head);
  const calls = agent.calls().length;
  const commitIn = (dir: string) => (files: Record<string, string>) => {
    writeFiles(dir, files);
    return commitAll(dir, `Change ${Object.keys(files).join(', ')}`);
  };
  const person = (...words: string[]) => {
    git(theirs, ...words);
    return git(theirs, 'rev-parse', 'HEAD');
  };
  return {
    ...it,
    here,
    person,
    onBase: commitIn(here.dir),
    byPerson: commitIn(theirs),
    newCalls: () => agent.calls().slice(calls),
    files: (revision: string) => git(here.dir, 'ls-tree', '--name-only', revision).split('\n').join(' '),
    parents: (revision: string) => git(here.dir, 'log', '-1', '--format=%P', revision).split(' '),
    /** Every request is made three times, as after a crash. */
    async merge(commit: string, since?: string, base?: string) {
      for (const _ of [1, 2]) await mergeIn(it.hosting, it.run, commit, { since, base });
      const report = await it.rest();
      await mergeIn(it.hosting, it.run, commit, { since, base });
      expect(await it.rest()).toMatchObject({ status: report.status, head: report.head });
      return { ...report, head: report.head as string };
    },
    async diff() {
      const patch = await runChange(await it.hosting.runtime.repository(), await it.view(), 100_000);
      return [...patch.matchAll(/^diff --git a\/(\S+)/gm)].map(([, path]) => path).join(' ');
    },
  };
}

test("a push becomes the head, outlasts the base's merges and `update`, and is applied with the run", async () => {
  const { here, team, run, head, merge, onBase, byPerson, files, parents, diff, newCalls } = await published();
  const pushed = byPerson({ mine: '' });
  expect(await merge(pushed, head)).toMatchObject({ status: 'accepted', head: pushed });
  const base = onBase({ one: '' });
  expect(parents((await merge(base)).head)).toEqual([pushed, base]);
  await merge(onBase({ two: '' }));
  onBase({ three: '' });
  expect(files((await team.update({ run })).head as string)).toBe('README.md a.txt b.txt mine one three two');
  expect([await diff(), (await team.verify(run)).ok]).toEqual(['a.txt b.txt mine', true]);
  const { commits } = await team.apply({ run });
  expect(commits.map(({ subject }) => subject)).toEqual(['Deliver a', 'Deliver b', 'Change mine']);
  expect(git(here.dir, 'status', '--short')).toBe('');
  expect([(await team.apply({ run })).commits, newCalls()]).toEqual([[], []]);
});

test('a push that raced with a merge, "Update branch" and `git pull` each keep everything', async () => {
  const { head, merge, onBase, byPerson, person, files, parents, diff, newCalls } = await published();
  const ahead = await merge(onBase({ one: '' }));
  const pushed = byPerson({ mine: '' });
  const raced = await merge(pushed, head);
  expect([parents(raced.head), await diff()]).toEqual([[ahead.head, pushed], 'a.txt b.txt mine']);

  byPerson({ more: '' });
  const pulled = person('merge', '-q', '--no-edit', raced.head);
  expect([(await merge(pulled, raced.head)).head, await diff()]).toEqual([pulled, 'a.txt b.txt mine more']);

  const base = onBase({ two: '' });
  const updated = person('merge', '-q', '--no-edit', base);
  expect([(await merge(updated, pulled)).head, (await merge(base)).head]).toEqual([updated, updated]);
  expect([await diff(), newCalls()]).toEqual(['a.txt b.txt mine more', []]);

  const last = await merge(onBase({ 'a.txt': 'base\n' }));
  expect(newCalls().map(({ task }) => task)).toEqual(['a']);
  expect(files(last.head)).toBe('README.md a.txt b.txt mine more one two');
});

test('after a force-push the run goes on from what was pushed', async () => {
  const { team, run, head, merge, onBase, byPerson, person, files, parents, diff, newCalls } = await published();
  const oops = byPerson({ oops: '' });
  await merge(oops, head);
  // It was gone again before the branch was next seen.
  expect(await merge(head, head)).toMatchObject({ status: 'accepted', head });
  await merge(oops, head);
  const seen = (await merge(onBase({ one: '' }))).head;
  expect((await merge(head, seen)).head).toBe(head);

  person('reset', '-q', '--hard', head);
  const two = onBase({ two: '' });
  const rebased = person('rebase', '-q', two);
  expect([(await merge(rebased, head, two)).head, await diff()]).toEqual([rebased, 'a.txt b.txt']);
  await expect(team.verify(run)).resolves.toMatchObject({ ok: true });
  const three = onBase({ 'b.txt': 'base\n' });
  const last = await merge(three);
  expect([parents(`${last.head}^`), files(last.head)]).toEqual([[rebased, three], 'README.md a.txt b.txt one two']);
  expect(newCalls().map(({ task }) => task)).toEqual(['b']);
});

test('a squash with no trailers still has owners, a diff and a base', async () => {
  const { here, team, run, head, merge, onBase, byPerson, person, diff, newCalls } = await published();
  const one = onBase({ one: '' });
  person('rebase', '-q', one);
  person('reset', '-q', '--soft', one);
  const squashed = byPerson({ mine: '' });
  expect([(await merge(squashed, head, one)).head, await diff()]).toEqual([squashed, 'a.txt b.txt mine']);
  const updated = person('merge', '-q', '--no-edit', onBase({ two: '' }));
  expect([(await merge(updated, squashed)).head, await diff()]).toEqual([updated, 'a.txt b.txt mine']);
  const last = await merge(onBase({ 'a.txt': 'base\n' }));
  expect([last.status, newCalls().map(({ task }) => task)]).toEqual(['accepted', ['a']]);
  expect((await team.verify(run)).ok).toBe(true);
  await team.apply({ run });
  expect(git(here.dir, 'diff', 'HEAD', last.head)).toBe('');
});

test('work that was not pushed yet is put on top of a force-push, and its owner settles a conflict', async () => {
  const { here, hosting, run, head, rest, merge, onBase, byPerson, person, files, diff, newCalls } = await published();
  const oops = byPerson({ oops: '' });
  await merge(oops, head);
  const base = onBase({ one: '' });
  await merge(base);
  await giveFeedback(hosting, run, 'r', [{ id: '1', kind: 'comment', from: 'ana', text: 'More.', path: 'a.txt' }]);
  await rest();
  const first = await merge(head, oops, base);
  const subjects = (to: string) => git(here.dir, 'log', '--first-parent', '--format=%s', `${head}..${to}`);
  expect(subjects(first.head)).toMatch(/^Address the review of a.txt\nMerge the base branch at \w+$/);
  expect([files(first.head), await diff()]).toEqual(['README.md a.txt b.txt one', 'a.txt b.txt']);
  expect(await repliesTo(hosting, run, 'r')).toMatchObject([{ commit: first.head }]);

  person('reset', '-q', '--hard', head);
  person('reset', '-q', '--soft', 'HEAD^');
  const amended = byPerson({ 'a.txt': 'person\n' });
  const last = await merge(amended, head, base);
  expect([last.status, fileAt(here, last.head, 'a.txt')]).toEqual(['accepted', 'reviewed\nperson']);
  expect(newCalls().at(-1)?.prompt).toContain('What they removed must stay out');
  const history = git(here.dir, 'rev-list', last.head);
  expect([amended, head, oops].map((commit) => history.includes(commit))).toEqual([true, false, false]);
});

test('a push that breaks a check fails the run, is not repaired, and is mended by the next', async () => {
  const { head, merge, byPerson, person, files, newCalls } = await published();
  const bad = byPerson({ broken: '' });
  expect(await merge(bad, head)).toMatchObject({
    status: 'failed',
    head,
    reason: expect.stringContaining(`came with ${bad.slice(0, 12)}, which a person pushed`),
  });
  const withoutB = person('reset', '-q', '--hard', `${head}^`);
  expect(await merge(withoutB, bad)).toMatchObject({ status: 'failed', reason: expect.stringContaining('b.txt') });
  person('reset', '-q', '--hard', head);
  const good = byPerson({ fine: '' });
  expect(await merge(good, withoutB)).toMatchObject({ status: 'accepted', head: good });
  expect([files(good), newCalls()]).toEqual(['README.md a.txt b.txt fine', []]);
});

test("conflicts with ever new commits of the base go to their owner, and so does one in a person's file", async () => {
  const { here, head, merge, onBase, byPerson, newCalls } = await published();
  await merge(byPerson({ mine: 'person\n' }), head);
  for (const round of [1, 2, 3, 4])
    expect((await merge(onBase({ 'a.txt': `base ${round}\n` }))).status).toBe('accepted');
  const last = await merge(onBase({ mine: 'base\n' }));
  expect([last.status, fileAt(here, last.head, 'mine')]).toEqual(['accepted', 'person\nbase']);
  expect(newCalls()).toHaveLength(5);
});

test("a command is not run over a person's change: the run fails, until they merge the two", async () => {
  const { here, hosting, run, head, rest, merge, onBase, byPerson, person } = await published([writes('a')]);
  const pushed = byPerson({ 'a.txt': 'person\n' });
  await merge(pushed, head);
  const base = onBase({ 'a.txt': 'base\n' });
  await mergeIn(hosting, run, base);
  expect(await rest()).toMatchObject({
    status: 'failed',
    head: pushed,
    reason: expect.stringMatching(/could not be merged.*a\.txt/),
  });
  const settled = person('merge', '-q', '--no-edit', '-X', 'ours', base);
  expect(await merge(settled, pushed)).toMatchObject({ status: 'accepted', head: settled });
  const stranger = git(here.dir, 'commit-tree', '-m', 'Unrelated', `${head}^{tree}`);
  await expect(mergeIn(hosting, run, stranger)).rejects.toThrow('share no history');
});

test.for(['merged', 'squashed'])('`apply` does nothing once the branch was %s, whatever came after', async (way) => {
  const { here, team, run, head, merge, onBase, byPerson, newCalls } = await published();
  await merge(onBase({ one: '' }));
  const last = (await merge(byPerson({ mine: '' }), head)).head;
  onBase({ two: '' });
  git(here.dir, 'merge', '-q', '--no-commit', way === 'merged' ? '--no-ff' : '--squash', last);
  commitAll(here.dir, 'The pull request');
  onBase({ 'a.txt': 'rewritten' });
  here.guardCheckout();
  expect(await team.apply({ run })).toMatchObject({ applied: true, commits: [], head: last });
  expect(newCalls()).toEqual([]);
});

test('`update` never makes a published branch revert its base', async () => {
  const { here, team, run, merge, onBase, files } = await published();
  const left = onBase({ one: '' });
  await team.update({ run });
  git(here.dir, 'reset', '-q', '--hard', 'HEAD^');
  await team.update({ run });
  expect(files((await merge(left)).head)).toBe('README.md a.txt b.txt one');
  await expect(team.update({ run })).rejects.toMatchObject({ code: 'needs-commits' });
});
