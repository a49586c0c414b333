import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import type { Forge } from '../../../src/forge/forge.js';
import { addressesOf } from '../../../src/forge/github/api.js';
import { githubForge } from '../../../src/forge/github/index.js';
import { git } from '../../support/repository.js';
import { adapterTests, failure } from '../adapter.js';
import type { Seen } from '../proxy.js';
import { type GithubRepository, github } from './server.js';

const setUp = adapterTests(github, githubForge);
const LONG_AGO = '2020-01-01T00:00:00Z';
const isQuery = ({ path }: Seen) => path === '/api/graphql';
const statesOf = async (forge: Forge, commit: string) =>
  Object.fromEntries((await forge.statuses(commit)).map(({ name, state }) => [name, state]));

/** Not waited for in place, since the server is in this process. */
function gitOverHttp(cwd: string, ...args: string[]) {
  const env = {
    PATH: process.env.PATH,
    GIT_CONFIG_GLOBAL: '/dev/null',
    GIT_CONFIG_NOSYSTEM: '1',
    GIT_TERMINAL_PROMPT: '0',
  };
  return execa('git', args, { cwd, env, extendEnv: false });
}

function age({ inside }: GithubRepository) {
  for (const extra of inside.extras.values()) extra.updatedAt = LONG_AGO;
}

test.for([
  ['https://github.com', 'https://api.github.com', 'https://api.github.com/graphql'],
  ['https://www.github.com/', 'https://api.github.com', 'https://api.github.com/graphql'],
  ['https://acme.ghe.com', 'https://api.acme.ghe.com', 'https://api.acme.ghe.com/graphql'],
  ['https://git.example:8443/', 'https://git.example:8443/api/v3', 'https://git.example:8443/api/graphql'],
  ['https://notgithub.com/api/v3', 'https://notgithub.com/api/v3', 'https://notgithub.com/api/graphql'],
])('the APIs of %s are found', ([url, rest, graphql]) => {
  expect(addressesOf(url)).toEqual({ rest, graphql });
});

test('at rest a pass is one 304 at one address, and a long history is never read', async () => {
  const { forge, options, proxy, repository, maintainer, many } = await setUp();
  for (const title of many) await maintainer.openIssue({ title });
  age(repository);
  let { cursor } = await forge.changes(undefined);
  for (const _ of [1, 2, 3]) ({ cursor } = await forge.changes(cursor));
  await maintainer.comment(1, 'News');
  // A host that starts again has the cursor, and no ETag.
  expect((await githubForge(options).changes(cursor)).items).toMatchObject([{ number: 1 }]);
  expect(proxy.requests.map(({ status }) => status)).toEqual([200, 304, 304, 304, 200]);
  expect(new Set(proxy.requests.map(({ path }) => path)).size).toBe(1);
});

test('who may write is asked once in a while, and a role counts for what it allows', async () => {
  const { forge, options, proxy, repository } = await setUp();
  for (const _ of [1, 2, 3, 4]) await forge.canWrite('maintainer');
  // The minute may have turned.
  expect(proxy.requests.length).toBeLessThanOrEqual(2);
  for (const [permission, canWrite] of [
    ['triage', false],
    ['maintain', true],
  ] as const) {
    await repository.api('maintainer', 'PUT', '/collaborators/stranger', { permission });
    expect(await githubForge(options).canWrite('stranger')).toBe(canWrite);
  }
});

test('a label is found whatever its capitals, and with a comma in it', async () => {
  const { forge, maintainer } = await setUp();
  const number = await maintainer.openIssue({ title: 'One', labels: ['Troupe', 'now, please'] });
  for (const label of ['troupe', 'now, please']) {
    expect(await forge.labelled(label)).toMatchObject([{ number }]);
    expect(await forge.labelling(number, label)).toBeDefined();
  }
});

test('an issue that was moved to another repository is gone', async () => {
  const { forge, proxy, repository, started, local } = await setUp();
  const other = await started.repository(local);
  await other.as('stranger').openIssue({ title: 'Elsewhere' });
  const location = `${proxy.url}/api/v3/repos/${other.name}/issues/1`;
  onTestFinished(
    proxy.fail({ status: 301, headers: { location } }, ({ path }) => path.includes(`${repository.name}/issues/`)),
  );
  expect(await forge.issue(1)).toBeUndefined();
});

