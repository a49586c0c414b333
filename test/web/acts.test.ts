// A press acts on the thing that the person saw, once, and asks first where it cannot be undone.
import { afterAll, expect, test } from 'vitest';
import { plan, planned, task } from '../jobs/planning/planner.js';
import { commandAgent } from '../support/command-agent.js';
import { gate } from '../support/gate.js';
import { world, writes } from '../support/world.js';
import { closeBrowser, follow, newPage, press, runIs, served } from './browser.js';

afterAll(closeBrowser);

const strip = (page) => page.getByRole('region', { name: 'Waiting for you' });
const row = (page, id: string) =>
  strip(page)
    .getByRole('listitem')
    .filter({ has: page.getByRole('link', { name: id, exact: true }) });
const notices = (page) => page.getByRole('region', { name: 'Notices' });
const judged = (id: string, more = {}) => writes(id, `${id}.txt`, { verification: [{ manual: 'Look.' }], ...more });
const states = async (team) => Object.fromEntries((await team.status()).tasks.map(({ id, state }) => [id, state]));

/** Opens the team's dashboard, and gives the acts that the page goes on to send. */
async function open(page, team, url?: URL) {
  const sent: object[] = [];
  page.on('request', (request) => request.url().includes('/api/act') && sent.push(request));
  await page.goto(String(url ?? (await served(team))));
  return sent;
}

/** Clicks as a hand that is already on its way would: in the moment that this button has come under the pointer. */
const clickOnArrival = (page, name: string, { x, y }, except) =>
  page.evaluate(
    ({ name, x, y, except }) =>
      void new MutationObserver((_, observer) => {
        const button = document.elementFromPoint(x, y);
        if (button === except || button?.textContent !== name) return;
        observer.disconnect();
        button.dispatchEvent(new MouseEvent('click', { detail: 1, bubbles: true }));
        document.documentElement.dataset.clicked = name;
      }).observe(document.body, { childList: true, subtree: true }),
    { name, x, y, except },
  );

async function pointAt(button) {
  await button.click({ trial: true });
  const { x, y, width, height } = await button.boundingBox();
  return { x: x + width / 2, y: y + height / 2 };
}

test('a second click or a held key approves no other task, and confirms nothing', async (context) => {
  const page = await newPage(context);
  const team = await world().team();
  await team.run({ tasks: ['a', 'b', 'c', 'd'].map((id) => judged(id)) });
  const sent = await open(page, team);
  const first = strip(page).getByRole('button', { name: 'Approve' }).first();
  const count = (n: number) => strip(page).getByRole('heading').getByText(String(n)).waitFor();

  const place = await pointAt(first);
  await clickOnArrival(page, 'Approve', place, await first.elementHandle());
  await page.mouse.click(place.x, place.y);
  await page.locator('html[data-clicked]').waitFor();
  // However slow the second half of a double click is.
  await pointAt(first);
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });
  await count(3);

  await first.focus();
  await page.keyboard.down('Enter');
  await count(2);
  await first.focus();
  await page.keyboard.down('Enter');
  await page.keyboard.up('Enter');

  await strip(page).getByRole('button', { name: 'Reject' }).first().press('Enter');
  await page.keyboard.press('Enter');
  await strip(page).getByText('The task then fails.').waitFor();
  await page.keyboard.press('Enter');
  await page.locator('textarea:focus').waitFor();

  await page.getByRole('button', { name: 'Cancel run' }).dblclick();
  await page.getByText('Accepted work is kept.').waitFor();
  await team.idle();
  expect(sent).toHaveLength(2);
  expect(Object.values(await states(team)).filter((state) => state === 'waiting')).toHaveLength(2);
});

test('a click meant for one plan does not approve the plan that takes its place', async (context) => {
  const page = await newPage(context);
  const drafts = ['b', 'c'].map((id) => plan([task('a'), task(id)], { level: 'L3' }));
  const team = await planned(drafts).team();
  expect((await team.goal('write the letters')).waitsFor).toBe('approval');
  const sent = await open(page, team);
  const approve = page.getByRole('button', { name: 'Approve' }).first();
  await clickOnArrival(page, 'Approve', await pointAt(approve), await approve.elementHandle());
  await team.answer('Write c instead.');
  await page.locator('html[data-clicked]').waitFor();
  await pointAt(approve);
  expect([sent, (await team.status()).waitsFor]).toEqual([[], 'approval']);
});

test('asks before a side effect is repeated or a task fails for good, and refuses a stale retry', async (context) => {
  const page = await newPage(context);
  const team = await world().team();
  const deploy = {
    id: 'deploy',
    description: '[side-effect] Deploys',
    run: 'false',
    verification: [{ test_passes: 'true' }],
  };
  await team.run({ tasks: [deploy, judged('once', { retries: 0 })] });
  await open(page, team);
  const attempts = async () => (await team.status()).tasks[0].attempts;

  await press(row(page, 'deploy'), 'Retry');
  await row(page, 'deploy').getByText('may have happened already').waitFor();
  expect(await attempts()).toBe(1);
  // By the time that the confirmation arrives, another has retried it.
  await page.route('**/api/act*', (route) => team.retry('deploy').then(() => route.continue()), { times: 1 });
  await press(row(page, 'deploy'), 'Retry');
  await page.getByRole('alert').getByText('has been decided or replaced, so it has no effect.').waitFor();
  expect(await page.getByText('troupe status').count()).toBe(0);
  expect(await attempts()).toBe(2);

  await press(row(page, 'once'), 'Reject');
  await row(page, 'once').getByRole('textbox').fill('Too short');
  await page.keyboard.press('Enter');
  await row(page, 'once').getByText('it fails whatever the reason').waitFor();
  expect((await states(team)).once).toBe('waiting');
  await press(row(page, 'once'), 'Reject');
  await runIs(page, 'failed');
});

