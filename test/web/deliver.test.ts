import { afterAll, expect, test } from 'vitest';
import { describeForge } from '../../src/views/forge.js';
import { gitea } from '../forge/gitea/server.js';
import { eventually, sharedForge, stage } from '../forge/story/support.js';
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
  const { team, maintainer, repository } = await stage(await forge());
  const first = await team();
  await first.run({ tasks: [writes('a'), writes('b')] });
  await page.goto(`${await served(first)}#/deliver`);
  await press(page, 'Open a pull request');
  await press(page, 'Open a pull request');
  await page.getByText('for others to see').waitFor();
  expect(await repository.pulls()).toEqual([]);
  await press(page, 'Open a pull request');
  await page.getByRole('link', { name: 'Pull request 1' }).waitFor();
  await first.close();

  const { head } = await eventually(async () => (await repository.pulls())[0]);
  await maintainer.status(head, { name: 'unit', state: 'success' });
  await page.goto(`${await served(await team())}#/deliver`);
  await page.getByText('No host is looking after it').waitFor();
  await press(page, 'Look after it here');
  await page.getByText('CI is green').waitFor();
});
