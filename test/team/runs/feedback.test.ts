import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { failingPart } from '../../../src/common/failing-part.js';
import { drive } from '../../../src/team/runs/drive.js';
import { dropFeedback, giveFeedback, type Remark, repliesTo } from '../../../src/team/runs/feedback.js';
import { amend, pursueGoal } from '../../../src/team/runs/goal.js';
import { mergeIn } from '../../../src/team/runs/merge-in.js';
import { newRunId } from '../../../src/team/runs/start.js';
import { needsSandbox } from '../../sandbox/support.js';
import { checks, fileAt, task } from '../../scenarios/support.js';
import { commandAgent, shellAgent } from '../../support/command-agent.js';
import { configure } from '../../support/modes.js';
import { commitAll, git } from '../../support/repository.js';
import { writeFiles } from '../../support/scratch.js';
import { states, world, writes } from '../../support/world.js';
import { finished, hosted } from './published.js';

const members = [
  { name: 'api', paths: ['api/**'] },
  { name: 'web', paths: ['web/**'] },
];
const two = [writes('server', 'api/server.js', { owner: 'api' }), writes('page', 'web/page.js', { owner: 'web' })];
const comment = (id: string, text: string, path?: string): Remark => ({ id, kind: 'comment', from: 'ana', text, path });
const ci = (text: string): Remark => ({ id: 'ci', kind: 'ci', from: 'unit', text });
const ANSWER = `return { status: 'DONE', summary: 'Done.', replies: pack.remarks.map(({ remark, id }) => ({ remark, text: 'To ' + id })) };`;
const noise = (count: number) => Array.from({ length: count }, (_, at) => `✓ web/page.js case ${at} passes`).join('\n');

test('each owner changes or answers, a change is reviewed, and only a rule is kept', async () => {
  const here = world();
  const agent = commandAgent(
    here,
    `if (role === 'reviewer') return { verdict: 'pass' };
    if (owner === 'web') return { status: 'DONE', summary: 'It is static.' };
    write('api/server.js', 'cents');
    return { status: 'DONE', summary: 'Done.', replies: [
      { remark: 1, text: 'It uses cents.', changed: true, lesson: 'Keep money in whole cents.' },
      { remark: 2, text: 'Port 80.', changed: false, lesson: '' } ] };`,
  );
  const file = here.contract({ ...agent.settings, review: true, members, tasks: two });
  const written = readFileSync(file, 'utf8');
  const { hosting, notesOf, run, head, view, rest } = await finished(here, file);
  here.guardCheckout();
  const before = agent.calls().length;
  const remarks = [
    { ...comment('1', 'Never use floats for money.', 'api/server.js'), line: 1, hunk: '@@ -0,0 +1 @@\n+server' },
    comment('2', 'Is this page dynamic?', 'web/page.js'),
    { ...comment('3', 'And the port?', 'api/server.js'), earlier: [{ from: 'bo', text: 'Which host?' }] },
  ];
  await giveFeedback(hosting, run, 'r1', remarks);
  expect((await view()).tasks).toHaveLength(4);
  await giveFeedback(hosting, run, 'r1', remarks);
  const report = await rest();
  await giveFeedback(hosting, run, 'r1', remarks);

  expect([report.status, (await view()).state]).toEqual(['accepted', 'accepted']);
  expect(git(here.dir, 'log', '--format=%s', `${head}..${report.branch}`)).toBe('Address the review of api/server.js');
  expect(await repliesTo(hosting, run, 'r1')).toEqual([
    { id: '1', owner: 'api', text: 'It uses cents.', commit: report.head },
    { id: '3', owner: 'api', text: 'Port 80.' },
    { id: '2', owner: 'web', text: 'It is static.' },
  ]);
  const calls = agent.calls().slice(before);
  expect(calls.map(({ owner, role }) => `${owner} ${role}`).sort()).toEqual(['api leaf', 'api reviewer', 'web leaf']);
  const [work, review] = calls.filter(({ owner }) => owner === 'api').map(({ prompt }) => prompt);
  for (const part of ['`api/server.js:1`', '> Never use floats', '> Which host?', '+page'])
    expect(work).toContain(part);
  expect(review).toMatch(/> Never use floats.*> It uses cents/s);
  expect((await notesOf('api')).map(({ text }) => text)).toEqual(['Keep money in whole cents.']);
  expect(await notesOf('web')).toEqual([]);
  expect(readFileSync(file, 'utf8')).toBe(written);
  expect(existsSync(join(here.dir, '.task-manifest/task-contract.yaml'))).toBe(false);

  await giveFeedback(hosting, run, 'r2', [comment('4', 'Why is web/page.js so short?')]);
  expect(await rest()).toMatchObject({ status: 'accepted', head: report.head });
  expect(agent.calls()).toHaveLength(before + 4);
  expect(await repliesTo(hosting, run, 'r2')).toEqual([{ id: '4', owner: 'web', text: 'It is static.' }]);
});

