import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { steerOnce } from '../../src/team/runs/steer-task.js';
import { needsAgent, scriptedAgent } from '../support/agents.js';
import { commandAgent } from '../support/command-agent.js';
import { gate } from '../support/gate.js';
import { inOrder, report, run, say, scriptedModel, write } from '../support/model.js';
import { configure } from '../support/modes.js';
import { git } from '../support/repository.js';
import { world, writes } from '../support/world.js';
import { closeBrowser, newPage, press, sentBy, served } from './browser.js';

afterAll(closeBrowser);

const follow = (place, name: string) => place.getByRole('link', { name, exact: true }).click();
const toEnd = (log) => log.evaluate((box) => Math.round(box.scrollHeight - box.scrollTop - box.clientHeight));

test('shows a late tab all that Claude Code has done in another process, and steers it once', async (context) => {
  needsAgent('claude', context);
  const page = await newPage(context);
  const [here, held] = [world(), await gate()];
  const long = `echo '<b>${'x'.repeat(1500)}</b>'\necho last line`;
  const steps = inOrder(
    write('a.txt', 'cents\n'),
    run(long),
    run(held.wait),
    report({ status: 'DONE', summary: 'Ok.' }),
  );
  const model = await scriptedModel(steps);
  const task = { id: 'money', description: 'Write it', outputs: ['a.txt'], acceptance_criteria: ['It is in cents.'] };
  const agents = { claude: scriptedAgent('claude', model) };
  const other = here.start(
    'run',
    '--solo',
    here.contract({ agents, default_agent: 'claude', review: false, tasks: [task] }),
  );
  await held.reached();

  const team = await here.team();
  const address = await served(team);
  await page.goto(`${address}#/tasks`);
  await page.getByRole('link', { name: 'runs node -e' }).waitFor();
  await follow(page, 'Graph');
  await page.getByRole('region', { name: 'Task graph' }).getByText('runs node -e').click();
  const panel = page.getByRole('complementary');
  const deeds = panel.getByRole('log');
  await deeds
    .getByRole('listitem')
    .filter({ hasText: /edits\s*a\.txt/ })
    .waitFor();
  await deeds.getByRole('button', { name: 'Show all' }).click();
  await deeds.getByText('echo last line').waitFor();
  await panel.getByText('Owner, paths and criteria').click();
  await panel.getByText('It is in cents.').waitFor();
  await follow(panel, 'Diff');
  await panel.getByRole('table').getByText('cents').waitFor();
  await follow(panel, 'Activity');

  const [id] = await team.runs();
  const post = (fields: object) =>
    fetch(new URL(`api/act${address.search}`, address), {
      method: 'POST',
      body: JSON.stringify({ act: 'steer', run: id, task: 'money', text: 'Use euros.', ...fields }),
    });
  expect(await (await post({ attempt: 0 })).json()).toMatchObject({ code: 'outdated' });
  await panel.getByLabel('Tell its worker something').fill('Use euros.');
  const sent = await sentBy(page, 'Steer');
  await panel.getByRole('list', { name: 'Steers' }).getByText('Use euros.').waitFor();
  // As after a restart of the server, which has forgotten the act.
  await steerOnce(team.hosting, { run: id, task: 'money', text: 'Use euros.', id: sent.id });
  held.open();
  await panel.getByText('The task was told at work.').waitFor();
  expect((await other.ended).code).toBe(0);
  expect((await team.view()).tasks[0].steers).toHaveLength(1);

  await page.reload();
  await deeds.getByText('TROUPE_REPORT').first().waitFor();
  expect((await here.troupe('logs', 'money')).stdout).toMatch(/Z edits a\.txt\n/);
});

test('opens long output at its end, follows it, and leads to all of it', async (context) => {
  const page = await newPage(context);
  const team = await world().team();
  const [first, second, third] = [await gate(), await gate(), await gate()];
  const noisy = writes('noisy', 'a.txt', {
    run: `seq -f 'wörk %g' 20000; ${first.wait}; echo second; ${second.wait}; echo third; ${third.wait}; echo > a.txt`,
    verification: [{ test_passes: `seq -f 'check %g' 5000; false` }],
    retries: 0,
  });
  const ended = team.run({ tasks: [noisy] }, { solo: true });
  await first.reached();
  await page.goto(`${await served(team)}#/graph?task=noisy&tab=output`);
  const panel = page.getByRole('complementary');
  const log = panel.getByRole('log');
  await log.getByText('wörk 20000').waitFor();
  expect(await toEnd(log)).toBe(0);
  first.open();
  await log.getByText('second').waitFor();
  expect(await toEnd(log)).toBe(0);

  await log.evaluate((box) => box.scrollTo(0, 100));
  second.open();
  await log.getByText('third').waitFor();
  expect(await log.evaluate((box) => box.scrollTop)).toBe(100);
  const whole = `${Array.from({ length: 20_000 }, (_, at) => `wörk ${at + 1}\n`).join('')}second\nthird\n`;
  const download = await panel.getByRole('link', { name: 'Download the log' }).evaluate((link) => link.href);
  expect((await (await fetch(download)).text()) === whole).toBe(true);
  expect((await fetch(download.replace(/file=[^&]*/, 'file=../team.json'))).status).toBe(400);
  await press(panel, 'Show earlier');
  await expect.poll(async () => (await log.locator('pre').textContent()) === whole, { timeout: 60_000 }).toBe(true);

  third.open();
  await ended;
  await follow(panel, 'Evidence');
  await log.getByText('check 5000').waitFor();
  expect(await toEnd(log)).toBe(0);
  expect(await panel.evaluate((box) => box.scrollHeight)).toBeLessThan(1500);
  await press(panel, 'Show earlier');
  await log.getByText(/^check 1\n/).waitFor();

  await page.evaluate(() => location.assign('#/graph?task=nosy'));
  await panel.getByText('has no task nosy').waitFor();
});