test("an edit in the label's own second counts, as does a text that is out of date", async () => {
  const { forge, repository, stranger } = await setUp();
  const number = await stranger.openIssue({ title: 'One', body: 'First' });
  const stale = await forge.issue(number);
  await stranger.editIssue(number, { body: 'Second' });
  const [fresh, editedAt] = [await forge.issue(number), repository.inside.extras.get(number)?.lastEditedAt];
  if (!stale || !fresh || !editedAt) throw new Error('The issue is missing.');
  const later = new Date(Date.parse(editedAt) + 1000).toISOString();
  expect(await forge.mayHaveChanged(fresh, editedAt)).toBe(true);
  expect(await forge.mayHaveChanged(fresh, later)).toBe(false);
  expect(await forge.mayHaveChanged(stale, later)).toBe(true);
});

test('without GraphQL any later update may be an edit, and a passing fault of it decides nothing', async () => {
  const { forge, proxy, repository, stranger } = await setUp();
  const issue = await forge.issue(await stranger.openIssue({ title: 'One' }));
  if (!issue) throw new Error('The issue is missing.');
  const forbidden = { data: null, errors: [{ type: 'FORBIDDEN', message: 'Not for this token' }] };
  for (const reply of [
    { status: 404, body: { message: 'Not Found' } },
    { status: 200, body: forbidden },
  ]) {
    const mend = proxy.fail(reply, isQuery);
    onTestFinished(mend);
    age(repository);
    expect(await forge.mayHaveChanged(issue, LONG_AGO)).toBe(false);
    await stranger.comment(issue.number, 'Thanks');
    expect(await forge.mayHaveChanged(issue, LONG_AGO)).toBe(true);
    mend();
  }
  for (const [type, code] of [
    [undefined, 'forge-down'],
    ['RATE_LIMITED', 'forge-limit'],
  ]) {
    const mend = proxy.fail({ status: 200, body: { errors: [{ type, message: 'Not now' }] } }, isQuery);
    expect((await failure(forge.mayHaveChanged(issue, LONG_AGO)).finally(mend)).code).toBe(code);
  }
});

test('commit statuses and check runs are one list, in which only a failure is red', async () => {
  const { forge, repository, head } = await setUp();
  for (const conclusion of ['success', 'neutral', 'skipped', 'cancelled', 'action_required', 'timed_out', 'failure'])
    await repository.inside.check({ name: conclusion, head_sha: head, status: 'completed', conclusion }, {});
  for (const [context, state] of [
    ['mended', 'failure'],
    ['mended', 'success'],
    ['broken', 'error'],
    ['slow', 'pending'],
  ])
    await repository.api('maintainer', 'POST', `/statuses/${head}`, {
      context,
      state,
      description: `It says ${state}`,
    });
  expect(await statesOf(forge, head)).toEqual({
    ...{ success: 'green', neutral: 'green', skipped: 'green', mended: 'green' },
    ...{ cancelled: 'pending', action_required: 'pending', slow: 'pending' },
    ...{ timed_out: 'red', failure: 'red', broken: 'red' },
  });
  const broken = (await forge.statuses(head)).find(({ name }) => name === 'broken');
  expect(broken && (await forge.log(head, broken))).toBe('It says error');
});

test("one workflow's job does not hide that another's of the same name failed", async () => {
  const { forge, repository, head } = await setUp();
  const job = (workflow: number, conclusion: string) =>
    repository.inside.check({ name: 'test', head_sha: head, status: 'completed', conclusion }, { workflow });
  await job(1, 'failure');
  await job(2, 'success');
  expect(await statesOf(forge, head)).toEqual({ test: 'red' });
  await job(1, 'success');
  expect(await statesOf(forge, head)).toEqual({ test: 'green' });
});

