import { afterAll, expect, test } from 'vitest';
import { commandAgent } from '../support/command-agent.js';
import { gate } from '../support/gate.js';
import { git } from '../support/repository.js';
import { writeFiles } from '../support/scratch.js';
import { world, writes } from '../support/world.js';
import { closeBrowser, follow, newPage, press, served } from './browser.js';

afterAll(closeBrowser);

test('says what a run is at while no task is, and what Ctrl-C has interrupted', async (context) => {
  const page = await newPage(context);
  const [here, held] = [world(), await gate()];
  const ui = here.start('ui');
  await ui.printed('token=');
  await page.goto(`${/http\S+/.exec(ui.output.stdout)}#/new?tab=contract`);
  const contract = { verification: [{ test_passes: held.wait }], tasks: [writes('a'), writes('b')] };
  await page.getByLabel('The contract').fill(JSON.stringify(contract));
  await press(page, 'Show the plan');
  await press(page, 'Run it');
  await page
    .getByRole('region', { name: 'Run', exact: true })
    .getByRole('link', { name: /Running.*on the base/ })
    .click();
  await page.getByRole('heading', { name: 'Under way' }).waitFor();

  ui.child.kill('SIGINT');
  await ui.ended;
  expect(ui.output.stderr).toMatch(/The run \S+ is interrupted.*Resume/);
});

test('says that an Apply goes on, and why, while a conflict is mended', async (context) => {
  const page = await newPage(context);
  const [here, held] = [world(), await gate()];
  const agent = commandAgent(
    here,
    `if (prompt.includes('## Conflicts')) sh(${JSON.stringify(held.wait)});
    write('a.txt', prompt.includes('## Conflicts') ? 'both' : 'theirs');
    return { status: 'DONE' };`,
  );
  const team = await here.team();
  const a = { id: 'a', description: 'Write', outputs: ['a.txt'] };
  await team.run({ ...agent.settings, tasks: [a] }, { solo: true });
  await team.amend({ ...agent.settings, tasks: [a, writes('b')] }, { yes: true });
  writeFiles(here.dir, { 'a.txt': 'mine' });
  git(here.dir, 'add', 'a.txt');
  git(here.dir, 'commit', '-qm', 'Mine');
  await page.goto(`${await served(team)}#/deliver`);
  // The request ends before the act does, as it would after 90 seconds.
  let sent = 0;
  await page.route('**/api/act*', async (route) => {
    if (++sent > 1) return route.continue();
    route.fetch().catch(() => {});
    await held.reached();
    await route.abort();
  });
  await press(page, 'Apply');
  await press(page, 'Apply');
  await held.reached();
  await expect.poll(() => sent, { timeout: 30_000 }).toBe(2);
  await page.getByText('as soon as the run has passed').waitFor();
  await page.getByRole('listitem').getByText('It conflicts with commits made meanwhile').waitFor();
  held.open();
  await page.getByRole('region', { name: 'Your branch' }).getByRole('listitem').first().waitFor();
  expect(git(here.dir, 'show', 'HEAD:a.txt')).toBe('both');
  expect(await page.locator('body').innerText()).not.toMatch(/No answer|the first time/);

  await page.goto(`${page.url().split('#')[0]}#/graph?task=a`);
  await follow(page, 'Attempts');
  await page.getByRole('heading', { name: 'Sent back' }).waitFor();
});

test('does not say that a troupe.yaml lists no checks when it cannot be read', async (context) => {
  const page = await newPage(context);
  const here = world();
  await page.goto(String(await served(await here.team())));
  writeFiles(here.dir, { 'troupe.yaml': 'verification: [{ test_passes: make }]\nreview: true\nreview: false\n' });
  await page.reload();
  await page.getByText('stands twice').waitFor();
  expect(await page.getByRole('main').innerText()).not.toContain('lists none');
});
