import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { plan, planned, task } from '../jobs/planning/planner.js';
import { needsAgent, scriptedAgent } from '../support/agents.js';
import { commandAgent } from '../support/command-agent.js';
import { gate } from '../support/gate.js';
import { run, say, scriptedModel } from '../support/model.js';
import { configure } from '../support/modes.js';
import { git } from '../support/repository.js';
import { world, writes } from '../support/world.js';
import { closeBrowser, newPage, press, served } from './browser.js';

afterAll(closeBrowser);

const solo = { solo: true };
const manual = (text: string) => ({ verification: [{ manual: text }] });
const region = (page, name: string) => page.getByRole('region', { name, exact: true });
const card = (page, text: string) => region(page, 'Inbox').getByRole('listitem').filter({ hasText: text }).first();
const gone = (place) => place.waitFor({ state: 'detached' });
const runIs = (page, status: string) => region(page, 'Run').getByRole('status').getByText(status).waitFor();
const open = (page, name: string) => page.getByRole('navigation').getByRole('link', { name }).click();

async function write(place, label: string, text: string) {
  await place.getByLabel(label).fill(text);
  await place.getByLabel(label).press('Enter');
}

test("holds what old runs and other processes' wait for, as the terminal does, and reaches zero", async (context) => {
  const page = await newPage(context);
  const here = world();
  const earlier = await here.team();
  const old = await earlier.run(
    { project: 'old', tasks: [writes('a', 'a.txt', manual('Read <b>a</b>. It must name `troupe retry`.'))] },
    solo,
  );
  const red = { retries: 0, verification: [{ test_passes: 'echo too short; false' }] };
  const failed = await earlier.run({ project: 'bad', tasks: [writes('b', 'b.txt', red)] }, solo);
  const done = await earlier.run({ project: 'good', tasks: [writes('c')] }, solo);
  await earlier.close();
  const team = await here.team();
  await page.goto(`${await served(team)}#/runs?run=${done.run}`);
  await page.getByRole('link', { name: '2 items wait elsewhere' }).waitFor();

  await here.troupe(
    'run',
    '--solo',
    here.contract({ project: 'new', tasks: [writes('d', 'd.txt', manual('Read d.'))] }),
  );
  await page.getByRole('link', { name: 'There is a newer run' }).waitFor();
  const newRow = page.getByRole('row').filter({ hasText: 'new' });
  await newRow.getByText('waiting').waitFor();
  await here.troupe('cancel');
  await newRow.getByText('cancelled').waitFor();

  await open(page, 'Inbox');
  await card(page, 'Ready to review').getByRole('link', { name: 'Deliver' }).waitFor();
  await expect.poll(() => page.title()).toMatch(/^\(3\) /);
  expect(await region(page, 'Inbox').getByRole('heading', { level: 2 }).allTextContents()).toEqual([
    'old',
    'good',
    'bad',
  ]);
  const { items } = (await here.troupe('inbox', '--json')).json;
  expect(items.map(({ run, cause, choices }) => [run, cause, choices[0].command])).toEqual([
    [old.run, 'approval', `approve --run ${old.run} a --wait-id ${old.tasks[0].waitId}`],
    [done.run, 'review', `diff --run ${done.run}`],
    [failed.run, 'retry', `retry --run ${failed.run} b`],
  ]);
  expect((await here.troupe('inbox', '--dismiss', old.run)).stderr).toContain('waits for a decision');

  const approval = card(page, 'Read <b>a</b>.');
  await approval.getByText('Write a.txt').waitFor();
  await approval.getByText('It must name troupe retry.').first().waitFor();
  await approval.getByText('The change').click();
  await approval.getByRole('cell', { name: '+a' }).waitFor();
  await press(approval, 'Approve');
  await page.getByRole('article', { name: 'old' }).getByText('Ready to review').waitFor();
  await here.troupe('apply', done.run);
  await gone(page.getByRole('article', { name: 'good' }));

  const bad = page.getByRole('article', { name: 'bad' });
  await bad.getByRole('list', { name: 'Failed checks' }).getByText('exited with 1').waitFor();
  await press(bad, 'Dismiss');
  await gone(bad);
  await team.retry('b', { run: failed.run });
  await bad.waitFor();
  await press(page, 'Dismiss all that ended');
  await press(page, 'Dismiss all that ended');
  await page.getByText('Nothing waits for you').waitFor();
  expect((await here.troupe('inbox')).stdout).toBe('Nothing waits for you.\n');

  await page.goto(`${page.url().split('#')[0]}#/graph?run=${failed.run}`);
  await press(page, 'Put it back in the inbox');
  await region(page, 'Waiting for you').getByRole('button', { name: 'Retry' }).waitFor();
});

