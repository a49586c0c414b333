// How any adapter must behave. Each forge's test file runs these against its own server.
import { execa } from 'execa';
import { afterAll, beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { type Forge, ForgeError, type Item } from '../../src/forge/forge.js';
import { commitAll, git, makeRepository } from '../support/repository.js';
import { writeFiles } from '../support/scratch.js';
import type { TestForge, TestServer } from './support.js';

type Open = (options: { url: string; repository: string; token: string; env: NodeJS.ProcessEnv }) => Forge;

/** More than a page, on a forge that gives a hundred and on the tests' Gitea, which gives twenty. */
const MANY = { github: 105, gitea: 55 };
const PATIENCE = { timeout: 30_000, interval: 250 };

export async function failure(asked: Promise<unknown>) {
  const error = await asked.then(
    () => 'no error',
    (thrown: unknown) => thrown,
  );
  expect(error).toBeInstanceOf(ForgeError);
  return error as ForgeError;
}

/** Makes passes until two in a row give nothing new, and gives the cursor and each item's last stamp. */
export async function rest(forge: Forge, from?: string) {
  let cursor = from ?? (await forge.changes(undefined)).cursor;
  const stamps = new Map<number, string>();
  await vi.waitFor(async () => {
    const pass = await forge.changes(cursor);
    const news = pass.items.filter(({ number, stamp }) => stamps.get(number) !== stamp);
    for (const { number, stamp } of news) stamps.set(number, stamp);
    cursor = pass.cursor;
    expect(news).toEqual([]);
  }, PATIENCE);
  return { cursor, stamps };
}

/** Waits until the forge's clock, which is this machine's, is in a later second. */
export async function nextSecond() {
  const second = Math.floor(Date.now() / 1000);
  await vi.waitFor(() => expect(Math.floor(Date.now() / 1000)).toBeGreaterThan(second), { timeout: 5000 });
}

/** Gives the set-up, for tests of one forge's own that share the server. */
export function adapterTests<Server extends TestServer>(server: Server, open: Open) {
  type Started = Awaited<ReturnType<Server['start']>>;
  let starting: Promise<TestForge> | undefined;
  beforeEach((context) => server.needs(context));
  afterAll(async () => (await starting)?.stop());

  /** A new repository, whose branch `work` changes a line of `a.txt`. */
  async function setUp() {
    starting ??= server.start();
    const started = (await starting) as Started;
    const local = makeRepository({ 'a.txt': 'one\ntwo\nthree\n' });
    git(local, 'switch', '--quiet', '--create', 'troupe/work');
    writeFiles(local, { 'a.txt': 'one\nTWO\nthree\n' });
    const head = commitAll(local);
    const repository = (await started.repository(local)) as Awaited<ReturnType<Started['repository']>>;
    const options = { url: started.url, repository: repository.name, token: started.tokens.troupe, env: {} };
    const forge = open(options);
    const maintainer = repository.as('maintainer');
    started.proxy.requests.length = 0;
    return {
      started,
      proxy: started.proxy,
      repository,
      options,
      forge,
      head,
      local,
      maintainer,
      stranger: repository.as('stranger'),
      many: Array.from({ length: MANY[started.use] }, (_, at) => `${at}`),
      openPull: () => forge.openPull({ branch: 'troupe/work', base: 'main', title: 'Work', body: 'Why' }),
      async push() {
        writeFiles(local, { 'b.txt': git(local, 'rev-parse', 'HEAD') });
        const commit = commitAll(local);
        const env = { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: '/dev/null', GIT_CONFIG_NOSYSTEM: '1' };
        await execa('git', ['push', maintainer.gitUrl, 'HEAD'], { cwd: local, env, extendEnv: false });
        await vi.waitFor(async () => expect((await repository.pulls()).at(-1)?.head).toBe(commit), PATIENCE);
        return commit;
      },
    };
  }

  test('it knows the default branch, and who may write', async () => {
    const { forge } = await setUp();
    expect(await forge.defaultBranch()).toBe('main');
    const logins = ['maintainer', 'troupe', 'stranger', 'nobody-at-all'];
    expect(await Promise.all(logins.map((login) => forge.canWrite(login)))).toEqual([true, true, false, false]);
  });

  test('an issue is read with its labels, and who last put one on', async () => {
    const { forge, maintainer, stranger, openPull } = await setUp();
    const number = await stranger.openIssue({ title: 'Mend it', body: 'Ünï {b} :c', labels: ['to do'] });
    const closed = await maintainer.openIssue({ title: 'Done', labels: ['to do'] });
    const plain = await maintainer.openIssue({ title: 'Other', labels: ['other'] });
    await maintainer.close(closed);
    const pull = await openPull();
    await maintainer.label(pull.number, 'to do');

    expect(await forge.issue(number)).toMatchObject({
      ...{ number, title: 'Mend it', body: 'Ünï {b} :c', labels: ['to do'], isOpen: true, isPull: false },
      author: { login: 'stranger', isBot: false },
      url: expect.stringMatching(`/issues/${number}$`),
    });
    expect(await forge.issue(closed)).toMatchObject({ isOpen: false, body: '' });
    expect(await forge.issue(pull.number)).toMatchObject({ isPull: true });
    expect(await forge.issue(999)).toBeUndefined();
    expect((await forge.labelled('to do')).map((item) => item.number)).toEqual([number]);
    expect(await forge.labelled('no such label')).toEqual([]);

    const first = await forge.labelling(number, 'to do');
    expect(first?.by.login).toBe('stranger');
    await maintainer.unlabel(number, 'to do');
    await maintainer.label(number, 'to do');
    const second = await forge.labelling(number, 'to do');
    expect(second?.by).toEqual({ login: 'maintainer', isBot: false });
    expect(second?.id).not.toBe(first?.id);
    expect(await forge.labelling(plain, 'to do')).toBeUndefined();
  });

  test('an edit after the label is noticed, even behind a comment, and a comment alone is no edit', async () => {
    const { forge, maintainer, stranger } = await setUp();
    const numbers = [];
    for (const title of ['body', 'title', 'comment', 'before'])
      numbers.push(await stranger.openIssue({ title, body: 'Fine' }));
    await stranger.editIssue(numbers[3], { title: 'Better', body: 'Better' });
    await nextSecond();
    for (const number of numbers) await maintainer.label(number, 'go');
    await nextSecond();
    await stranger.editIssue(numbers[0], { body: 'Something else' });
    await stranger.editIssue(numbers[1], { title: 'Something else' });
    for (const number of numbers) await stranger.comment(number, 'Thanks');

    const verdicts = numbers.map(async (number) => {
      const [issue, labelling] = [await forge.issue(number), await forge.labelling(number, 'go')];
      return issue && labelling && forge.mayHaveChanged(issue, labelling.at);
    });
    expect(await Promise.all(verdicts)).toEqual([true, true, false, false]);
  });

  test('a conversation is read whole and in order, and a bot is known as one', async () => {
    const { forge, started, repository, maintainer, stranger, many } = await setUp();
    const number = await maintainer.openIssue({ title: 'Talk' });
    for (const body of many) await stranger.comment(number, body);
    await forge.comment(number, 'Last');
    const comments = await forge.comments(number);
    expect(comments.map(({ body }) => body)).toEqual([...many, 'Last']);
    expect(new Set(comments.map(({ id }) => id)).size).toBe(comments.length);
    expect(comments.at(-1)?.author).toEqual({ login: 'troupe', isBot: false });
    if (!started.hasBot) return;
    await repository.as('bot').comment(number, 'Beep');
    expect((await forge.comments(number)).at(-1)?.author.isBot).toBe(true);
  });

  test('each kind of change gives a new stamp, however soon after a pass it comes', async () => {
    const { forge, maintainer, openPull, push } = await setUp();
    const issue = await maintainer.openIssue({ title: 'Old' });
    let { cursor, items } = await forge.changes(undefined);
    expect(items).toEqual([]);
    const pull = issue + 1;
    const line = { path: 'a.txt', line: 2, body: 'Hm' };
    const acts: [number, () => Promise<unknown>][] = [
      [issue, () => maintainer.comment(issue, 'One')],
      [issue, () => maintainer.comment(issue, 'Two')],
      [issue, () => maintainer.label(issue, 'go')],
      [issue, () => maintainer.close(issue)],
      [pull, openPull],
      [pull, () => maintainer.review(pull, { verdict: 'comment', comments: [line] })],
      [pull, () => maintainer.review(pull, { verdict: 'approve' })],
      [pull, push],
      [pull, () => maintainer.close(pull)],
    ];
    const given = new Set<string>();
    const nameOf = ({ number, stamp }: Item) => `${number} ${stamp}`;
    for (const [number, act] of acts) {
      await act();
      ({ cursor, items } = await forge.changes(cursor));
      expect(
        items.filter((item) => item.number === number && !given.has(nameOf(item))),
        `${act}`,
      ).toHaveLength(1);
      for (const item of items) given.add(nameOf(item));
    }
    expect(items.find(({ number }) => number === pull)).toMatchObject({ isPull: true, isOpen: false });
  });

  test('changes on several pages are all given, and then a pass is one request', async () => {
    const { forge, proxy, maintainer, many } = await setUp();
    const { cursor: start } = await forge.changes(undefined);
    const numbers = [];
    for (const title of many) numbers.push(await maintainer.openIssue({ title, labels: ['go'] }));
    expect((await forge.labelled('go')).map(({ number }) => number)).toEqual(numbers);
    let { cursor, stamps } = await rest(forge, start);
    expect([...stamps.keys()].sort((a, b) => a - b)).toEqual(numbers);

    await vi.waitFor(async () => {
      proxy.requests.length = 0;
      ({ cursor } = await forge.changes(cursor));
      expect(proxy.requests).toHaveLength(1);
    }, PATIENCE);
    await maintainer.comment(numbers[0], 'News');
    const { items } = await forge.changes(cursor);
    expect(items.filter(({ number, stamp }) => stamps.get(number) !== stamp).map(({ number }) => number)).toContain(
      numbers[0],
    );

    proxy.requests.length = 0;
    await forge.changes(undefined);
    expect(proxy.requests.length).toBeLessThanOrEqual(1);
  });

  test("a pull request is opened once, found by its branch and not by a fork's, and edited", async () => {
    const { forge, repository, maintainer, stranger, head, openPull } = await setUp();
    await stranger.openPull({ branch: 'troupe/work', title: 'From a fork', fromFork: true });
    expect(await forge.pullFrom('troupe/work')).toBeUndefined();
    const pull = await openPull();
    expect(pull).toMatchObject({ state: 'open', title: 'Work', body: 'Why', head, base: 'main' });
    expect(await openPull()).toEqual(pull);
    expect(await repository.pulls()).toHaveLength(2);

    await forge.editPull(pull.number, { body: 'Because' });
    expect(await forge.pull(pull.number)).toEqual({ ...pull, body: 'Because' });
    await forge.editPull(pull.number, { title: 'New', body: 'Because' });
    await maintainer.close(pull.number);
    expect(await forge.pullFrom('troupe/work')).toMatchObject({ number: pull.number, title: 'New', state: 'closed' });
    const again = await openPull();
    expect(await forge.pullFrom('troupe/work')).toMatchObject({ number: again.number, state: 'open' });
    const refused = await failure(forge.openPull({ branch: 'missing', base: 'main', title: 'No', body: '' }));
    expect(refused.code).toBe('forge-refused');
  });

  test('only the head that was named is merged, once the branch rules allow it', async () => {
    const { forge, repository, maintainer, head, openPull, push } = await setUp();
    const { number } = await openPull();
    const pushed = await push();
    const base = await repository.head('main');
    expect((await failure(forge.merge(number, head))).code).toBe('forge-refused');
    await maintainer.protect('main', { approvals: 1 });
    await vi.waitFor(async () => {
      expect(await failure(forge.merge(number, pushed))).toMatchObject({
        code: 'forge-refused',
        message: expect.stringMatching(/approv/i),
      });
    }, PATIENCE);
    expect(await repository.head('main')).toBe(base);

    await maintainer.review(number, { verdict: 'approve' });
    await vi.waitFor(() => forge.merge(number, pushed), PATIENCE);
    const merged = await repository.head('main');
    expect(merged).not.toBe(base);
    await forge.merge(number, pushed);
    expect(await repository.head('main')).toBe(merged);
    expect(await forge.pull(number)).toMatchObject({ state: 'merged', head: pushed });
    expect(await forge.pullFrom('troupe/work')).toMatchObject({ state: 'merged' });
  });

  test('reviews are given once submitted and until dismissed, and a reply stays in its thread', async () => {
    const { forge, repository, maintainer, stranger, head, openPull } = await setUp();
    const { number } = await openPull();
    await maintainer.comment(number, 'Talk');
    await maintainer.dismiss(number, await maintainer.review(number, { verdict: 'approve', body: 'Too soon' }));
    await maintainer.review(number, {
      verdict: 'changes',
      body: 'No',
      comments: [{ path: 'a.txt', line: 2, body: 'Why?' }],
    });
    await stranger.review(number, { verdict: 'approve', body: 'Yes' });

    const first = await forge.reviews(number);
    expect(first.reviews).toMatchObject([
      { verdict: 'changes', body: 'No', commit: head, author: { login: 'maintainer' } },
      { verdict: 'approved', body: 'Yes', commit: head, author: { login: 'stranger' } },
    ]);
    expect(first.lineComments).toMatchObject([{ body: 'Why?', place: { path: 'a.txt', line: 2 } }]);
    await forge.reply(number, first.lineComments[0], 'Because');
    await forge.reply(number, (await forge.reviews(number)).lineComments[1], 'And more');
    // A forge shows a draft to its own author, and Troupe may have that person's token.
    for (const who of ['maintainer', 'troupe'] as const)
      await repository
        .as(who)
        .review(number, { verdict: 'pending', body: 'Draft', comments: [{ path: 'a.txt', line: 1, body: 'Draft' }] });

    const { reviews, lineComments } = await forge.reviews(number);
    expect(reviews.filter(({ body }) => body !== '')).toEqual(first.reviews);
    expect(lineComments.map(({ body }) => body)).toEqual(['Why?', 'Because', 'And more']);
    expect(new Set(lineComments.map(({ place }) => place?.thread)).size).toBe(1);
    const ids = [...reviews, ...lineComments, ...(await forge.comments(number))].map(({ id }) => id);
    expect(new Set(ids).size).toBe(ids.length);
  });

  test('reviews and line comments on several pages are all given', async () => {
    const { forge, maintainer, many, openPull } = await setUp();
    const { number } = await openPull();
    for (const body of many)
      await maintainer.review(number, { verdict: 'comment', body, comments: [{ path: 'a.txt', line: 2, body }] });
    const { reviews, lineComments } = await forge.reviews(number);
    expect([reviews, lineComments].map((list) => list.map(({ body }) => body))).toEqual([many, many]);
  });

  test('the latest status under each name is given, from every page, with its log', async () => {
    const { forge, maintainer, head, many } = await setUp();
    expect(await forge.statuses(head)).toEqual([]);
    await maintainer.status(head, { name: 'test', state: 'failure', log: 'expected 2, got 3' });
    await maintainer.status(head, { name: 'slow', state: 'pending' });
    for (const name of many) await maintainer.status(head, { name, state: 'success' });
    const all = await forge.statuses(head);
    expect(all).toHaveLength(many.length + 2);
    const others = all.filter(({ state }) => state !== 'green').sort((a, b) => a.name.localeCompare(b.name));
    expect(others).toMatchObject([
      { name: 'slow', state: 'pending' },
      { name: 'test', state: 'red' },
    ]);
    expect(await forge.log(head, others[1])).toContain('expected 2, got 3');

    await maintainer.status(head, { name: 'test', state: 'success' });
    const again = (await forge.statuses(head)).filter(({ name }) => name === 'test');
    expect(again).toMatchObject([{ state: 'green' }]);
    expect(again[0].id).not.toBe(others[1].id);
  });

  test('a bad token, or one that cannot see the repository, is named and not shown', async () => {
    const { options } = await setUp();
    const error = await failure(open({ ...options, token: 'made-up-and-wrong' }).defaultBranch());
    expect(error).toMatchObject({ code: 'forge-token', message: expect.stringContaining(options.url) });
    expect(error.message).not.toContain('made-up-and-wrong');
    const blind = open({ ...options, repository: 'maintainer/unseen' });
    for (const ask of [() => blind.defaultBranch(), () => blind.issue(1), () => blind.canWrite('maintainer')])
      expect((await failure(ask())).code).toBe('forge-token');
  });

  test.for(['primary', 'secondary'] as const)('at a %s rate limit nothing is sent until it is over', async (kind) => {
    const { forge, proxy, maintainer } = await setUp();
    const number = await maintainer.openIssue({ title: 'Wait' });
    onTestFinished(proxy.limit(2, kind));
    const error = await failure(forge.comments(number));
    expect(error.code).toBe('forge-limit');
    expect(error.waitMs).toBeGreaterThan(500);
    expect((await failure(forge.comment(number, 'Early'))).code).toBe('forge-limit');
    expect(await vi.waitFor(() => forge.comments(number), PATIENCE)).toEqual([]);
    expect(proxy.requests.filter(({ status }) => status === 403)).toHaveLength(1);
  });

  test('a forge that is down loses no change, and a write whose answer is lost is not sent again', async () => {
    const { forge, proxy, repository, maintainer } = await setUp();
    const { cursor } = await forge.changes(undefined);
    const number = await maintainer.openIssue({ title: 'Meanwhile' });
    for (const reply of [
      undefined,
      'hang-up',
      { status: 200, body: '<html>Sign in</html>' },
      { status: 200, body: { odd: true } },
    ] as const) {
      const mend = proxy.fail(reply);
      const error = await failure(forge.changes(cursor)).finally(mend);
      expect(error.code).toBe('forge-down');
      expect(error.message).not.toContain('<html>');
    }
    expect((await forge.changes(cursor)).items).toMatchObject([{ number }]);

    onTestFinished(proxy.after(({ isWrite }) => (isWrite ? 'hang-up' : undefined)));
    expect((await failure(forge.comment(number, 'Once'))).code).toBe('forge-down');
    expect(await repository.comments(number)).toEqual([{ author: 'troupe', body: 'Once' }]);
  });

  return setUp;
}
