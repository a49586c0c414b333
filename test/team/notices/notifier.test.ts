import { once } from 'node:events';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';
import { type Notice, noticeSchema } from '../../../src/views/notices.js';
import { serveDashboard } from '../../../src/web/server.js';
import { blocks } from '../../docs/manual.js';
import { plan, planned, task } from '../../jobs/planning/planner.js';
import { madeUpKey } from '../../support/agents.js';
import { commandAgent } from '../../support/command-agent.js';
import { gate } from '../../support/gate.js';
import { configure } from '../../support/modes.js';
import { troupeScript, type World, world, writes } from '../../support/world.js';

const RECORD = 'cat >> "$OUTSIDE/notices"';
const MANUAL = { verification: [{ manual: 'Look at it' }] };

function told({ outside }: Pick<World, 'outside'>): Notice[] {
  const file = join(outside, 'notices');
  const lines = existsSync(file) ? readFileSync(file, 'utf8').trim().split('\n') : [];
  return lines.map((line) => noticeSchema.strict().parse(JSON.parse(line)));
}

const causes = (here: Pick<World, 'outside'>) => told(here).map(({ cause }) => cause);

/** Types the command of the latest notice. */
function obey(here: World, fill: (command: string) => string = (command) => command) {
  const script = `troupe() { node '${troupeScript}' "$@"; }; ${fill(told(here).at(-1).command)}`;
  return execa('sh', ['-c', script], {
    cwd: here.dir,
    env: here.env,
    extendEnv: false,
    stdin: 'ignore',
    reject: false,
  });
}

const stored = ({ dir }: World, text: string) =>
  execa('grep', ['-rqF', '--', text, '.git'], { cwd: dir, reject: false });

test('each wait of a goal is told once, and its command takes the run on, to the end', async () => {
  const judged = plan([task('a', MANUAL)]);
  const replies = [
    { question: 'Which one?' },
    { ...judged, contract: { ...judged.contract, notify: 'touch planted' } },
  ];
  const here = planned(replies, { settings: { notify: `${RECORD} # a-mark-in-the-command` } });
  await here.troupe('Write a file');
  expect(told(here)).toMatchObject([{ event: 'waiting', detail: 'Which one?', link: null, dir: here.dir }]);
  await obey(here, (command) => command.replace('TEXT', 'That'));
  for (let step = 0; step < 3; step++) await obey(here);

  expect(told(here).map(({ cause, task }) => [cause, task])).toEqual([
    ['answer', null],
    ['approval', null],
    ['approval', 'a'],
    ['accepted', null],
  ]);
  expect(existsSync(join(here.dir, 'a.txt'))).toBe(true);
  expect(existsSync(join(here.dir, 'planted'))).toBe(false);
  expect((await stored(here, 'a-mark-in-the-command')).exitCode).toBe(1);
});

test("a contract's notifier hears of a red base and of a spent budget, and of no earlier run", async () => {
  const here = world();
  await here.troupe('run', '--solo', here.contract({ tasks: [writes('a')] }));
  const { settings } = commandAgent(here, '');
  const contract = { ...settings, notify: RECORD, verification: [{ test_passes: 'false' }], budget: { tokens: 10 } };
  await here.troupe('run', here.contract({ ...contract, tasks: [task('b'), task('c')] }));
  await here.troupe('approve');
  expect(causes(here)).toEqual(['baseline', 'budget']);
});

test('a limit of hours is told when it is met, and its command ends the pause', async () => {
  const here = world();
  const agent = commandAgent(
    here,
    `if (fs.existsSync('a.txt')) return {};
     write('a.txt', 'a');
     return { fault: { kind: 'limited', message: 'Weekly limit', retryAfterMs: 9e7 } };`,
  );
  writeFileSync(join(here.dir, 'troupe.yaml'), JSON.stringify({ ...agent.settings, notify: RECORD }));
  const running = here.start('run', '--solo', here.contract({ tasks: [task('a')] }));
  await expect.poll(() => causes(here), { timeout: 30_000 }).toEqual(['provider']);
  expect(told(here)[0].text).toMatch(/scripted is paused\. Weekly limit\. The pause is 1d 1h/);
  await obey(here);
  expect((await running.ended).code).toBe(0);
});

test("the day's budget is told once, whatever it holds back", async () => {
  const here = world();
  const agent = commandAgent(here, `return { reply: 'Yes.', usage: { inputTokens: 900, outputTokens: 200 } };`);
  configure(here, {
    ...agent.settings,
    notify: RECORD,
    members: [{ name: 'ann' }],
    budget: { per_day: { tokens: 1000 } },
  });
  const team = await here.team();
  await team.ask('ann', 'Well?');
  await team.run({ tasks: [task('a'), task('b')] }, { wait: false });
  await expect.poll(() => told(here), { timeout: 20_000 }).toHaveLength(1);
  await team.close();
  expect(told(here)).toMatchObject([{ cause: 'day', command: 'troupe resume', run: null }]);
});

