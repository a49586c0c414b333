import { afterAll, expect, test } from 'vitest';
import { describeForge } from '../../src/views/forge.js';
import { gitea } from '../forge/gitea/server.js';
import { eventually, sharedForge, stage } from '../forge/story/support.js';
import { git } from '../support/repository.js';
import { writes } from '../support/world.js';
import { closeBrowser, follow, newPage, press, runIs, served } from './browser.js';

afterAll(closeBrowser);
const forge = sharedForge(gitea);

test('takes an issue to a pull request, and follows its CI and reviews with no serving host', async (context) => {
  const page = await newPage(context);
  const { team, maintainer, repository } = await stage(await forge(), { forge: { label: 'troupe' } });
  const number = await maintainer.openIssue({ title: 'Greet', body: 'Add hello to a.txt.' });
  await maintainer.openIssue({ title: 'Not asked for here', body: 'Add bye to b.txt.', labels: ['troupe'] });
  const hosted = await team();
  await page.goto(`${await served(hosted)}#/new?tab=issue`);
  await page.getByLabel('The issue').fill(`http://127.0.0.1/another/project/issues/${number}`);
  await press(page, 'Plan it');
  await page.getByText('is no issue of').waitFor();
  await page.getByLabel('The issue').fill(`#${number}`);
  await press(page, 'Plan it');
  await page.getByRole('heading', { name: 'Greet. Add hello' }).waitFor();
  await press(page, 'Approve');
  await runIs(page, 'accepted');
  await follow(page, 'Deliver');
  const card = page.getByRole('region', { name: 'Pull request' });
  await card.getByText('No CI has reported').waitFor();

  const [first] = await repository.pulls();
  await maintainer.status(first.head, { name: '<b>unit</b>', state: 'pending' });
  await maintainer.status(first.head, { name: 'lint', state: 'pending' });
  await card.getByText('CI is running: <b>unit</b>, lint.').waitFor();
  await maintainer.status(first.head, { name: 'lint', state: 'success' });
  await card.getByText('CI is running: <b>unit</b>.').waitFor();
  const comments = [{ path: 'a.txt', line: 1, body: 'Add world to a.txt.' }];
  await maintainer.review(first.number, { verdict: 'changes', body: 'See the line.', comments });
  await card.getByText('asked for changes to an earlier commit').waitFor();
  await card.getByText('No CI has reported').waitFor();

  const [second] = await repository.pulls();
  await maintainer.status(second.head, { name: 'lint', state: 'success' });
  await maintainer.review(second.number, { verdict: 'approve' });
  const lines = ['CI is green, with 1 check.', `${maintainer.login} approved it.`];
  for (const line of lines) await card.getByText(line).waitFor();
  expect(describeForge(await hosted.status())).toContain(lines.join('\n'));
  await maintainer.merge(second.number);
  await card.getByText('merged', { exact: true }).waitFor();
  expect(await hosted.runs()).toHaveLength(1);
});

test('opens a pull request only when confirmed, and says when nobody looks after it', async (context) => {
  const page = await newPage(context);
  const { team, maintainer, repository, dir } = await stage(await forge());
  git(dir, 'push', '-q', maintainer.gitUrl, 'main:next');
  git(dir, 'config', 'branch.main.remote', 'origin');
  git(dir, 'config', 'branch.main.merge', 'refs/heads/next');
  const first = await team();
  await first.run({ tasks: [writes('a'), writes('b')] });
  await page.goto(`${await served(first)}#/deliver`);
  await press(page, 'Open a pull request');
  await press(page, 'Open a pull request');
  await page.getByText('for others to see, and proposed for next').waitFor();
  expect(await repository.pulls()).toEqual([]);
  // The checkout comes to follow another branch once the person has read where it goes.
  const change = (route) => {
    git(dir, 'config', 'branch.main.merge', 'refs/heads/main');
    return route.continue();
  };
  await page.route('**/api/act*', change, { times: 1 });
  await press(page, 'Open a pull request');
  await page.getByRole('link', { name: 'Pull request 1' }).waitFor();
  await page.getByText('into next').waitFor();
  await first.close();

  const { head } = await eventually(async () => (await repository.pulls())[0]);
  await maintainer.status(head, { name: 'unit', state: 'success' });
  await page.goto(`${await served(await team())}#/deliver`);
  await page.getByText('No host is looking after it').waitFor();
  await press(page, 'Look after it here');
  await page.getByText('CI is green').waitFor();
});

test("puts a pull request's question in the inbox, and goes on when it is approved", async (context) => {
  const page = await newPage(context);
  const { team, maintainer, repository, clone } = await stage(await forge(), { forge: { rounds: 1 } });
  const hosted = await team({ serve: true });
  await hosted.run({ tasks: [writes('a'), writes('b')] });
  const { branch } = await hosted.pullRequest();
  const tip = async () => (await repository.pulls())[0].head;
  const failAt = (head: string, word: string) =>
    maintainer.status(head, { name: 'ci', state: 'failure', log: `Add ${word} to a.txt.` });
  const after = (head: string) => eventually(async () => (await tip()) !== head && tip());
  const first = await tip();
  await failAt(first, 'one');
  const second = await after(first);
  await failAt(second, 'two');
  await page.goto(`${await served(hosted)}#/inbox`);
  await page.getByText('Approval allows as many rounds again').waitFor();
  expect(await page.getByRole('link', { name: 'Read it on the forge' }).getAttribute('href')).toMatch(/pulls\/1$/);
  await press(page, 'Refuse');
  await page.getByText('Troupe will not do it.').waitFor();
  await press(page, 'Back');
  await press(page, 'Approve');
  await after(second);
  expect(git(clone(branch), 'show', 'HEAD:a.txt')).toBe('a\none\ntwo');
});