test('a log goes to the owner whose file fails, cut and with no secret, and that owner borrows the cause', async () => {
  const here = world({ 'web/config.js': 'old' });
  here.env.DEPLOY_TOKEN = 'made-up-deploy-token';
  const agent = commandAgent(
    here,
    `if (role === 'member') return { agree: true, reply: 'Yes.' };
    fs.copyFileSync(/the log is in .(\\S+).\\./.exec(prompt)[1], process.env.OUTSIDE + '/log');
    write('web/config.js', 'new');
    return { status: 'DONE', summary: 'The setting was stale.', needs: ['web/config.js'] };`,
  );
  const { hosting, notesOf, run, rest } = await finished(here, { ...agent.settings, members, tasks: two });
  const key = `ghp_${'aB3'.repeat(12)}`;
  const failure = `\u001b[31mError\u001b[0m: bad port with made-up-deploy-token and ${key}\n  at api/server.js:3`;
  await giveFeedback(hosting, run, 'ci', [ci([noise(2000), failure, noise(2000)].join('\n'))]);
  const { status, head } = await rest();
  expect([status, fileAt(here, head as string, 'web/config.js')]).toEqual(['accepted', 'new']);
  expect(git(here.dir, 'log', '-1', '--format=%s', head as string)).toBe('Fix the failing check unit');
  expect(await repliesTo(hosting, run, 'ci')).toEqual([
    { id: 'ci', owner: 'api', text: 'The setting was stale.', commit: head },
  ]);
  const [{ prompt }] = agent.calls();
  expect(prompt).toContain('Error: bad port with [hidden] and [hidden]\n  at api/server.js:3');
  expect(prompt.length).toBeLessThan(15_000);
  const log = readFileSync(join(here.outside, 'log'), 'utf8');
  expect([log.split('\n').length, log.includes(key)]).toEqual([4002, false]);
  expect(await notesOf('api')).toEqual([]);
});

test('with no member for a file, a remark follows the task that changed it, its test or its id', async () => {
  const here = world({ 'test/cart.test.js': '' });
  const agent = commandAgent(here, ANSWER);
  const tasks = [
    writes('add-cart', 'src/cart.js', { owner: 'shop' }),
    writes('add-tax', 'src/tax.js', { owner: 'law' }),
    writes('add-vat', 'src/vat.js', { owner: 'law' }),
  ];
  const { hosting, run, rest } = await finished(here, {
    ...agent.settings,
    members: [{ name: 'shop' }, { name: 'law' }],
    tasks,
  });
  await giveFeedback(hosting, run, 'r', [
    comment('file', 'Why?', 'src/cart.js'),
    { ...ci('PASS src/tax.js\nFAIL test/cart.test.js'), id: 'test' },
    comment('id', 'Was add-cart needed?'),
    comment('most', 'Why all this?', '../nowhere'),
  ]);
  await rest();
  const owners = (await repliesTo(hosting, run, 'r')).map(({ id, owner }) => `${id} ${owner}`);
  expect(owners).toEqual(['file shop', 'test shop', 'id shop', 'most law']);
});

