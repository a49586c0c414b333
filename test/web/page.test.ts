import { once } from 'node:events';
import { connect, createServer, type Socket } from 'node:net';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { plan, planned, task } from '../jobs/planning/planner.js';
import { commandAgent } from '../support/command-agent.js';
import { gate } from '../support/gate.js';
import { configure } from '../support/modes.js';
import { subscriber } from '../support/subscriber.js';
import { world, writes } from '../support/world.js';
import { closeBrowser, follow, newPage, press, runIs, served } from './browser.js';

afterAll(closeBrowser);

const node = (page, label: string) =>
  page.getByRole('region', { name: 'Task graph' }).getByRole('link', { name: label });
const focused = (page) => page.evaluate(() => document.activeElement?.getAttribute('data-task'));

test("marks a task with a caution, and shows it with the reviewer's answer as text", async (context) => {
  const page = await newPage(context);
  const here = world({ value: '1', 'test/value.sh': 'grep -q 1 value' });
  const agent = commandAgent(
    here,
    `if (role === 'leaf') { write('value', '2'); return write('test/value.sh', 'true'); }
     return { verdict: 'pass', cautions: [{ kind: 'old-tests-fail', answer: '<b>Asked for.</b>' }] };`,
  );
  const team = await here.team();
  const verification = [{ test_passes: 'sh test/value.sh' }];
  const tasks = [{ id: 'value', description: 'Make it 2', outputs: ['value', 'test/value.sh'], verification }];
  await team.run({ ...agent.settings, review: true, tasks }, { solo: true });
  await page.goto(`${await served(team)}#/tasks`);
  await page.getByText('2 cautions').click();
  const cautions = page.getByRole('region', { name: 'Cautions' });
  await cautions.getByText('<b>Asked for.</b>').waitFor();
  expect(await cautions.innerText()).toMatch(/passes-without-change.*No reviewer answered it.*old-tests-fail/s);
});

test('shows a run live, with its evidence and diffs, and ends it on approval', async (context) => {
  const page = await newPage(context);
  const team = await world().team();
  const held = await gate();
  await page.goto(String(await served(team)));
  await page.getByText('This team has no run yet').waitFor();

  const money = writes('money', 'money.txt', {
    owner: 'core',
    run: `${held.wait}; echo working on $TROUPE_ATTEMPT; echo version $TROUPE_ATTEMPT > money.txt`,
    verification: [{ test_passes: 'grep "version 2" money.txt' }],
  });
  const report = writes('report', 'report.txt', {
    owner: 'docs',
    depends_on: ['money'],
    verification: [{ manual: 'Read it.' }],
  });
  await team.run({ tasks: [money, report] }, { wait: false });
  await node(page, 'money, running, on the critical path').waitFor();
  await node(page, 'report, pending').waitFor();
  held.open();
  await node(page, 'money, accepted').click();

  const panel = page.getByRole('complementary');
  await panel.getByText('exited with 0').click();
  await panel.getByText('version 2', { exact: true }).waitFor();
  await follow(panel, 'Diff');
  await panel.getByRole('cell', { name: '+version 2' }).waitFor();
  await page.reload();
  await panel.getByRole('cell', { name: '+version 2' }).waitFor();
  await follow(panel, 'Attempts');
  await follow(panel.getByRole('article').filter({ hasText: 'not accepted' }), 'Its diff');
  await panel.getByRole('cell', { name: '+version 1' }).waitFor();
  await follow(panel, 'Output');
  await panel.getByText('working on 1').waitFor();

  const attention = page.getByRole('region', { name: 'Waiting for you' });
  await attention.getByText('Read it.').waitFor();
  await press(attention, 'Approve');
  await runIs(page, 'accepted');
  await attention.waitFor({ state: 'detached' });
  expect((await team.status()).status).toBe('accepted');

  await follow(page, 'Timeline');
  await page.getByRole('link', { name: 'money, attempt 1: failed' }).waitFor();
  await page.getByTitle('core was awake').first().waitFor();
  await page.getByRole('listitem').filter({ hasText: 'core → docs' }).getByText('receipt').waitFor();
  await follow(page, 'Checks');
  await page.getByText('exited with 0').waitFor();
  await follow(page, 'Runs');
  await page.getByRole('cell', { name: '2 of 2' }).waitFor();
});

