import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { stringify } from 'yaml';
import { startWork } from '../../src/team/runs/new-work.js';
import { plan, planned, task } from '../jobs/planning/planner.js';
import { git } from '../support/repository.js';
import { world, writes } from '../support/world.js';
import { closeBrowser, follow, loseNextAnswer, newPage, press, runIs, served } from './browser.js';

afterAll(closeBrowser);

test.for(['Chromium', 'Firefox'] as const)('goes from a sentence to an applied change in %s', async (kind, context) => {
  const page = await newPage(context, kind);
  const intent = { kind: 'feature', scope: 'letters', risk: 'high', ambiguities: ['<i>Archived</i> ones are deleted'] };
  const here = planned([plan([task('a', { acceptance_criteria: ['It is signed.'] })], { intent })]);
  const team = await here.team();
  await page.goto(String(await served(team)));
  await page.getByLabel('The goal').fill('write a letter');
  await page.reload();
  const attach = (name: string, text: string) =>
    page.getByLabel('Attach files').setInputFiles({ name, mimeType: 'text/plain', buffer: Buffer.from(text) });
  await attach('draft.bin', 'a\0b');
  await attach('style guide.md', 'Be brief.');
  await page.getByText('style guide.md').waitFor();
  await press(page, 'Plan it');
  await page.getByText('draft.bin cannot be attached').waitFor();
  await press(page, 'Remove draft.bin');
  await press(page, 'Plan it');

  const shown = page.getByRole('main').getByRole('region', { name: 'The plan' });
  await shown.getByText('<i>Archived</i> ones are deleted').waitFor();
  expect(await shown.innerText()).toMatch(/write a letter.*high risk.*style_guide\.md.*It is signed\./s);
  await press(page, 'Approve');
  await runIs(page, 'accepted');
  await follow(page, 'Review');
  await page.getByRole('main').getByText('a.txt').first().waitFor();
  await follow(page, 'Deliver');
  await press(page, 'Apply');
  await page.getByText('your files change').waitFor();
  expect(existsSync(join(here.dir, 'a.txt'))).toBe(false);
  await press(page, 'Apply');
  await page.getByText('The change is in').waitFor();
  expect(git(here.dir, 'ls-files', 'a.txt')).toContain('a.txt');
  expect(await team.runs()).toHaveLength(1);
});

test('runs only the contract that was read, once, and applies it only where the person saw', async (context) => {
  const page = await newPage(context);
  const here = world({
    'package.json': '{"scripts":{"test":"node --test","lint":"docker run linter"}}',
    'notes.txt': '',
  });
  const team = await here.team();
  const save = (file: string) => writeFileSync(join(here.dir, 'plan.yaml'), stringify({ tasks: [writes('a', file)] }));
  await page.goto(`${await served(team)}#/new?tab=contract`);
  await page.getByLabel('The contract').fill('tasks:\n  - id: a\n    depends_on: [nobody]');
  await press(page, 'Show the plan');
  await page.getByRole('alert').filter({ hasText: 'contract.yaml:' }).waitFor();

  save('first.txt');
  await page.getByLabel('The contract').fill('plan.yaml');
  await press(page, 'Show the plan');
  await page.getByText('first.txt').first().waitFor();
  save('second.txt');
  await press(page, 'Run it');
  await page.getByText('changed since you read the plan').waitFor();
  await press(page, 'Read it again');
  await page.getByText('second.txt').first().waitFor();
  writeFileSync(join(here.dir, 'notes.txt'), 'mine');
  await loseNextAnswer(page);
  await press(page, 'Run it');
  await page.getByText('No answer came').waitFor();
  await press(page, 'Run it');
  await runIs(page, 'accepted');
  await page.getByText('Workers will not see your uncommitted changes').waitFor();
  expect(await team.runs()).toHaveLength(1);

  await follow(page, 'Deliver');
  await page.getByRole('region', { name: 'Pull request' }).getByText('remote').waitFor();
  await press(page, 'Apply');
  await page.route(
    '**/api/act*',
    async (route) => {
      git(here.dir, 'switch', '-qc', 'other');
      await route.continue();
    },
    { times: 1 },
  );
  await press(page, 'Apply');
  await page.getByText('Your checkout has left').waitFor();
  expect(existsSync(join(here.dir, 'second.txt'))).toBe(false);

  await follow(page, 'New work');
  await press(page, 'Write troupe.yaml');
  await page.getByRole('listitem').filter({ hasText: 'checks every change' }).getByText('npm test').waitFor();
  await page.getByRole('region', { name: 'Notices' }).getByText('Left off').waitFor();
  expect(readFileSync(join(here.dir, 'troupe.yaml'), 'utf8')).toContain('npm test');
});

test('starts nothing for a key that has started a run, after a restart too', async () => {
  const here = planned([plan([task('a')])]);
  const first = await here.team();
  const run = await startWork(first.hosting, 'key', { goal: 'write a letter' }, {});
  await first.close();
  const second = await here.team();
  expect(await startWork(second.hosting, 'key', { goal: 'write a letter' }, {})).toBe(run);
  expect(await second.runs()).toEqual([run]);
});

test("keeps a task's link with its run once another has started, and shows all its description", async (context) => {
  const page = await newPage(context);
  const team = await world().team();
  await team.run(
    { tasks: [writes('a', 'old.txt', { description: `${'A long story. '.repeat(20)}The old one` })] },
    { solo: true },
  );
  await page.goto(String(await served(team)));
  const link = await page.getByRole('link', { name: 'a, accepted' }).getAttribute('href');
  await team.run({ tasks: [writes('a', 'new.txt', { description: 'The new one' })] }, { solo: true });
  await page.goto(new URL(link ?? '', page.url()).href);
  await page.getByRole('complementary').getByText('The old one').waitFor();
});