test('a missing reply is asked for, and a comment that led to a change is kept in its own words', async () => {
  const here = world();
  const agent = commandAgent(
    here,
    `write('api/server.js', 'tabs');
    return { status: 'DONE', summary: 'Done.', replies: [attempt === 1 ? { remark: 1, text: 'Tabs now.' } : { remark: '2', text: 'No.', changed: false }] };`,
  );
  const { hosting, notesOf, run, rest } = await finished(here, { ...agent.settings, members, tasks: two });
  await giveFeedback(hosting, run, 'r', [
    comment('a', 'We indent with tabs.', 'api/server.js'),
    comment('b', 'Is it slow?', 'api/server.js'),
  ]);
  await rest();
  expect(agent.calls()[1].prompt).toContain('Its report has no reply to remark 2.');
  expect((await repliesTo(hosting, run, 'r')).map(({ text }) => text)).toEqual(['Tabs now.', 'No.']);
  expect(await notesOf('api')).toMatchObject([{ text: 'We indent with tabs.', byPerson: true }]);
});

test('a round that fails can be retried, or dropped with what its other tasks did kept', async () => {
  const here = world();
  const agent = commandAgent(
    here,
    `write(owner === 'api' ? 'api/server.js' : 'web/page.js', owner === 'api' ? 'broken' : 'better'); ${ANSWER}`,
  );
  const contract = { ...agent.settings, ...checks('! grep -rq broken api'), members, tasks: two };
  const { hosting, team, run, rest } = await finished(here, contract);
  const remarks = [comment('a', 'Break it.', 'api/server.js'), comment('b', 'Better it.', 'web/page.js')];
  await giveFeedback(hosting, run, 'r', remarks);
  expect((await rest()).status).toBe('failed');
  await expect(giveFeedback(hosting, run, 'next', remarks)).rejects.toMatchObject({ code: 'not-accepted' });
  expect((await team.retry(undefined, { run })).status).toBe('failed');
  await dropFeedback(hosting, run, 'r');
  await dropFeedback(hosting, run, 'r');
  const { status, head } = await rest();
  expect([status, ...['api/server.js', 'web/page.js'].map((path) => fileAt(here, head as string, path))]).toEqual([
    'accepted',
    'server',
    'better',
  ]);
  expect(await repliesTo(hosting, run, 'r')).toEqual([{ id: 'b', owner: 'web', text: 'To b', commit: head }]);
});

test('what a dropped task has landed is taken back', async () => {
  const here = world();
  const agent = commandAgent(here, `write('api/server.js', 'broken'); ${ANSWER}`);
  const tasks = [two[0], { ...two[1], ...checks('! grep -rq broken api') }];
  const { hosting, run, head, rest } = await finished(here, { ...agent.settings, members, tasks });
  const remarks = [comment('a', 'Break it.', 'api/server.js')];
  await giveFeedback(hosting, run, 'r', remarks);
  const failed = await rest();
  expect([failed.status, fileAt(here, failed.head as string, 'api/server.js')]).toEqual(['failed', 'broken']);
  await dropFeedback(hosting, run, 'r');
  const report = await rest();
  expect([report.status, git(here.dir, 'diff', head, report.head as string)]).toEqual(['accepted', '']);
  await giveFeedback(hosting, run, 'r', remarks);
  expect(await rest()).toMatchObject({ status: 'accepted', head: report.head });
});