test('failed planning is planned again, and a failure at integration is checked again or amended', async (context) => {
  const page = await newPage(context);
  const tasks = [task('a')];
  const here = planned([plan(tasks)], {
    before: `if (fs.existsSync(process.env.OUTSIDE + '/down')) process.exit(1);`,
    settings: { verification: [{ test_passes: 'test ! -e "$OUTSIDE/down"' }] },
  });
  const down = join(here.outside, 'down');
  writeFileSync(down, '');
  const team = await here.team();
  expect((await team.goal('write the letter')).status).toBe('failed');
  rmSync(down);
  await page.goto(`${await served(team)}#/inbox`);
  await press(card(page, 'Planning failed'), 'Plan again');
  const proposed = card(page, 'The plan needs approval');
  await region(proposed, 'The plan').getByText('Write a').waitFor();
  await press(proposed, 'Approve');
  await press(page, 'Dismiss');
  await page.getByText('Nothing waits for you').waitFor();

  const outage = { id: 'outage', description: '[side-effect] Stop it', depends_on: ['b'], run: `touch ${down}` };
  await team.run({ tasks: [writes('b'), { ...outage, verification: [{ test_passes: 'true' }] }] }, solo);
  const failure = card(page, 'failed at integration');
  await failure.getByRole('list', { name: 'Failed checks' }).waitFor();
  expect((await here.troupe('status')).stdout).toMatch(/troupe resume .*check the whole again/);
  await press(failure, 'Amend');
  await write(failure, 'What to do differently', 'Drop the check');
  await card(page, 'The amendment failed').getByText('Drop the check').waitFor();
  rmSync(down);
  await press(failure, 'Check again');
  await card(page, 'Ready to review').waitFor();
});

test("an interrupted run's clocks and tasks stand still, and a held task is handed back", async (context) => {
  const page = await newPage(context);
  const here = world();
  const held = await gate();
  const first = await here.team();
  const agent = commandAgent(here, `sh(${JSON.stringify(held.wait)}); write('a.txt', 'a'); return { status: 'DONE' };`);
  await first.run(
    { ...agent.settings, tasks: [task('a'), task('b', { depends_on: ['a'], run: 'touch b.txt' })] },
    { wait: false },
  );
  await held.reached();
  await first.close();
  const team = await here.team();
  await page.clock.install();
  await page.goto(`${await served(team)}#/tasks`);
  await runIs(page, 'interrupted');
  const row = page.locator('[data-task=a]');
  await row.getByText('interrupted').waitFor();
  const times = async () => [await row.innerText(), await region(page, 'Run').innerText()];
  const before = await times();
  await page.clock.fastForward(5000);
  expect(await times()).toEqual(before);
  await page.locator('[data-task=b]').click();
  await page.getByRole('complementary').getByText('It waits for a.').waitFor();
  expect((await here.troupe('status')).stdout).toMatch(/a +\S+ +interrupted +It goes on when the run is resumed/);

  const { folder } = await team.takeover('a');
  writeFileSync(join(folder, 'a.txt'), 'by hand');
  await open(page, 'Inbox');
  await press(card(page, 'taken over'), 'It is finished');
  await press(card(page, 'taken over'), 'It is finished');
  await card(page, 'Ready to review').waitFor();
  expect(git(here.dir, 'show', `${(await team.status()).branch}:a.txt`)).toBe('by hand');
});

