// The page stays true and usable with many tabs, a lost or late response, and a restart of its server.
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { serveDashboard } from '../../src/web/server.js';
import { gate } from '../support/gate.js';
import { mailIn, thinkers } from '../support/members.js';
import { say } from '../support/model.js';
import { world, writes } from '../support/world.js';
import { closeBrowser, follow, loseNextAnswer, newPage, press, runIs, served } from './browser.js';

afterAll(closeBrowser);

const judged = writes('a', 'a.txt', { verification: [{ manual: 'Look.' }] });

/** Another tab of the same window, which shares its connections and its storage. */
async function anotherTab(page, url: string) {
  const opened = page.context().waitForEvent('page');
  await page.evaluate((url) => void window.open(url, '_blank', 'noopener'), url);
  const tab = await opened;
  tab.setDefaultTimeout(100_000);
  return tab;
}

test('the tenth tab can act, pinning the shown run blanks nothing, and an unknown run is named', async (context) => {
  const page = await newPage(context);
  const team = await world().team();
  const { run } = await team.run({ tasks: [judged] }, { solo: true });
  const url = String(await served(team));
  await page.goto(`${url}#/graph`);
  const tabs = [page];
  while (tabs.length < 10) tabs.push(await anotherTab(page, url));
  for (const tab of tabs) await runIs(tab, 'waiting');

  const heading = await page.getByRole('heading', { level: 1 }).elementHandle();
  await page.evaluate((run) => location.assign(`#/graph?run=${run}`), run);
  await press(tabs[9], 'Approve');
  for (const tab of tabs) await runIs(tab, 'accepted');
  expect(await heading.evaluate((element) => element.isConnected)).toBe(true);

  await page.evaluate(() => location.assign('#/graph?run=gone'));
  await page.getByRole('heading', { name: 'No such run' }).waitFor();
  expect(await page.getByRole('alert').count()).toBe(0);
  await follow(page, "See the team's runs");
  await page.getByRole('cell', { name: '1 of 1' }).waitFor();
});

test('a message whose response was lost is handled once, also over a restart that old tabs outlive', async (context) => {
  const page = await newPage(context);
  const { here, model } = await thinkers(() => say({ reply: 'Noted.' }));
  const team = await here.team();
  let dashboard = await serveDashboard(team);
  onTestFinished(() => dashboard.close());
  const old = new URL(dashboard.url);
  await page.goto(`${old}#/members?member=api`);
  const field = page.getByLabel('Write to api');
  const sendAndLose = async (text: string) => {
    await loseNextAnswer(page);
    await field.fill(text);
    await press(page, 'Send');
    await page.getByRole('alert').getByText('may or may not have arrived').waitFor();
  };

  await sendAndLose('First');
  await press(page, 'Send');
  await page.getByText('It had arrived the first time').waitFor();
  await press(page, 'Dismiss');

  await sendAndLose('Second');
  await dashboard.close();
  await page.getByText('Connection lost').waitFor();
  expect(await page.getByRole('button', { name: 'Send' }).isDisabled()).toBe(true);
  dashboard = await serveDashboard(team);
  expect(new URL(dashboard.url)).toMatchObject({ port: old.port, search: expect.not.stringContaining(old.search) });
  await page.getByText("This page's address is out of date").waitFor();
  const fresh = await anotherTab(page, `${dashboard.url}#/members?member=api`);
  expect(await fresh.getByLabel('Write to api').inputValue()).toBe('Second');
  await fresh.getByLabel('Write to api').fill('Something else');
  await press(page, 'Send');
  await expect.poll(() => field.inputValue(), { timeout: 100_000 }).not.toBe('Second');
  await page.reload();
  await field.waitFor();

  await team.drained();
  expect(model.prompts.map((prompt) => mailIn(prompt).trim())).toEqual(['First', 'Second']);
});

test('a request that hangs says so, and with no connection the clocks stand still', async (context) => {
  const page = await newPage(context);
  const team = await world().team();
  const held = await gate();
  await team.run({ tasks: [judged, writes('b', 'b.txt', { run: held.wait })] }, { wait: false });
  const dashboard = await serveDashboard(team);
  await page.clock.install();
  await page.route(/api\/(act|runs)\?/, () => {});
  await page.goto(`${dashboard.url}#/runs`);
  await press(page, 'Approve');
  await page.locator('[aria-busy=true]').waitFor();
  await page.clock.fastForward(9000);
  await page.getByRole('alert').getByText('No answer yet').waitFor();
  await page.getByText('The server has not answered yet').waitFor();

  await page.evaluate(() => location.assign('#/tasks'));
  await runIs(page, 'running');
  await dashboard.close();
  await page.getByText('Connection lost').waitFor();
  await page.clock.runFor(200);
  const shown = await page.getByRole('main').innerText();
  await page.clock.runFor(5000);
  expect(await page.getByRole('main').innerText()).toBe(shown);
});

test('troupe ui serves a repository that has no team yet, and keeps its port', async (context) => {
  const page = await newPage(context);
  const { start } = world();
  const serve = async () => {
    const ui = start('ui', '--json');
    await ui.printed('}');
    const url = new URL(JSON.parse(ui.output.stdout).url);
    await page.goto(String(url));
    await page.getByText('live', { exact: true }).waitFor();
    ui.child.kill('SIGINT');
    await ui.ended;
    return url.port;
  };
  expect(await serve()).toBe(await serve());
});