test("feedback passes the task limit and a reproduction, outlasts a person's amendment, and settles its conflicts", async () => {
  const here = world({ 'a.txt': 'bug\n' });
  const agent = commandAgent(here, `write('a.txt', pack.conflicts.length ? 'a both\\n' : 'a reviewed\\n'); ${ANSWER}`);
  const tasks = [writes('a', 'a.txt', { verification: [{ reproduces: 'grep -q ^a a.txt' }] }), writes('b')];
  const contract = { ...agent.settings, max_tasks: 2, tasks };
  const { hosting, team, run, rest } = await finished(here, contract);
  await giveFeedback(hosting, run, 'r', [comment('1', 'Reword it.', 'a.txt')]);
  const { head } = await rest();
  await expect(team.amend(contract, { run, yes: true })).rejects.toMatchObject({ code: 'nothing-to-amend' });
  const amended = await team.amend({ ...contract, tasks: [tasks[0], writes('c')] }, { run, yes: true });
  expect(states(amended)).toMatchObject({ a: 'accepted', c: 'accepted', 'troupe-feedback-2': 'accepted' });
  writeFiles(here.dir, { 'a.txt': 'upstream\n', '.git/info/exclude': '.task-manifest' });
  await mergeIn(hosting, run, commitAll(here.dir));
  const merged = await rest();
  expect([merged.status, fileAt(here, merged.head as string, 'a.txt')]).toEqual(['accepted', 'a both']);
  expect(agent.calls().map(({ prompt }) => prompt.includes('give no `replies`'))).toEqual([false, true]);
  expect(await repliesTo(hosting, run, 'r')).toEqual([{ id: '1', owner: 'a', text: 'To 1', commit: head }]);
});

test('a run of commands is refused until the project names an agent, and a later host finishes the round', async () => {
  const here = world();
  const { hosting, run, view } = await finished(here, { tasks: [writes('a')] });
  const remarks = [comment('1', 'Why?', 'a.txt')];
  await expect(giveFeedback(hosting, run, 'r', remarks)).rejects.toMatchObject({ code: 'no-agent' });
  await expect(giveFeedback(hosting, run, 'r', [...remarks, ...remarks])).rejects.toMatchObject({ code: 'usage' });
  expect(await view()).toMatchObject({ state: 'accepted', goal: undefined });
  writeFiles(here.dir, { 'troupe.yaml': JSON.stringify(commandAgent(here, ANSWER).settings) });
  await giveFeedback(hosting, run, 'r', remarks);
  await hosting.close();

  const next = (await hosted(here, false)).hosting;
  await giveFeedback(next, run, 'r', remarks);
  expect((await drive(next, run, {})).tasks).toHaveLength(2);
  expect(await repliesTo(next, run, 'r')).toEqual([{ id: '1', owner: 'a', text: 'To 1' }]);
});

test('a delegated run takes feedback, though the first call was cut off and the agent writes no report', async () => {
  const here = world({ 'total.txt': 'floor' });
  const write = {
    phase: 'write',
    dispatches: [{ name: 'mend', goal: 'It rounds.', steps: 'Do it.', files: ['total.txt'] }],
  };
  const agent = commandAgent(
    here,
    `if (role === 'member') return fs.existsSync(process.env.OUTSIDE + '/done') ? { done: 'It rounds.' } : ${JSON.stringify(write)};
    write(process.env.OUTSIDE + '/done', '');
    write('total.txt', pack.remarks ? 'round up' : 'round');
    if (!pack.remarks) return { status: 'DONE' };`,
  );
  configure(here, agent.settings);
  const { hosting, team } = await hosted(here, false);
  const { run } = await team.delegate('Make total.txt round', { reproduction: 'grep -q round total.txt', only: true });
  const remarks = [comment('1', 'Round up.', 'total.txt')];
  vi.spyOn(hosting.host.jobs, 'drive').mockRejectedValueOnce(new Error('Cut off'));
  await expect(giveFeedback(hosting, run, 'r', remarks)).rejects.toThrow('Cut off');
  await giveFeedback(hosting, run, 'r', remarks);
  const { status, head, tasks } = await drive(hosting, run, {});
  expect([status, tasks.length, fileAt(here, head as string, 'total.txt')]).toEqual(['accepted', 2, 'round up']);
  expect(await repliesTo(hosting, run, 'r')).toMatchObject([{ text: 'The code was changed for this.', commit: head }]);
});