test("a job's log ends at its last error, and where there is none the check's own words stand in", async () => {
  const { forge, repository, maintainer, head } = await setUp();
  await maintainer.status(head, { name: 'job', state: 'failure', log: 'got 3\n##[error]Exit code 1\nCleaning up' });
  const annotations = [{ path: 'a.txt', start_line: 2, end_line: 2, annotation_level: 'failure', message: 'Capitals' }];
  const output = { title: 'Lint', summary: 'One fault', annotations };
  await repository.inside.check(
    { name: 'expired', head_sha: head, status: 'completed', conclusion: 'failure', output },
    { workflow: 1 },
  );
  const logs = await Promise.all((await forge.statuses(head)).map((status) => forge.log(head, status)));
  expect(logs).toEqual(['got 3\n##[error]Exit code 1', 'Lint\nOne fault\na.txt:2: Capitals']);
});

test('a token that cannot read checks is an error, not a green commit', async () => {
  const { forge, proxy, head } = await setUp();
  const body = { message: 'Resource not accessible by personal access token' };
  onTestFinished(proxy.fail({ status: 403, body }, ({ path }) => path.includes('/check-runs')));
  expect(await failure(forge.statuses(head))).toMatchObject({
    code: 'forge-token',
    message: expect.stringContaining('classic'),
  });
});

test.for([
  ['nothing', ['merge']],
  ['the repository', ['squash']],
  ['the branch', ['merge', 'squash']],
] as const)('where %s forbids a merge commit, the methods tried are %j', async ([forbidder, methods]) => {
  const { forge, proxy, repository, maintainer, local, head, openPull } = await setUp();
  if (forbidder === 'the repository') await repository.api('maintainer', 'PATCH', '', { allow_merge_commit: false });
  if (forbidder === 'the branch') repository.inside.linear.add('main');
  await forge.merge((await openPull()).number, head);
  const sent = proxy.requests.filter(({ method }) => method === 'PUT').map(({ body }) => JSON.parse(body));
  expect(sent).toEqual(methods.map((merge_method) => ({ sha: head, merge_method })));
  await gitOverHttp(local, 'fetch', maintainer.gitUrl, 'main');
  expect(git(local, 'show', 'FETCH_HEAD:a.txt')).toContain('TWO');
});

test("the tests' GitHub keeps git from those without the right, and closes what a merge fixes", async () => {
  const { forge, repository, maintainer, stranger, local, head } = await setUp();
  await maintainer.protect('main');
  await expect(gitOverHttp(local, 'ls-remote', repository.cloneUrl)).rejects.toThrow(/Username/);
  await expect(gitOverHttp(local, 'push', stranger.gitUrl, 'HEAD:other')).rejects.toThrow(/403/);
  await expect(gitOverHttp(local, 'push', maintainer.gitUrl, 'HEAD:main')).rejects.toThrow(/GH006/);
  for (const title of ['Fixed', 'Quoted']) await maintainer.openIssue({ title });
  const pull = await forge.openPull({
    branch: 'troupe/work',
    base: 'main',
    title: 'Work',
    body: 'Closes #1, `fixes #2`',
  });
  await forge.merge(pull.number, head);
  expect(await repository.issues()).toMatchObject([{ isOpen: false }, { isOpen: true }]);
});

test('what GitHub does not describe fails the test that sent or canned it', async () => {
  const { local } = await setUp();
  const started = await github.start();
  try {
    const repository = await started.repository(local);
    const send = (method: string, path: string, body?: object) =>
      repository.api('troupe', method, path, body).catch(() => {});
    await send('GET', '/nothing');
    await send('GET', '/issues?limit=5&state=any');
    await send('POST', '/issues', { text: 'No title' });
    const headers = { authorization: `token ${started.tokens.troupe}` };
    await fetch(`${started.url}/api/graphql`, { method: 'POST', headers, body: '{"query":"{ nothing }"}' });
    const number = await repository.as('troupe').openIssue({ title: 'One' });
    Object.assign(repository.inside.extras.get(number) ?? {}, { comments: 'many' });
    await failure(
      githubForge({ url: started.url, repository: repository.name, token: started.tokens.troupe, env: {} }).issue(
        number,
      ),
    );
    const faults = [
      'no such operation',
      'no parameter limit',
      'state must be',
      "required property 'title'",
      'has no text',
      'GraphQL: Cannot query',
      'answer/comments must be integer',
    ];
    expect(started.mismatches).toEqual(faults.map((fault) => expect.stringContaining(fault)));
  } finally {
    await expect(started.stop()).rejects.toThrow('not as GitHub describes it');
  }
});