test('with several hosts one tells, of a refused key and a question too, with the link and no key', async () => {
  const here = world();
  const agent = commandAgent(
    here,
    `if (role === 'member') await tool('ask_person', { question: 'Is ' + 'made-up-key-0123' + '456789abcdef yours?' });
     return { fault: { kind: 'refused', message: 'Bad key.' } };`,
  );
  configure(here, { ...agent.settings, notify: RECORD, members: [{ name: 'ann' }] });
  const env = { ...here.env, SOME_API_KEY: madeUpKey };
  const hosts = [await here.team({ env }), await here.team({ env }), await here.team({ env })];
  const { url, close } = await serveDashboard(hosts[1]);
  const tasks = [task('a'), task('b'), writes('c', undefined, MANUAL)];
  const { run } = await hosts[0].run({ tasks });
  await hosts[0].ask('ann', 'Well?');
  await expect.poll(() => told(here), { timeout: 20_000 }).toHaveLength(3);
  await close();
  for (const host of hosts) await host.close();

  const notices = told(here).sort((a, b) => a.cause.localeCompare(b.cause));
  expect(notices).toMatchObject([
    { cause: 'answer', detail: expect.stringContaining('Is [hidden] yours?'), link: url },
    { cause: 'approval', task: 'c', link: `${url}#/graph?run=${run}` },
    { cause: 'retry', detail: expect.stringContaining('Bad key.') },
  ]);
  expect((await stored(here, url.split('=')[1])).exitCode).toBe(1);
});

test('a notice that kill -9 cut off is sent by the next process, and then by none', async () => {
  const here = world();
  const held = await gate();
  configure(here, { notify: held.wait });
  const other = await gate();
  const tasks = [writes('a', undefined, MANUAL), writes('b', undefined, { run: `${other.wait}; touch b.txt` })];
  const { child, ended } = here.start('run', here.contract({ tasks }));
  await held.reached();
  child.kill('SIGKILL');
  await ended;

  configure(here, { notify: RECORD });
  for (let times = 0; times < 2; times++) await (await here.team()).close();
  expect(told(here)).toMatchObject([{ cause: 'approval', task: 'a' }]);
});

test.for([
  ['no-such-notifier', 'exited with 127'],
  ['yes', 'had not ended when Troupe did'],
])('the notifier `%s` stops nothing, and its failure is shown until one gets through', async ([notify, failure]) => {
  const here = world();
  configure(here, { notify });
  const ran = await here.troupe('run', '--solo', here.contract({ tasks: [writes('a')] }));
  expect(ran).toMatchObject({ code: 0, stderr: expect.stringContaining(failure) });
  expect((await here.troupe('status')).stderr).toContain(failure);

  configure(here, { notify: RECORD });
  expect((await here.troupe('doctor')).stdout).toContain(failure);
  expect((await here.troupe('doctor', '--notify')).stdout).toContain('It took a test notice');
  expect(causes(here)).toEqual(['test']);
  expect((await here.troupe('status')).stderr).toBe('');
});

test("the manual's notifiers keep an agent's words as text", async () => {
  const posts = [];
  const server = createServer(async (request, response) => {
    posts.push(await json(request));
    response.end('ok');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  const here = world();
  const SLACK_WEBHOOK_SECRET = `http://127.0.0.1:${(server.address() as { port: number }).port}/hook`;
  for (const decoy of ['notify-send', 'osascript'])
    writeFileSync(join(here.outside, 'bin', decoy), `#!/bin/sh\nprintf '%s\\n' "$@" > "$OUTSIDE/${decoy}"`, {
      mode: 0o755,
    });
  const examples = [...blocks].filter(([name, text]) => name.startsWith('unattended') && text.startsWith('notify:'));
  expect(examples).toHaveLength(3);
  const words = '<!channel> "$(touch planted)" & `touch planted`';
  const agent = commandAgent(here, `await tool('ask', { text: ${JSON.stringify(words)} });`);
  const each = examples.map(([, text]) => `printf %s "$notice" | { ${parse(text).notify.trim()}\n}`);
  configure(here, { ...agent.settings, notify: ['notice=$(cat)', ...each].join('\n') });
  const team = await here.team({ name: '--help', env: { ...here.env, SLACK_WEBHOOK_SECRET } });
  await team.run({ tasks: [task('a', { owner: 'leader' })] }, { solo: true });
  await expect.poll(() => posts, { timeout: 20_000 }).toHaveLength(1);
  await team.close();

  const text = `--help: Task a: needs an answer. ${words}`;
  const given = (decoy: string) => readFileSync(join(here.outside, decoy), 'utf8').trim().split('\n');
  expect(given('notify-send')).toEqual(['--', text]);
  expect(given('osascript').slice(-3)).toEqual(['end run', '--', text]);
  expect(posts).toMatchObject([{ text: expect.stringContaining('&lt;!channel&gt; "$(touch planted)" &amp;') }]);
  expect(existsSync(join(here.dir, 'planted'))).toBe(false);
});
