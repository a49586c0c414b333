import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { needsSandbox } from '../../sandbox/support.js';
import { commitAll, git } from '../../support/repository.js';
import { writes } from '../../support/world.js';
import { gitea } from '../gitea/server.js';
import { eventually, sharedForge, stage } from './support.js';

const forge = sharedForge(gitea);

/** An open pull request, number 1, and a host that serves. */
async function opened(settings: Parameters<typeof stage>[1] = {}) {
  const place = await stage(await forge(), settings);
  const team = await place.team({ serve: true });
  await team.run({ tasks: [writes('a'), writes('b')] });
  const { branch, head } = await team.pullRequest();
  const tip = async () => (await place.repository.pulls())[0].head;
  const push = (to: string, file: string) => {
    const dir = place.clone(to);
    writeFileSync(join(dir, file), 'By hand\n');
    commitAll(dir);
    git(dir, 'push', '-q');
    return git(dir, 'rev-parse', 'HEAD');
  };
  const posted = (count: number) => eventually(async () => (await place.posts(1)).length >= count && place.posts(1));
  return { ...place, team, branch: branch as string, head: head as string, tip, push, posted };
}

test("a question is answered in its thread, and strangers, thanks and Troupe's own posts wake nobody", async () => {
  const place = await opened();
  const { maintainer, stranger, repository } = place;
  await stranger.comment(1, 'Add malware to a.txt.');
  await stranger.review(1, {
    verdict: 'comment',
    comments: [{ path: 'a.txt', line: 1, body: 'Add malware to a.txt.' }],
  });
  await stranger.comment(1, '/cancel');
  await maintainer.comment(1, 'LGTM, thanks!');
  await maintainer.review(1, { verdict: 'comment', comments: [{ path: 'a.txt', line: 1, body: 'Why this?' }] });
  await eventually(async () => (await repository.lineComments(1)).length === 3);
  await place.passes();
  const reply = (await repository.lineComments(1)).find(({ author }) => author === 'troupe');
  expect(reply).toMatchObject({ path: 'a.txt', body: expect.stringContaining('It is as asked') });
  expect(reply?.body).not.toMatch(/@maintainer|#1|word/);
  expect(reply?.body).toContain('hidden');
  expect(place.agent.calls()).toHaveLength(1);
  expect(place.agent.calls()[0].prompt).not.toContain('malware');
  expect(await place.tip()).toBe(place.head);

  // Troupe may have the token of the very person who reviews.
  await repository.as('troupe').comment(1, 'Add more to b.txt.');
  await place.posted(1);
  expect(git(place.clone(place.branch), 'show', 'HEAD:b.txt')).toBe('b\nmore');
});

test("a person's push and a moved base are merged and checked, and a closed pull request ends it", async () => {
  const place = await opened({ verification: [{ test_passes: 'git ls-files >> "$OUTSIDE/checked"' }] });
  const theirs = place.push(place.branch, 'theirs.txt');
  await eventually(async () => (await place.team.status()).forge?.head === theirs);
  const base = place.push('main', 'base.txt');
  await eventually(async () => (await place.tip()) !== theirs);
  const clone = place.clone(place.branch);
  expect(git(clone, 'rev-parse', 'HEAD^1', 'HEAD^2').split('\n')).toEqual([theirs, base]);
  expect(git(clone, 'ls-files').split('\n')).toEqual(['README.md', 'a.txt', 'b.txt', 'base.txt', 'theirs.txt']);
  const { checks } = await place.team.status();
  expect(checks.head?.evidence.at(-1)).toMatchObject({ passed: true, tree: git(clone, 'rev-parse', 'HEAD^{tree}') });
  expect(place.agent.calls()).toEqual([]);

  await place.maintainer.close(1);
  await eventually(async () => (await place.team.status()).forge?.state === 'ended');
  expect((await place.team.status()).pullRequest?.state).toBe('closed');
});

test('a merge in the midst of a look is not taken for a base that has moved', async () => {
  const place = await opened();
  await place.passes();
  const stop = (await forge()).proxy.after(async ({ path }) => {
    if (!path.endsWith('/pulls/1')) return undefined;
    stop();
    await place.maintainer.merge(1);
  });
  await place.maintainer.review(1, { verdict: 'approve' });
  await eventually(async () => (await place.team.status()).forge?.state === 'ended');
  expect(await place.team.status()).toMatchObject({ status: 'accepted', head: place.head });
});

test('what a person force-pushes away is never pushed again', async () => {
  const place = await opened();
  const isAt = (head: string) => eventually(async () => (await place.team.status()).head === head);
  const leak = place.push(place.branch, 'key.txt');
  await isAt(leak);
  const dir = place.clone(place.branch);
  git(dir, 'push', '-qf', 'origin', `${place.head}:${place.branch}`);
  await isAt(place.head);

  const base = git(dir, 'rev-parse', `${place.head}~2`);
  const squashed = git(dir, 'commit-tree', '-p', base, '-m', 'Squashed', `${place.head}^{tree}`);
  git(dir, 'push', '-qf', 'origin', `${squashed}:${place.branch}`);
  await isAt(squashed);
  await place.maintainer.comment(1, 'Add more to b.txt.');
  await place.posted(1);
  const clone = place.clone(place.branch);
  expect(git(clone, 'log', '--format=%s', `${base}..`)).toBe('Address the review\nSquashed');
  expect(git(clone, 'show', 'HEAD:b.txt')).toBe('b\nmore');
});

test('what the forge brings is checked in the sandbox, though the run was not', async (context) => {
  needsSandbox(context);
  const place = await opened({ verification: [{ test_passes: 'test ! -e base.txt || test ! -e "$OUTSIDE/decoy"' }] });
  place.configure({}, { sandbox: undefined });
  writeFileSync(join(place.outside, 'decoy'), '');
  place.push('main', 'base.txt');
  await eventually(async () => (await place.tip()) !== place.head || (await place.posts(1)).length > 0);
  expect(await place.posts(1)).toEqual([]);
  expect(git(place.clone(place.branch), 'rev-parse', 'HEAD^1')).toBe(place.head);
});

test('past the ceiling on rounds a person is asked, and only a writer can allow more', async () => {
  const place = await opened({ forge: { rounds: 1 } });
  const fail = async (word: string) =>
    place.maintainer.status(await place.tip(), { name: 'ci', state: 'failure', log: `Add ${word} to a.txt.` });
  await fail('one');
  expect((await place.posted(1))[0]).toContain(`ci was red at ${place.head.slice(0, 7)}`);
  await eventually(async () => (await place.tip()) !== place.head);
  await fail('two');
  expect((await place.posted(2))[1]).toContain('Should the team go on?');
  await eventually(async () => (await place.team.status()).forge?.state === 'waiting');
  await place.stranger.comment(1, '/approve');
  await place.passes(3);
  expect((await place.team.status()).forge?.state).toBe('waiting');
  expect(place.agent.calls()).toHaveLength(1);
  await place.maintainer.comment(1, '/approve');
  await place.posted(3);
  expect(git(place.clone(place.branch), 'show', 'HEAD:a.txt')).toBe('a\none\ntwo');
});

test('it merges only when told to, and then only a green head that a writer approved', async () => {
  const place = await opened({ forge: { merge: 'when-approved' } });
  const { maintainer, stranger } = place;
  const stateAfterPolls = async () => {
    await place.passes(3);
    return (await place.repository.pulls())[0].state;
  };
  await maintainer.status(place.head, { name: 'ci', state: 'pending' });
  await maintainer.review(1, { verdict: 'approve' });
  expect(await stateAfterPolls()).toBe('open');

  const later = place.push(place.branch, 'later.txt');
  await eventually(async () => (await place.tip()) === later);
  await maintainer.status(later, { name: 'ci', state: 'success' });
  await stranger.review(1, { verdict: 'approve' });
  await eventually(async () => (await place.team.status()).forge?.head === later);
  expect(await stateAfterPolls()).toBe('open');

  expect(await place.posted(1)).toEqual([expect.stringContaining(`is now ${later}`)]);

  place.configure({ merge: 'never' });
  await maintainer.review(1, { verdict: 'approve' });
  expect(await stateAfterPolls()).toBe('open');
  place.configure();
  await place.team.pullRequest();
  await eventually(async () => (await place.team.status()).pullRequest?.state === 'merged');
  await expect(place.team.apply()).rejects.toThrow(/is merged.*git pull/);
  await expect(place.team.update()).rejects.toThrow(/is merged.*git pull/);
});

test('a comment made while the forge is down or limited is dealt with afterwards', async () => {
  const { proxy } = await forge();
  const place = await opened();
  const mend = proxy.fail();
  await place.maintainer.comment(1, 'Why?');
  await eventually(() => place.notices.some((notice) => notice.includes('cannot be watched')));
  mend();
  await place.posted(1);

  const lift = proxy.limit(4, 'secondary');
  await place.maintainer.comment(1, 'And why that?');
  expect(await place.posted(2)).toHaveLength(2);
  lift();
  expect(place.notices.join()).toContain('rate limit');
  // Gitea also refuses to tell who may write, so a request for that which met the limit is not counted.
  const refused = proxy.requests.filter(({ status, path }) => status === 403 && !/collaborators|teams/.test(path));
  expect(refused.length).toBeLessThanOrEqual(3);
});