test('the sandbox that feedback asks for outlasts an edited contract', async (context) => {
  needsSandbox(context);
  const here = world();
  const look = (file: string) => `(test -e ${here.outside}/decoy && echo open || echo confined) > ${file}`;
  writeFiles(here.outside, { decoy: '' });
  const contract = {
    ...shellAgent(`${look('a.txt')}; echo '{"status":"DONE","summary":"Looked."}'`),
    tasks: [task('a', 'a.txt')],
  };
  const { hosting, team, run, head, rest } = await finished(here, contract);
  await giveFeedback(hosting, run, 'r', [comment('1', 'Look again.')], { sandbox: true });
  await rest();
  const tasks = [...contract.tasks, task('b', 'b.txt', { run: look('b.txt') })];
  const last = (await team.amend({ ...contract, tasks }, { run, yes: true })).head as string;
  expect([fileAt(here, head, 'a.txt'), fileAt(here, last, 'a.txt'), fileAt(here, last, 'b.txt')]).toEqual([
    'open',
    'confined',
    'confined',
  ]);
});

test("a goal's run, begun twice under one id, shows the goal to the owner of a remark", async () => {
  const here = world();
  const agent = commandAgent(
    here,
    `if (role === 'planner') return { level: 'L1', contract: { tasks: [${JSON.stringify(task('a', 'a.txt'))}] } };
    write('a.txt', 'a');
    return { status: 'DONE', summary: 'So it is.' };`,
  );
  configure(here, agent.settings);
  const { hosting } = await hosted(here);
  const run = await newRunId(hosting);
  for (const words of ['Write the letter a', 'Write something else'])
    expect(await pursueGoal(hosting, words, { yes: true }, { run, sandbox: false })).toMatchObject({
      run,
      status: 'accepted',
    });
  await giveFeedback(hosting, run, 'r', [comment('1', 'Why?')]);
  await drive(hosting, run, {});
  expect(agent.calls().map(({ role }) => role)).toEqual(['planner', 'leaf', 'leaf']);
  expect(agent.calls()[2].prompt).toContain('> Write the letter a');
});

test('one word from the forge is a change for the planner, and no path', async () => {
  const here = world();
  const agent = commandAgent(here, `return { question: 'What of it?' };`);
  const { hosting, run } = await finished(here, { ...agent.settings, tasks: [writes('a')] });
  await amend(hosting, 'again.yaml', { run }, { sandbox: false });
  expect(agent.calls()).toMatchObject([{ role: 'planner', prompt: expect.stringContaining('again.yaml') }]);
});

test('a spent budget holds feedback until a person raises it', async () => {
  const here = world();
  const agent = commandAgent(
    here,
    `write('a.txt', 'a'); return { status: 'DONE', summary: 'So.', usage: { inputTokens: 900 } };`,
  );
  const contract = { ...agent.settings, budget: { tokens: 1000, reserve: 500 }, tasks: [task('a', 'a.txt')] };
  const { hosting, team, run, rest } = await finished(here, contract);
  await giveFeedback(hosting, run, 'r', [comment('1', 'Why?')]);
  expect([(await rest()).status, agent.calls().length]).toEqual(['waiting', 1]);
  expect((await team.resume({ run, budget: { tokens: 5000 } })).status).toBe('accepted');
});

test('the failing part of a log is its first and last failures, or else its end', () => {
  const log = [
    'npm ERR! first',
    noise(500),
    '0 errors',
    noise(500),
    'AssertionError: 1 != 2',
    noise(500),
    'Cleaning up',
  ];
  const part = failingPart(log.join('\n'), 2000);
  expect(part).toMatch(/^npm ERR! first\n.*\[…\].*AssertionError: 1 != 2\n.*\[…\]$/s);
  expect([part.includes('0 errors'), part.length < 2100]).toEqual([false, true]);
  expect(failingPart(`${noise(500)}\n2027-01-01T00:00:00.0Z Killed`, 200)).toMatch(/^\[…\]\n.*\nKilled$/s);
});