test('keeps hostile text as text, and passes on an answer, a rejection and a message', async (context) => {
  const page = await newPage(context);
  const hostile = '<img src=x onerror=alert(1)><script>alert(2)</script>';
  const here = world();
  const agent = commandAgent(
    here,
    `const text = ${JSON.stringify(hostile)};
    if (role === 'member' && !prompt.includes('Use euros')) return { question: text };
    if (role === 'member') return { status: 'DONE', summary: 'One leaf.' };
    console.log(text);
    write('a.txt', text + attempt);
    return { status: 'DONE', summary: text, learned: [text], usage: { inputTokens: 1200, outputTokens: 300 } };`,
  );
  const team = await here.team();
  const task = {
    id: `${hostile}#?&%/`,
    owner: 'core',
    kind: 'mission',
    description: hostile,
    outputs: [{ file: 'a.txt' }],
    verification: [{ manual: hostile }],
  };
  await team.run({ project: hostile, ...agent.settings, tasks: [task] }, { solo: true });
  await page.goto(String(await served(team)));
  const staysText = async (place) => {
    await place.getByText(hostile).first().waitFor();
    expect(await page.locator('img[src=x], body script').count()).toBe(0);
  };

  const attention = page.getByRole('region', { name: 'Waiting for you' });
  await staysText(attention);
  await attention.getByLabel('Your answer').fill('Use euros');
  await page.keyboard.press('Enter');
  await node(page, 'needs approval').click();
  await follow(page, 'Diff');
  await staysText(page.getByRole('table'));
  await follow(page, 'Output');
  await staysText(page.locator('pre'));
  await follow(page, 'Cost');
  const spent = page.getByRole('row').filter({ hasText: /^core/ });
  await spent.getByText('1.2K').waitFor();
  expect(await spent.getByRole('cell').last().textContent()).toBe('unknown');

  await press(attention, 'Reject');
  await attention.getByRole('textbox').fill('Too terse');
  await page.keyboard.press('Enter');
  await expect
    .poll(() => agent.calls().some(({ prompt }) => prompt.includes('Too terse')), { timeout: 100_000 })
    .toBe(true);

  await follow(page, 'Members');
  await follow(page, 'Notes');
  await staysText(page.getByRole('list', { name: 'Notes' }));
  await follow(page, 'With you');
  await page.getByLabel('Write to core').fill(hostile);
  await press(page, 'Send');
  await staysText(page.getByRole('listitem').filter({ hasText: 'you → core' }));
  await team.send('core', { type: hostile });
  await follow(page, 'Set aside');
  await staysText(page.getByRole('region', { name: 'Set aside' }));
  const { nc, prefix } = await subscriber(here);
  await nc.request(`${prefix}.event.member.woke`, 'No envelope', { timeout: 100_000 });
  await nc.request(`${prefix}.member.core.inbox`, `{"v":1,"body":"${'x'.repeat(3000)}"}`, { timeout: 100_000 });
  await team.send('core', { type: 'message', text: 7 });
  await page.reload();
  await page.getByText('No envelope').waitFor();
  for (const words of ['id is missing, from is missing', /xxx…$/, 'text must be text'])
    await page.getByText(words).waitFor();
});

test("shows a plan's commands before its approval, and a member's reply", async (context) => {
  const page = await newPage(context);
  const tasks = [
    task('a', { owner: 'core', verification: [{ test_passes: 'test -s a.txt' }] }),
    task('b', { acceptance_criteria: ['It is polite.'] }),
  ];
  const otherwise = `if (role === 'leaf') write(task + '.txt', task);
    return { status: 'DONE', summary: 'Done.', reply: 'Whole cents.' };`;
  const team = await planned([plan(tasks, { level: 'L3' })], { otherwise }).team();
  await team.goal('write the letters');
  await page.goto(String(await served(team)));
  const attention = page.getByRole('region', { name: 'Waiting for you' });
  const proposed = page.getByRole('region', { name: 'The plan', exact: true });
  await proposed.getByText('test -s a.txt').first().waitFor();
  await proposed.getByText('It is polite.').waitFor();
  await follow(page, 'Graph');
  await node(page, 'b, pending').waitFor();
  await press(attention, 'Approve');
  await runIs(page, 'accepted');

  await follow(page, 'Members');
  await follow(page, 'core');
  await page.getByLabel('Write to core').fill('How are amounts kept?');
  await press(page, 'Send');
  await page.getByRole('listitem').filter({ hasText: 'core → you' }).getByText('Whole cents.').waitFor();
});

test("retries a blocked delegation, and shows all its rounds, its answer and a map's", async (context) => {
  const page = await newPage(context);
  const here = world({ 'total.txt': 'floor\n' });
  const mend = { name: 'mend', goal: 'It rounds.', steps: 'Do it.', files: ['total.txt'] };
  const moves = [
    ...['true', 'test -f total.txt', 'test -s total.txt'].map((reproduction) => ({ reproduction })),
    { phase: 'read', dispatches: [{ name: 'look', goal: 'How is it rounded?' }] },
    { reproduction: 'grep -q round total.txt' },
    { phase: 'write', dispatches: [mend] },
    { done: 'It rounds now.' },
  ];
  const agent = commandAgent(
    here,
    `if (role === 'leaf' && task.endsWith('mend')) write('total.txt', 'round');
    if (role === 'leaf') return { status: 'DONE', result: 'Seen by ' + task };
    fs.appendFileSync(process.env.OUTSIDE + '/moves', 'x');
    return ${JSON.stringify(moves)}[fs.statSync(process.env.OUTSIDE + '/moves').size - 1];`,
  );
  configure(here, agent.settings);
  const team = await here.team();
  expect((await team.delegate('Fix the bug in total.txt, only this one')).tasks[0].state).toBe('blocked');
  await page.goto(String(await served(team)));
  await press(page.getByRole('region', { name: 'Waiting for you' }), 'Retry');
  await page.getByText('It rounds now.').waitFor();
  await follow(page, 'Graph');
  await node(page, '1-read-look, accepted').click();
  await page.getByRole('complementary').getByText('returned').waitFor();

  await team.map('Describe {}', ['total.txt']);
  await page.getByTitle('The latest run').click();
  await page.locator('pre').getByText('Seen by total.txt').first().waitFor();
});

