// An act is for the run as it was seen, and happens once though the run moves on while its answer is lost.
import { afterAll, expect, test } from 'vitest';
import { placeOf } from '../../src/store/put-away.js';
import { readInbox } from '../../src/team/inbox/reader.js';
import { plan, planned, task } from '../jobs/planning/planner.js';
import { commandAgent } from '../support/command-agent.js';
import { gate } from '../support/gate.js';
import { world, writes } from '../support/world.js';
import { closeBrowser, loseNextAnswer, newPage, press, sentBy, served } from './browser.js';

afterAll(closeBrowser);

const post = async (url: URL, act: object) =>
  (await fetch(new URL(`/api/act${url.search}`, url), { method: 'POST', body: JSON.stringify(act) })).json();

test('a steer whose answer was lost is not given again to the next attempt', async (context) => {
  const page = await newPage(context);
  const [here, first, second] = [world(), await gate(), await gate()];
  const agent = commandAgent(
    here,
    `sh(attempt === 1 ? ${JSON.stringify(first.wait)} : ${JSON.stringify(second.wait)}); process.exit(1);`,
  );
  const team = await here.team();
  await team.run({ ...agent.settings, tasks: [task('a')] }, { solo: true, wait: false });
  await first.reached();
  await page.goto(`${await served(team)}#/graph?task=a`);
  await page.getByLabel('Tell its worker something').fill('Use euros.');
  await loseNextAnswer(page);
  await press(page, 'Steer');
  await page.getByText('No answer came').waitFor();
  first.open();
  await second.reached();
  await page.getByRole('link', { name: /Attempts.*2/ }).waitFor();
  await press(page, 'Steer');
  await page.getByText('It had arrived the first time').waitFor();
  expect((await team.view()).tasks[0].steers).toHaveLength(1);
});

test('an amendment is words, is for the plan that was seen, and is made once over a restart', async (context) => {
  const page = await newPage(context);
  const here = planned([plan([task('a')]), plan([task('a'), task('b')])]);
  const team = await here.team();
  await team.goal('write the letter', { yes: true });
  await page.goto(`${await served(team)}#/graph`);
  await press(page, 'Amend');
  await page.getByLabel('What to do differently').fill('Longer');
  const sent = await sentBy(page, 'Amend');
  await page.getByText('The plan needs approval').waitFor();
  const { waitId } = (await team.view()).goal;

  // A new server has forgotten the act, and a stale tab's is no different.
  expect(await post(await served(team), sent)).toMatchObject({ code: 'outdated' });
  expect((await team.view()).goal).toMatchObject({ state: 'waiting', text: 'Longer', waitId });
});

test('a run that has moved on does not keep the others from being dismissed', async () => {
  const team = await world().team();
  const runs = [];
  for (const id of ['a', 'b']) {
    const { run } = await team.run({ tasks: [writes(id)] }, { solo: true });
    runs.push({ run, mark: id === 'a' ? 0 : await placeOf(team.hosting.session.bus, run) });
  }
  const refusal = await post(await served(team), { act: 'dismiss', runs });
  expect(refusal).toMatchObject({ code: 'outdated', message: expect.stringContaining(`${runs[0].run} changed`) });
  expect((await readInbox(team.hosting.session)).dismissed).toEqual([runs[1].run]);
});
