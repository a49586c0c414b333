// What is Gitea's own. What it shares with GitHub is in adapter.test.ts.
import { afterAll, beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { giteaForge } from '../../../src/forge/gitea/index.js';
import { slowTest } from '../../support/needs.js';
import { commitAll, git, makeRepository } from '../../support/repository.js';
import { writeFiles } from '../../support/scratch.js';
import { PAGE_CAP } from './process.js';
import { gitea, type TestGitea } from './server.js';

let server: TestGitea;
beforeEach(async (context) => {
  gitea.needs(context);
  server ??= await gitea.start();
});
afterAll(() => server?.stop());

const until = <T>(look: () => Promise<T>) => vi.waitUntil(look, { timeout: 60_000, interval: 200 });
const nextSecond = (at: string) => until(async () => Date.now() > Date.parse(at) + 1050);
const forgeOf = (repository: string, token = server.tokens.troupe) =>
  giteaForge({ url: server.url, repository, token, env: {} });

async function project(files = {}) {
  const dir = makeRepository({ 'a.txt': 'one\ntwo\nthree\n', ...files });
  const repository = await server.repository(dir);
  const maintainer = repository.as('maintainer');
  const forge = forgeOf(repository.name);
  const push = (branch: string, changed: Record<string, string>) => {
    writeFiles(dir, changed);
    const commit = commitAll(dir);
    git(dir, 'push', '-q', maintainer.gitUrl, `HEAD:refs/heads/${branch}`);
    return commit;
  };
  const call = (method: string, path: string, body?: object, login = 'maintainer') =>
    server.call(login, method, `/repos/${repository.name}${path}`, body);
  const open = (branch = 'work') => forge.openPull({ branch, base: 'main', title: 'Work', body: '' });
  return { dir, repository, maintainer, stranger: repository.as('stranger'), forge, push, call, open };
}

slowTest('every kind of act is a change, and at rest a pass is one request', async () => {
  const { forge, maintainer, push, open } = await project();
  const acts: Record<string, (number: number) => Promise<unknown>> = {
    label: (number) => maintainer.label(number, 'new'),
    unlabel: (number) => maintainer.unlabel(number, 'old'),
    approve: (number) => maintainer.review(number, { verdict: 'approve' }),
    dismiss: async (number) => maintainer.dismiss(number, reviews.get(number) ?? 0),
    reply: async (number) => forge.reply(number, (await forge.reviews(number)).lineComments[0], 'Yes.'),
    push: async () => push('push', { 'b.txt': 'more' }),
    close: (number) => maintainer.close(number),
    merge: (number) => maintainer.merge(number),
  };
  const reviews = new Map<number, number>();
  for (const name of Object.keys(acts)) {
    push(name, { 'a.txt': `${name}\n` });
    const { number } = await open(name);
    await maintainer.label(number, 'old');
    const comments = [{ path: 'a.txt', line: 1, body: 'Why?' }];
    reviews.set(number, await maintainer.review(number, { verdict: 'changes', body: 'No.', comments }));
  }
  let { cursor } = await forge.changes(undefined);
  const pass = async () => {
    const passed = await forge.changes(cursor);
    cursor = passed.cursor;
    return passed.items.map(({ number }) => number);
  };
  await until(async () => (await pass()).length === 0);
  server.proxy.requests.length = 0;
  expect(await pass()).toEqual([]);
  expect(server.proxy.requests).toHaveLength(1);

  for (const [index, act] of Object.values(acts).entries()) await act(index + 1);
  await expect.poll(async () => (await forge.changes(cursor)).items.length, { timeout: 30_000 }).toBe(reviews.size);
});

test('lists that have no link to their next page are read whole', async () => {
  const { forge, maintainer, stranger, push, open } = await project();
  const head = push('work', { 'a.txt': 'new\n' });
  const { number } = await open();
  await stranger.review(number, { verdict: 'pending' });
  for (let count = 0; count <= PAGE_CAP; count++) {
    await maintainer.status(head, { name: `check ${count}`, state: 'success' });
    await maintainer.review(number, { verdict: 'comment', body: `Review ${count}` });
  }
  await maintainer.label(number, 'last');
  const expectWhole = async () => {
    expect((await forge.reviews(number)).reviews).toHaveLength(PAGE_CAP + 1);
    expect(await forge.labelling(number, 'last')).toMatchObject({ by: { login: 'maintainer' } });
  };
  expect(await forge.statuses(head)).toHaveLength(PAGE_CAP + 1);
  await expectWhole();
  // As a server does that never gives a list whole.
  const end = server.proxy.fail({ status: 200, body: [] }, ({ path }) => path.endsWith('?limit=1'));
  await expectWhole().finally(end);
});

test("a plain writer's token tells who may write in an organization", async () => {
  const { call, addUser, tokens } = server;
  await call('maintainer', 'POST', '/orgs', { username: 'acme' });
  await call('maintainer', 'POST', '/orgs/acme/repos', { name: 'app', private: true, auto_init: true });
  for (const login of ['colleague', 'reader', 'triager', 'guest', 'contractor']) await addUser(login);
  const team = async (name: string, code: string, issues: string, members: string[]) => {
    const units_map = { 'repo.code': code, 'repo.pulls': code, 'repo.issues': issues, 'repo.wiki': 'read' };
    const { id } = await call('maintainer', 'POST', '/orgs/acme/teams', { name, units_map });
    await call('maintainer', 'PUT', `/teams/${id}/repos/acme/app`);
    for (const login of members) await call('maintainer', 'PUT', `/teams/${id}/members/${login}`);
  };
  await team('developers', 'write', 'write', ['troupe', 'colleague']);
  await call('maintainer', 'PUT', '/repos/acme/app/collaborators/guest', { permission: 'read' });
  await call('maintainer', 'PUT', '/repos/acme/app/collaborators/contractor', { permission: 'write' });
  const logins = [
    'maintainer',
    'troupe',
    'colleague',
    'contractor',
    'reader',
    'triager',
    'guest',
    'stranger',
    'nobody',
    '..',
  ];
  const writers = async (token: string) => {
    const forge = forgeOf('acme/app', token);
    const answers = await Promise.all(logins.map((login) => forge.canWrite(login)));
    return logins.filter((_, index) => answers[index]);
  };
  expect(await writers(tokens.troupe)).toEqual(logins.slice(0, 4));

  await team('readers', 'read', 'read', ['reader']);
  await team('triagers', 'read', 'write', ['triager']);
  expect(await writers(tokens.maintainer)).toEqual(logins.slice(0, 4));
  // To this token the contractor now looks like one of the readers.
  expect(await writers(tokens.troupe)).toEqual(logins.slice(0, 3));
});

test("an edit of an issue shows, though it is in the label's second and a comment follows", async () => {
  const { forge, maintainer, stranger, call } = await project();
  const hasChanged = async (number: number) => {
    const [issue, labelling] = await Promise.all([forge.issue(number), forge.labelling(number, 'go')]);
    return issue && labelling && forge.mayHaveChanged(issue, labelling.at);
  };
  const edits = [{}, { body: 'Other' }, { title: 'Other' }];
  for (const _ of edits) await stranger.editIssue(await stranger.openIssue({ title: 'A' }), { title: 'B', body: 'B' });
  const untouched = await stranger.openIssue({ title: 'A' });
  await maintainer.label(untouched, 'go');
  await nextSecond(new Date().toISOString());
  for (const [index, edit] of edits.entries()) {
    await maintainer.label(index + 1, 'go');
    await stranger.editIssue(index + 1, edit);
    await maintainer.comment(index + 1, 'Go on.');
  }
  expect(await Promise.all([1, 2, 3, untouched].map(hasChanged))).toEqual([false, true, true, false]);

  // A private repository shows its history to no token.
  await call('PATCH', '', { private: true });
  expect(await Promise.all([1, 2].map(hasChanged))).toEqual([true, true]);
});

test('a label that Gitea cannot filter by finds only the issues that have it', async () => {
  const { forge, maintainer } = await project();
  await maintainer.openIssue({ title: 'A', labels: ['a'] });
  const number = await maintainer.openIssue({ title: 'B', labels: ['a,b'] });
  expect(await forge.labelled('unknown')).toEqual([]);
  expect(await forge.labelled('a,b')).toMatchObject([{ number }]);
});

test('a reply joins its thread on either side, and on a file that is gone', async () => {
  const { dir, forge, maintainer, push, call, open } = await project();
  push('work', { 'a.txt': 'one\nthree\n', 'b.txt': 'new\n' });
  const { number } = await open();
  const comments = [
    { path: 'a.txt', old_position: 2, body: 'Why drop it?' },
    { path: 'b.txt', new_position: 1, body: 'Remove this file.' },
  ];
  await call('POST', `/pulls/${number}/reviews`, { event: 'COMMENT', comments });
  git(dir, 'rm', '-q', 'b.txt');
  push('work', {});
  await maintainer.review(number, { verdict: 'approve' });
  const asked = (await forge.reviews(number)).lineComments;
  for (const comment of asked) await forge.reply(number, comment, 'Done.');
  const threads = (await forge.reviews(number)).lineComments.map(({ place }) => place?.thread);
  expect(threads).toEqual([...asked, ...asked].map(({ place }) => place?.thread));
  expect(new Set(threads).size).toBe(2);
});

test("a reply takes the place of one that was cut off, and never publishes a person's draft", async () => {
  const { forge, repository, maintainer, push, call, open } = await project();
  push('work', { 'a.txt': 'new\n' });
  const { number } = await open();
  await maintainer.review(number, { verdict: 'comment', comments: [{ path: 'a.txt', line: 1, body: 'Why?' }] });
  const [asked] = (await forge.reviews(number)).lineComments;
  const draft = async (body: string) => {
    const review = { event: 'PENDING', body: 'Draft', comments: [{ path: 'a.txt', new_position: 1, body }] };
    await call('POST', `/pulls/${number}/reviews`, review, 'troupe');
  };
  await draft('Because.');
  await forge.reply(number, asked, 'Because.');
  await draft('A private thought.');
  await expect(forge.reply(number, asked, 'Also.')).rejects.toMatchObject({
    code: 'forge-refused',
    message: expect.stringContaining('pending review'),
  });
  expect((await repository.lineComments(number)).map(({ body }) => body)).toEqual(['Why?', 'Because.']);
});

test("on Forgejo a reply goes into the comment's own review, where it can", async () => {
  const { forge, repository, maintainer, push, open } = await project();
  push('work', { 'a.txt': 'new\n' });
  const { number } = await open();
  const id = await maintainer.review(number, {
    verdict: 'comment',
    comments: [{ path: 'a.txt', line: 1, body: 'Why?' }],
  });
  const [asked] = (await forge.reviews(number)).lineComments;
  server.proxy.requests.length = 0;
  const end = server.proxy.fail({ status: 200, body: { version: '11.0.1+gitea-1.22.0' } }, ({ path }) =>
    path.endsWith('/version'),
  );
  await forge.reply(number, asked, 'Because.').finally(end);
  const tried = server.proxy.requests.find(({ isWrite }) => isWrite);
  expect(tried?.path).toContain(`/reviews/${id}/comments`);
  expect(JSON.parse(tried?.body ?? '')).toEqual({ path: 'a.txt', new_position: 1, body: 'Because.' });
  expect(await repository.lineComments(number)).toHaveLength(2);
});

test('a merge right after a push takes an allowed style, and can be repeated', async () => {
  const { dir, forge, maintainer, push, call, open } = await project();
  await call('PATCH', '', { has_pull_requests: true, allow_merge_commits: false, allow_squash_merge: true });
  const old = push('work', { 'a.txt': 'new\n' });
  const { number } = await open();
  expect(await open()).toMatchObject({ number });
  const head = push('work', { 'b.txt': 'new\n' });
  expect(await forge.pullFrom('work')).toMatchObject({ head });
  await expect(forge.merge(number, old)).rejects.toMatchObject({ code: 'forge-refused' });
  await forge.merge(number, head);
  await forge.merge(number, head);
  git(dir, 'fetch', '-q', maintainer.gitUrl, 'main');
  expect(git(dir, 'rev-list', '--count', 'FETCH_HEAD')).toBe('2');
});

slowTest('a merge that Gitea puts off is no refusal, and a push in the last moment stops it', async () => {
  const { forge, push, open } = await project();
  const head = push('work', { 'a.txt': 'new\n' });
  const { number } = await open();
  const isMerge = ({ path }: { path: string }) => path.endsWith('/merge');
  const busy = server.proxy.fail({ status: 405, body: { message: 'Please try again later' } }, isMerge);
  await expect(forge.merge(number, head).finally(busy)).rejects.toMatchObject({ code: 'forge-down' });
  const racing = server.proxy.before((request) => void (isMerge(request) && push('work', { 'b.txt': 'late' })));
  await expect(forge.merge(number, head).finally(racing)).rejects.toMatchObject({ code: 'forge-refused' });
  expect(await forge.pull(number)).toMatchObject({ state: 'open' });
});

test('a status of Gitea Actions gives the log of its job', async () => {
  const { forge, repository, push, call } = await project();
  const job = '{ runs-on: box, steps: [{ run: make }] }';
  const head = push('work', { '.gitea/workflows/ci.yml': `on: push\njobs:\n  lint: ${job}\n  test: ${job}\n` });
  await until(async () => (await forge.statuses(head)).length === 2);
  const [waiting] = await forge.statuses(head);
  expect(await forge.log(head, waiting)).toMatch(/waiting/i);

  // The test plays the runner.
  let headers = {};
  const rpc = async (method: string, body: object) => {
    const url = `${server.direct}/api/actions/runner.v1.RunnerService/${method}`;
    const init = { method: 'POST', headers: { ...headers, 'content-type': 'application/json' } };
    return JSON.parse(await (await fetch(url, { ...init, body: JSON.stringify(body) })).text());
  };
  const { token } = await call('POST', '/actions/runners/registration-token');
  const { runner } = await rpc('Register', { name: 'box', token, labels: ['box'] });
  headers = { 'x-runner-uuid': runner.uuid, 'x-runner-token': runner.token };
  for (const _ of [1, 2]) {
    const { task } = await rpc('FetchTask', {});
    const time = new Date().toISOString();
    await rpc('UpdateLog', { taskId: task.id, rows: [{ time, content: `${task.context.job} broke` }], noMore: true });
    await rpc('UpdateTask', { state: { id: task.id, result: 'RESULT_FAILURE', stoppedAt: time } });
  }
  const statuses = await forge.statuses(head);
  expect(statuses.map(({ state }) => state)).toEqual(['red', 'red']);
  const logs = (reader: typeof forge) => Promise.all(statuses.map((status) => reader.log(head, status)));
  const wanted = statuses.map(({ name }) => expect.stringContaining(`${/lint|test/.exec(name)} broke`));
  expect(await logs(forge)).toEqual(wanted);
  await call('PATCH', '', { private: true });
  expect(await logs(forgeOf(repository.name, server.tokens.maintainer))).toEqual(wanted);
  // This version lists runs only to the owner.
  expect(await logs(forge)).toEqual(statuses.map(() => expect.stringContaining('Failing')));
});

test('a pull request is found behind hundreds of newer ones, open or closed', async () => {
  const { forge, maintainer, push, call, open } = await project();
  push('troupe/old', { 'a.txt': 'new\n' });
  const { number } = await open('troupe/old');
  const real = await call('GET', `/pulls/${number}`);
  const body = Array.from({ length: 200 }, () => ({ ...real, head: { ...real.head, label: 'other' } }));
  onTestFinished(server.proxy.fail({ status: 200, body }, ({ path }) => path.includes('/pulls?state=all')));
  expect(await forge.pullFrom('troupe/old')).toMatchObject({ number, state: 'open' });
  await maintainer.close(number);
  expect(await forge.pullFrom('troupe/old')).toMatchObject({ number, state: 'closed' });
  expect(await forge.pullFrom('troupe/none')).toBeUndefined();
});