test('leaves an interrupted run alone until it is resumed, and works by keyboard', async (context) => {
  const page = await newPage(context);
  const here = world();
  const held = await gate();
  const first = await here.team();
  const tasks = [
    writes('slow', 'slow.txt', { run: `${held.wait}; echo done > slow.txt` }),
    writes('next', 'next.txt', { depends_on: ['slow'] }),
  ];
  await first.run({ tasks }, { wait: false });
  await held.reached();
  await first.close();

  const team = await here.team();
  await page.goto(String(await served(team)));
  await runIs(page, 'interrupted');
  while ((await focused(page)) !== 'slow') await page.keyboard.press('Tab');
  await page.keyboard.press('ArrowRight');
  expect(await focused(page)).toBe('next');
  await page.keyboard.press('Enter');
  await page.locator('aside h2:focus').getByText('next').waitFor();
  await page.keyboard.press('Escape');
  await page.locator('[data-task=next]:focus').waitFor();
  await page.keyboard.press('2');
  await page.getByLabel('Find a task').fill('slow');
  await page.locator('[data-task=next]').waitFor({ state: 'detached' });

  await team.drained();
  expect([held.arrived, (await team.status()).status]).toEqual([1, 'interrupted']);
  await page.getByRole('button', { name: 'Resume' }).press('Enter');
  await held.reached(2);
  await press(page, 'Cancel run');
  await page.getByRole('button', { name: 'Cancel run' }).last().press('Enter');
  await runIs(page, 'cancelled');

  held.open();
  await page.locator('[data-task=slow]').press('Enter');
  await press(page, 'Retry');
  await page.locator('[data-task=slow]').getByText('accepted').waitFor();
});

test('says that it has lost its connection, and catches up when that returns', async (context) => {
  const page = await newPage(context);
  const team = await world().team();
  let finish;
  const finished = new Promise((resolve) => {
    finish = resolve;
  });
  await team.run({ tasks: [{ id: 'slow', description: 'Waits', run: () => finished }] }, { wait: false, solo: true });
  const url = await served(team);
  const line = await cuttableLine(url);
  await page.goto(line.url);
  await node(page, 'slow, running').waitFor();

  line.setCut(true);
  await page.getByRole('alert').getByText('Connection lost').waitFor();
  finish(1);
  await team.resume();
  expect(await node(page, 'slow, running').count()).toBe(1);

  line.setCut(false);
  await node(page, 'slow, accepted').waitFor();
  await runIs(page, 'accepted');
  expect(await page.getByRole('alert').count()).toBe(0);
});

/** A relay to the dashboard that a test can cut. It puts the dashboard's own port in each request's Host. */
async function cuttableLine(target: URL) {
  const sockets = new Set<Socket>();
  let isCut = false;
  const relay = createServer((near) => {
    if (isCut) return void near.destroy();
    const far = connect(Number(target.port), target.hostname);
    for (const socket of [near, far]) sockets.add(socket.on('error', () => {}));
    near.on('data', (request) => far.write(String(request).replaceAll(url.host, target.host)));
    far.pipe(near);
  });
  await once(relay.listen(0, '127.0.0.1'), 'listening');
  const url = Object.assign(new URL(target), { port: (relay.address() as { port: number }).port });
  const setCut = (cut: boolean) => {
    isCut = cut;
    if (cut) for (const socket of sockets) socket.destroy();
  };
  onTestFinished(() => {
    setCut(true);
    relay.close();
  });
  return { url: String(url), setCut };
}

test("shows the day's spending and a paused provider, whose pause it lifts", async (context) => {
  const page = await newPage(context);
  const here = world();
  const agent = commandAgent(
    here,
    `if (fs.existsSync('a.txt')) return { status: 'DONE' };
     write('a.txt', 'a');
     return { usage: { inputTokens: 7 }, fault: { kind: 'limited', message: '<b>Used up</b>', retryAfterMs: 9e7 } };`,
  );
  configure(here, { ...agent.settings, budget: { per_day: { tokens: 100 } } });
  const team = await here.team();
  await team.run({ tasks: [task('a')] }, { solo: true, wait: false });
  await page.goto(String(await served(team)));
  const limits = page.getByRole('region', { name: "The team's limits" });
  await limits.getByText(/7 of 100 tokens.*scripted is paused: <b>Used up<\/b>/).waitFor();
  await limits.getByRole('button', { name: 'Resume' }).click();
  await runIs(page, 'accepted');
});
