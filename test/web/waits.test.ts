// The inbox's buttons for the rarer waits do what they say.
import { afterAll, expect, test } from 'vitest';
import { task } from '../jobs/planning/planner.js';
import { commandAgent } from '../support/command-agent.js';
import { gate } from '../support/gate.js';
import { configure, members } from '../support/members.js';
import { git } from '../support/repository.js';
import { world, writes } from '../support/world.js';
import { closeBrowser, newPage, press, served } from './browser.js';

afterAll(closeBrowser);

const card = (page, text: string) =>
  page.getByRole('region', { name: 'Inbox', exact: true }).getByRole('listitem').filter({ hasText: text }).first();

test("lends a path, answers a member's question, and narrows a red check", async (context) => {
  const page = await newPage(context);
  const here = world();
  const agent = commandAgent(
    here,
    `if (owner === 'db') return { agree: false, reply: 'It is mine.' };
     if (prompt.includes('Use euros')) return { reply: 'Euros, then.' };
     if (role === 'member') return void (await tool('ask_person', { question: 'Which <b>currency</b>?' }));
     write('api/route', 'x');
     write('db/a', 'x');
     return { status: 'DONE', needs: ['db/a'] };`,
  );
  configure(here, { ...agent.settings, members });
  const team = await here.team();
  const route = { id: 'route', description: 'Add a route', outputs: ['api/route'], retries: 0 };
  const lent = await team.run({ project: 'lent', tasks: [route] }, { solo: true });
  const red = { project: 'red', verification: [{ test_passes: 'false' }], tasks: [writes('a')] };
  const narrowed = await team.run(red, { solo: true });
  await page.goto(`${await served(team)}#/inbox`);
  const ready = (name: string) => page.getByRole('article', { name }).getByText('Ready to review').waitFor();

  await press(card(page, 'db/a'), 'Lend them');
  await ready('lent');
  expect(git(here.dir, 'show', `${lent.branch}:db/a`)).toBe('x');

  await press(card(page, 'already red'), 'Narrow it');
  await page.getByLabel('A narrower command').fill('echo narrow');
  await press(page, 'Narrow it');
  await ready('red');
  expect((await team.status(narrowed.run)).checks.head?.evidence).toContainEqual(
    expect.objectContaining({ command: 'echo narrow' }),
  );

  await team.send('api', 'Pick a currency.');
  await card(page, 'Which <b>currency</b>?').getByLabel('Your answer').fill('Use euros');
  await press(page, 'Answer');
  await card(page, 'currency').waitFor({ state: 'detached' });
  await team.drained();
  expect(agent.calls().filter(({ prompt }) => prompt.includes('Use euros'))).toHaveLength(1);
});

test("goes on past the day's budget only once that is raised", async (context) => {
  const page = await newPage(context);
  const here = world();
  const agent = commandAgent(
    here,
    `write(task + '.txt', 'x'); return { status: 'DONE', usage: { inputTokens: 1200, outputTokens: 0 } };`,
  );
  configure(here, { ...agent.settings, budget: { per_day: { tokens: 1000 } } });
  const team = await here.team();
  await team.run({ tasks: [task('a'), task('b', { depends_on: ['a'] })] }, { wait: false });
  await page.goto(`${await served(team)}#/inbox`);
  const spent = card(page, "The day's budget is spent");
  await press(spent, 'Resume');
  await page.getByRole('region', { name: 'Notices' }).getByText('1,200 of 1,000 tokens').waitFor();
  expect(agent.calls()).toHaveLength(1);
  configure(here, { ...agent.settings, budget: { per_day: '9k' } });
  await press(spent, 'Resume');
  await card(page, 'Ready to review').waitFor();
  expect(await spent.count()).toBe(0);
});

test('hands a task back to an agent with a note, and asks first if that resumes the run', async (context) => {
  const page = await newPage(context);
  const [here, held] = [world(), await gate()];
  const agent = commandAgent(
    here,
    `if (!prompt.includes('Only the <end>')) sh(${JSON.stringify(held.wait)});
     write(task + '.txt', 'x');
     return { status: 'DONE' };`,
  );
  const first = await here.team();
  await first.run({ ...agent.settings, concurrency: 2, tasks: [task('a'), task('b')] }, { wait: false });
  await held.reached(2);
  await first.close();
  const team = await here.team();
  await team.takeover('a');
  await page.goto(`${await served(team)}#/inbox`);
  const taken = card(page, 'taken over');
  await press(taken, 'Hand it back');
  await taken.getByRole('textbox').fill('Only the <end> is left');
  await press(taken, 'Hand it back');
  await taken.getByText('This also resumes the run').waitFor();
  expect([held.arrived, (await team.status()).status]).toEqual([2, 'interrupted']);
  await press(taken, 'Hand it back');
  await held.reached(3);
  await expect.poll(async () => (await team.status()).tasks[0].state, { timeout: 100_000 }).toBe('accepted');
});
