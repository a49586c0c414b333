import { afterAll, expect, test } from 'vitest';
import { giveFeedback } from '../../src/team/runs/feedback.js';
import { checks } from '../scenarios/support.js';
import { commandAgent } from '../support/command-agent.js';
import { gate } from '../support/gate.js';
import { world, writes } from '../support/world.js';
import { finished } from '../team/runs/published.js';
import { closeBrowser, loseNextAnswer, newPage, press, runIs, served } from './browser.js';

afterAll(closeBrowser);

const region = (page, name: string) => page.getByRole('region', { name, exact: true });
const members = [
  { name: 'api', paths: ['api/**'] },
  { name: 'web', paths: ['web/**'] },
];
const tasks = [
  writes('server', 'api/server.js', {
    owner: 'api',
    run: "printf 'one\\nfloat\\nthree\\n' > api/server.js",
    ...checks('! grep -q broken api/server.js'),
  }),
  writes('page', 'web/page.js', { owner: 'web' }),
];
const ANSWER = `return { status: 'DONE', summary: 'Done.', replies: pack.remarks.map(({ remark, text }) => ({ remark, text: 'To <i>' + text })) };`;

test('comments are gathered, go to their owners as one round, and show what changed in answer', async (context) => {
  const page = await newPage(context);
  const here = world({ 'api/server.js': 'one\nold\nthree\n' });
  const held = await gate();
  const agent = commandAgent(
    here,
    `sh(${JSON.stringify(held.wait)}); if (owner === 'api') write('api/server.js', 'zero\\none\\ncents\\nthree\\n'); ${ANSWER}`,
  );
  const { team, hosting, run, head, rest } = await finished(here, { ...agent.settings, members, tasks });
  const url = await served(team);
  await page.goto(`${url}#/review`);
  const server = region(page, 'api/server.js');
  await server.getByText('by api').waitFor();
  await press(server, 'Show evidence');
  await server.getByText('exited with 0').first().waitFor();
  const write = async (place, button: string, text: string) => {
    await press(place, button);
    await page.keyboard.type(text);
    await page.keyboard.press('Enter');
  };
  await write(server, 'Comment on line 2', 'Use cents.');
  // The focus is back on the line, and the arrows go on from there.
  await page.keyboard.press('ArrowDown');
  await page.keyboard.press('Enter');
  await page.keyboard.type('Why three?');
  await write(server, 'Comment on old line 2', 'Why drop this?');
  await write(region(page, 'web/page.js'), 'Comment on this file', 'Is it static?');
  await write(region(page, 'web/page.js'), 'Comment on line 1', 'Never mind.');
  const unmeant = page.getByRole('article').filter({ hasText: 'Never mind.' });
  await press(unmeant, 'Delete');
  await press(unmeant, 'Delete it for good');
  await unmeant.waitFor({ state: 'detached' });
  await server.getByLabel('Viewed').check();
  await page.reload();
  await page.getByText('1 viewed').waitFor();
  await press(server, 'api/server.js');
  await server.getByLabel('Your comment on api/server.js:3').waitFor();
  await server.getByLabel('Your comment on api/server.js:3').press('Control+Enter');
  await region(page, 'Thread on api/server.js:2').getByText('api is at work').waitFor();
  held.open();
  await rest();

  const prompts = Object.fromEntries(agent.calls().map(({ owner, prompt }) => [owner, prompt]));
  expect(agent.calls()).toHaveLength(2);
  expect(prompts.api).toMatch(/`api\/server.js:2`.*\+float\n```.*Use cents.*Why three.*-old\n```.*Why drop this/s);
  expect(prompts.web).toContain('Is it static?');
  await server.getByText('changed since you viewed it').waitFor();
  const gone = region(page, 'Thread on api/server.js:2');
  await gone.getByText('outdated').waitFor();
  await gone.getByText('To <i>Use cents.').waitFor();
  await gone.getByRole('cell', { name: '+cents' }).waitFor();
  await server.locator('tr[data-line="4"] + tr').getByText('To <i>Why three?').waitFor();

  // A tab that has not seen the new file cannot comment on it.
  const stale = { act: 'comment', run, head, comments: [{ id: 'x', text: 'Late.', path: 'api/server.js', line: 1 }] };
  const refused = await fetch(new URL(`/api/act${url.search}`, url), { method: 'POST', body: JSON.stringify(stale) });
  expect((await refused.json()).code).toBe('outdated');

  const thread = region(page, 'Thread on web/page.js');
  await write(thread, 'Reply', 'Are you sure?');
  await loseNextAnswer(page);
  await press(page, 'Send 1 comment');
  // No answer came, but the page sees that it has arrived.
  await page.getByRole('link', { name: 'On to delivery' }).waitFor();
  await thread.getByText('To <i>Are you sure?').waitFor();
  expect(agent.calls().at(-1).prompt).toMatch(/Is it static.*To <i>Is it static.*Are you sure/s);
  await rest();

  const fromPull = {
    id: 'line-1',
    kind: 'comment' as const,
    from: 'ana',
    text: 'From the forge.',
    path: 'web/page.js',
  };
  await giveFeedback(hosting, run, 'pull', [{ ...fromPull, line: 1, hunk: '@@ -0,0 +1 @@\n+page' }]);
  await page.goto(`${await served(team)}#/review`);
  await region(page, 'web/page.js').getByRole('table').getByText('To <i>From the forge.').waitFor();
  await page.getByText('on the pull request', { exact: true }).waitFor();
  await runIs(page, 'accepted');
  await page.getByRole('link', { name: 'On to delivery' }).click();
  expect(page.url()).toContain('#/deliver');
});

test('a comment on an unfinished run is kept for it, and one that fails can be retried or dropped', async (context) => {
  const page = await newPage(context);
  const here = world({ 'api/server.js': '' });
  const agent = commandAgent(here, `write('api/server.js', 'broken'); ${ANSWER}`);
  const waits = { ...tasks[1], depends_on: ['server'], verification: [{ manual: 'Read it.' }] };
  const team = await here.team();
  const contract = { ...agent.settings, members, tasks: [tasks[0], waits] };
  await team.run(contract, { solo: true });
  await page.goto(`${await served(team)}#/review`);
  await press(page, 'Comment on the whole');
  await page.keyboard.type('Never mind.');
  await page.getByText('Comments are kept until the run is accepted').waitFor();
  await page.keyboard.press('Control+Enter');
  const whole = region(page, 'Thread on the whole change');
  await press(whole, 'Withdraw');
  await press(whole, 'Withdraw');
  await whole.getByText('dropped').waitFor();

  const said = await here.troupe('comment', '--on', 'api/server.js:2', 'Break it.');
  expect(said.stdout).toContain('kept until the run is accepted');
  const thread = region(page, 'Thread on api/server.js:2');
  await thread.getByText('kept until the run is accepted').waitFor();
  expect(agent.calls()).toEqual([]);
  expect((await team.approve('page')).status).toBe('failed');
  await thread.getByText('not taken up by api').waitFor();
  const calls = agent.calls().length;
  await press(thread, 'Retry');
  await thread.getByText('api is at work').waitFor();
  await press(thread, 'Drop');
  await press(thread, 'Drop');
  await runIs(page, 'accepted');
  await thread.getByText('dropped').waitFor();
  expect(agent.calls().length).toBeGreaterThan(calls);
  expect((await here.troupe('comment')).stdout).toMatch(
    /the whole change\n.*Never mind.*api\/server.js:2\n {2}you \(dropped\):\n {4}Break it/s,
  );
});