test('checks show while they run and once they end, and no ref is named for an attempt with no change', async (context) => {
  const page = await newPage(context);
  const [base, work] = [await gate(), await gate()];
  const team = await world().team();
  const tasks = [writes('a', 'a.txt', { run: `${work.wait}; false`, retries: 0 })];
  await team.run({ verification: [{ test_passes: base.wait }], tasks }, { ...solo, wait: false });
  await page.goto(`${await served(team)}#/checks`);
  await region(page, 'Checks')
    .getByText(/Running .* on the base/)
    .waitFor();
  base.open();
  await region(page, 'Checks').getByText('exited with 0').waitFor();
  work.open();
  await runIs(page, 'failed');
  const [{ failures }] = (await team.status()).tasks;
  expect(failures.map(({ saved }) => saved)).toEqual([undefined]);
  expect(await team.diff('a', { attempt: 1 })).toBe('');
});

test('a good raise frees the tasks that have no slot yet too', async (context) => {
  const page = await newPage(context);
  const here = world();
  const held = await gate();
  const agent = commandAgent(
    here,
    `sh(${JSON.stringify(held.wait)}); write(task + '.txt', 'x'); return { status: 'DONE' };`,
  );
  configure(here, { ...agent.settings, concurrency: 1, budget: { tokens: 10 } });
  const team = await here.team();
  expect((await team.run({ tasks: ['a', 'b', 'c'].map((id) => task(id)) })).status).toBe('waiting');
  await page.goto(String(await served(team)));
  const strip = region(page, 'Waiting for you');
  await strip.getByRole('textbox').fill('9000k');
  await press(strip, 'Raise budget');
  await held.reached();
  await gone(strip);
  expect((await team.status()).tasks.map(({ state }) => state).sort()).toEqual(['pending', 'pending', 'running']);
});

test('takes Claude Code through a question, a rejection and a spent budget, to acceptance', async (context) => {
  const page = await newPage(context);
  needsAgent('claude', context);
  const thinker = await scriptedModel(({ prompt }) =>
    say(prompt.includes('Use euros') ? { status: 'DONE', summary: 'One leaf.' } : { question: 'Which currency?' }),
  );
  const worker = await scriptedModel(({ prompt, results }) => {
    const price = prompt.includes('Add the cents') ? '5.00 EUR' : '5 EUR';
    return results.some((result) => result.includes(price))
      ? say({ status: 'DONE' })
      : run(`echo ${price} | tee price.txt`);
  });
  const here = world();
  const team = await here.team();
  const price = task('price', { kind: 'mission', owner: 'shop', agent: 'worker', ...manual('It reads as a price.') });
  const contract = {
    review: false,
    budget: { tokens: 500, reserve: 100 },
    members: [{ name: 'shop', agent: 'thinker' }],
    agents: { thinker: scriptedAgent('claude', thinker), worker: scriptedAgent('claude', worker) },
    tasks: [price],
  };
  await team.run(contract, { ...solo, wait: false });
  await page.goto(`${await served(team)}#/inbox`);

  await write(card(page, 'Which currency?'), 'Your answer', 'Use euros');
  const approval = card(page, 'It reads as a price.');
  await approval.getByText('The change').click();
  await approval.getByRole('cell', { name: '+5 EUR' }).waitFor();
  await press(approval, 'Reject');
  await write(approval, 'What to change', 'Add the cents');

  const budget = card(page, 'needs budget');
  await budget.waitFor();
  await page.getByText('Spent 440 of 500 tokens').waitFor();
  await budget.getByRole('textbox').fill('5k');
  await press(budget, 'Raise budget');
  await approval.getByText('The change').click();
  await approval.getByRole('cell', { name: '+5.00 EUR' }).waitFor();
  await press(approval, 'Approve');
  await card(page, 'Ready to review').waitFor();
  const { status, branch } = await team.status();
  expect([status, git(here.dir, 'show', `${branch}:price.txt`)]).toEqual(['accepted', '5.00 EUR']);
}, 300_000);