test('keeps each draft apart, passes a rejected question on, and raises a budget only', async (context) => {
  const page = await newPage(context);
  const here = world();
  const agent = commandAgent(
    here,
    `if (role === 'member' && !prompt.includes('Rejected: Keep it')) return { question: 'May I drop the table?' };
     if (role === 'member') return { status: 'DONE', summary: 'One leaf.', usage: { usd: 1 } };
     write('a.txt', 'a');
     return { status: 'DONE' };`,
  );
  const team = await here.team();
  const tasks = [task('a', { owner: 'core', kind: 'mission' })];
  await team.run({ ...agent.settings, budget: { usd: 1 }, tasks }, { solo: true });
  await team.spawnMember({ name: 'docs' });
  await open(page, team);
  const field = strip(page).getByRole('textbox');

  await field.fill('Half an ans');
  await press(strip(page), 'Reject');
  expect(await field.inputValue()).toBe('');
  await press(strip(page), 'Back');
  await follow(page, 'Members');
  await follow(page, 'core');
  await page.getByLabel('Write to core').fill('Not yet');
  await follow(page, 'docs');
  expect(await page.getByLabel('Write to docs').inputValue()).toBe('');
  await follow(page, 'core');
  await page.reload();
  expect([await field.inputValue(), await page.getByLabel('Write to core').inputValue()]).toEqual([
    'Half an ans',
    'Not yet',
  ]);

  await press(strip(page), 'Reject');
  await field.fill('Keep it');
  await page.keyboard.press('Enter');
  const budget = strip(page).getByLabel('The new budget');
  const refusals = {
    '10': 'may mean dollars or tokens',
    '800k': 'Give dollars, such as 10usd',
    '0.5usd': 'would not raise it',
  };
  for (const [typed, refusal] of Object.entries(refusals)) {
    await budget.fill(typed);
    await press(strip(page), 'Raise budget');
    await strip(page).getByRole('alert').getByText(refusal).waitFor();
  }
  await budget.fill('10usd');
  await press(strip(page), 'Raise budget');
  await page.evaluate(() => location.assign('#/graph'));
  await runIs(page, 'accepted');
});

test('on an interrupted run, a cancellation starts nothing and an approval says what it would start', async (context) => {
  const page = await newPage(context);
  const here = world();
  const held = await gate();
  const first = await here.team();
  const slow = (id: string) => writes(id, undefined, { run: `${held.wait}; echo > ${id}.txt` });
  await first.run({ concurrency: 3, tasks: [slow('a'), slow('b'), judged('c')] }, { wait: false });
  await held.reached(2);
  await expect.poll(async () => (await states(first)).c, { timeout: 100_000 }).toBe('waiting');
  await first.close();

  const team = await here.team();
  await open(page, team);
  await page.locator('[data-task=a]').click();
  await press(page, 'Cancel task');
  await press(page, 'Cancel task');
  await page.getByRole('complementary').getByRole('button', { name: 'Retry' }).waitFor();
  await press(row(page, 'c'), 'Approve');
  await row(page, 'c').getByText('This also resumes the run').waitFor();
  await team.drained();
  expect([held.arrived, (await team.status()).status]).toEqual([2, 'interrupted']);
  await press(row(page, 'c'), 'Approve');
  await held.reached(3);
});

test('of two tabs that answer at once one is refused, and a third keeps what it was writing', async (context) => {
  const pages = [await newPage(context), await newPage(context), await newPage(context)];
  const here = world();
  const agent = commandAgent(
    here,
    `if (role === 'member' && !prompt.includes('Use tab')) return { question: 'Which?' };
     if (role === 'leaf') write('a.txt', 'a');
     return { status: 'DONE', summary: 'Done.' };`,
  );
  const team = await here.team();
  await team.run({ ...agent.settings, tasks: [task('a', { owner: 'core', kind: 'mission' })] }, { solo: true });
  const url = await served(team);
  const held: { continue(): Promise<void> }[] = [];
  for (const [n, page] of pages.entries()) {
    await open(page, team, url);
    await page.route('**/api/act*', async (route) => {
      if (held.push(route) === 2) await Promise.all(held.map((each) => each.continue()));
    });
    await page.getByLabel('Your answer').fill(`Use tab ${n}`);
  }
  for (const page of pages.slice(0, 2)) await press(page, 'Answer');
  for (const page of pages) await runIs(page, 'accepted');

  const told = new Set(agent.calls().flatMap(({ prompt }) => prompt.match(/Use tab \d/g) ?? []));
  expect(told.size).toBe(1);
  const refused = told.has('Use tab 0') ? 1 : 0;
  await notices(pages[refused]).getByText('has been decided or replaced').waitFor();
  await notices(pages[refused]).getByText(`Use tab ${refused}`).waitFor();
  await notices(pages[2]).getByText('Use tab 2').waitFor();
  expect(await notices(pages[1 - refused]).count()).toBe(0);
});
