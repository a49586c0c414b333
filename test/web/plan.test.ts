import { afterAll, test } from 'vitest';
import { plan, planned, task } from '../jobs/planning/planner.js';
import { closeBrowser, newPage, served } from './browser.js';

afterAll(closeBrowser);

test("shows the planner's own change as text, before its approval", async (context) => {
  const page = await newPage(context);
  const team = await planned([plan([task('a')], { done: true })], { before: `write('a.txt', '<b>mine</b>');` }).team();
  await team.goal('write a letter');
  await page.goto(String(await served(team)));
  await page.getByRole('region', { name: 'The plan' }).getByRole('cell', { name: '+<b>mine</b>' }).waitFor();
});