test('leaves a reader where they are while output floods in, and then leads to its end', async (context) => {
  const page = await newPage(context);
  const team = await world().team();
  const [first, second] = [await gate(), await gate()];
  const run = `seq -f 'calm %g' 500; ${first.wait}; seq -f 'flood %g' 200000; ${second.wait}`;
  await team.run({ tasks: [writes('noisy', 'a.txt', { run })] }, { solo: true, wait: false });
  await first.reached();
  await page.goto(`${await served(team)}#/graph?task=noisy&tab=output`);
  const log = page.getByRole('complementary').getByRole('log');
  await log.getByText('calm 500').waitFor();
  await log.evaluate((box) => box.scrollTo(0, 100));
  await page.getByRole('button', { name: 'To the end' }).waitFor();
  first.open();
  await page.getByText(/^2,\d{3} KB after this are not shown/).waitFor();
  expect(await log.evaluate((box) => [box.scrollTop, box.textContent.includes('calm 7\n')])).toEqual([100, true]);
  await page.getByRole('button', { name: 'To the end' }).click();
  await log.getByText('flood 200000').waitFor();
  expect(await toEnd(log)).toBe(0);
});

test("names an attempt's ref only while it exists", async (context) => {
  const page = await newPage(context);
  const here = world();
  const team = await here.team();
  const red = writes('a', 'a.txt', { retries: 0, verification: [{ test_passes: 'false' }] });
  await team.run({ tasks: [red] }, { solo: true });
  const [gone, kept] = (await team.retry('a')).tasks[0].failures.map(({ saved }) => saved);
  // Earlier journals name a ref for an attempt that changed nothing, and so has none.
  git(here.dir, 'update-ref', '-d', gone);
  await page.goto(`${await served(team)}#/graph?task=a&tab=attempts`);
  await page.getByText(kept).waitFor();
  expect(await page.getByText('Kept at').count()).toBe(1);
  expect((await here.troupe('evidence', 'a')).stdout).not.toContain(gone);
});

test('gives a task to the person, and takes their files back', async (context) => {
  const page = await newPage(context);
  const [here, held, checking] = [world(), await gate(), await gate()];
  const agent = commandAgent(here, `write('a.txt', 'half'); sh(${JSON.stringify(held.wait)});`);
  const team = await here.team();
  const task = { id: 'a', description: 'Write it', outputs: ['a.txt'], verification: [{ test_passes: checking.wait }] };
  await team.run({ ...agent.settings, tasks: [task] }, { solo: true, wait: false });
  await held.reached();
  await page.goto(`${await served(team)}#/graph?task=a`);
  const panel = page.getByRole('complementary');
  await press(panel, 'Take over');
  await panel.getByText('This stops any worker').waitFor();
  await press(panel, 'Take over');
  await panel.getByText('It has no conversation to open.').waitFor();
  const file = join(await panel.getByRole('region', { name: 'Taken over' }).locator('pre').innerText(), 'a.txt');
  expect(readFileSync(file, 'utf8')).toBe('half');
  writeFileSync(file, 'whole');
  await press(panel, 'It is finished');
  await press(panel, 'It is finished');
  await panel.getByText(/Running node -e/).waitFor();
  checking.open();
  await panel.getByText('accepted', { exact: true }).waitFor();
  expect(await team.diff()).toContain('+whole');
});

test('shows a planner at work', async (context) => {
  const page = await newPage(context);
  const [here, held] = [world(), await gate()];
  const model = await scriptedModel(inOrder(run('cat README.md'), run(held.wait), say('No plan.')));
  configure(here, { agents: { own: scriptedAgent('openai-compatible', model) }, default_agent: 'own' });
  const team = await here.team();
  await team.goal('count in cents', { wait: false });
  await page.goto(`${await served(team)}#/graph`);
  await page.getByRole('region', { name: 'The planner' }).getByRole('log').getByText('cat README.md').waitFor();
});
