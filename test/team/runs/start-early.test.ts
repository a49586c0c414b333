import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { byId, changedIn, checks, fileAt, task, traces } from '../../scenarios/support.js';
import { commandAgent } from '../../support/command-agent.js';
import { gate } from '../../support/gate.js';
import { configure } from '../../support/modes.js';
import { git } from '../../support/repository.js';
import { states, world, writes } from '../../support/world.js';

const FAIL = `return { verdict: 'fail', findings: [{ text: 'Not so.' }] };`;
const at = ({ wait }) => `sh(${JSON.stringify(wait)});`;
const link = (id: string, after?: string, more = {}) => task(id, `${id}.txt`, { depends_on: after, ...more });

/** Each worker writes its attempt after what the task before it wrote. `review` is for the first review of `a`. */
function chain(review: string, work = '') {
  const w = world({ 'log.txt': 'log\n' });
  const agent = commandAgent(
    w,
    `if (role === 'reviewer') {
       if (task === 'a' && attempt === 1) { ${review} }
       return { verdict: 'pass', findings: [] };
     }
     const before = String.fromCharCode(task.charCodeAt(0) - 1) + '.txt';
     write(task + '.txt', (fs.existsSync(before) ? fs.readFileSync(before, 'utf8') : '') + task + attempt);
     ${work}`,
  );
  const calls = (role: string, id: string) => agent.calls().filter((call) => call.role === role && call.task === id);
  return { w, calls, settings: { ...agent.settings, review: true, start_early: true } };
}

async function until(team, id: string, standing: object) {
  await expect.poll(async () => byId(await team.status())[id], { timeout: 60_000 }).toMatchObject(standing);
}

const READY = { state: 'verified', waitsFor: 'dependencies' };

test('a chain that shares a path works on while its first task is in review, and lands in order', async () => {
  const review = await gate();
  const { w, calls, settings } = chain(at(review), `fs.appendFileSync('log.txt', task + '\\n');`);
  const tasks = [...'abcd'].map((id, n) => link(id, 'abcd'[n - 1], { allowed_paths: ['log.txt'] }));
  const team = await w.team();
  const running = team.run({ ...settings, ...checks('echo $(ls) >> $OUTSIDE/suite'), tasks });
  await review.reached();
  await until(team, 'd', { ...READY, reason: 'It is ready, and waits for c to land.' });
  expect(changedIn(w, (await team.status()).branch)).toEqual([]);
  const before = traces(w, 'suite').length;
  review.open();

  const report = await running;
  expect(report.status).toBe('accepted');
  expect(fileAt(w, report.branch, 'log.txt')).toBe('log\na\nb\nc\nd');
  expect(git(w.dir, 'log', '--format=%s', `HEAD..${report.branch}`)).toBe('Deliver d\nDeliver c\nDeliver b\nDeliver a');
  expect(git(w.dir, 'show', '--format=', '--name-only', byId(report).c.commit)).toBe('c.txt\nlog.txt');
  expect(calls('reviewer', 'c')[0].pack.diff).not.toContain('b.txt');
  expect(calls('leaf', 'd')).toHaveLength(1);
  expect(traces(w, 'suite').length - before).toBe(1);
});

test('a rejection brings all that stands on it up to date, through kill -9, at the cost of no attempt', async () => {
  const review = await gate();
  const { w, calls, settings } = chain(
    at(review) + FAIL,
    `if (task === 'a') sh(attempt === 1 ? 'touch bad.txt' : 'rm bad.txt');`,
  );
  const tasks = [link('a', undefined, { allowed_paths: ['bad.txt'] }), link('b', 'a'), link('c', 'b')];
  const team = await w.team();
  const host = w.start('run', w.contract({ ...settings, tasks }));
  await review.reached();
  await until(team, 'c', READY);
  host.child.kill('SIGKILL');
  await host.ended;
  review.open();

  const report = await team.resume();
  expect(report).toMatchObject({ status: 'accepted', tasks: [{ attempts: 2 }, { attempts: 1 }, { attempts: 1 }] });
  expect(fileAt(w, report.branch, 'c.txt')).toBe('a2b1c1');
  expect(git(w.dir, 'log', '--format=', '--name-only', report.branch)).not.toContain('bad.txt');
  expect(calls('leaf', 'b').at(-1).prompt).toMatch(/The work of `a` was revised[^#]*: `a.txt`,? (and )?`bad.txt`\./);
  expect(calls('reviewer', 'c')).toHaveLength(2);
});

test('nothing of a failed dependency lands, even when an amendment lets its dependant go on alone', async () => {
  const [review, work] = await Promise.all([gate(), gate()]);
  const { w, settings } = chain(at(review) + FAIL, `if (task === 'b' && fs.existsSync('a.txt')) ${at(work)}`);
  work.reached().then(review.open);
  const tasks = [link('a', undefined, { retries: 0, owner: 'leader' }), link('b', 'a')];
  const failed = await (await w.team()).run({ ...settings, tasks });
  expect([states(failed), changedIn(w, failed.branch)]).toEqual([{ a: 'failed', b: 'blocked' }, []]);

  const { json } = await w.troupe(
    'amend',
    w.contract({ ...settings, tasks: [link('b'), writes('x')] }),
    '--yes',
    '--json',
  );
  expect([json.status, changedIn(w, json.branch)]).toEqual(['accepted', ['b.txt', 'x.txt']]);
});

test("an agent is told which lines of a conflict are its own, when the others are a removed task's", async () => {
  const [review, work] = await Promise.all([gate(), gate()]);
  const { w, calls, settings } = chain(
    at(review) + FAIL,
    `if (pack.conflicts.length === 0) fs.appendFileSync('log.txt', task + '\\n');
     else write('log.txt', 'log\\n' + sh(/git diff \\w+ \\w+/.exec(prompt)[0] + ' -- log.txt | sed -n "s/^+//p" | tail -n +2'));
     if (task === 'b' && fs.existsSync('a.txt')) ${at(work)}`,
  );
  work.reached().then(review.open);
  const shared = { allowed_paths: ['log.txt'] };
  const tasks = [link('a', undefined, { ...shared, retries: 0, owner: 'leader' }), link('b', 'a', shared)];
  await (await w.team()).run({ ...settings, tasks });

  const alone = w.contract({ ...settings, tasks: [link('b', undefined, shared), writes('x')] });
  const { json } = await w.troupe('amend', alone, '--yes', '--json');
  expect(calls('leaf', 'b').at(-1).prompt).toContain('Not all of your side is yours');
  expect(fileAt(w, json.branch, 'log.txt')).toBe('log\nb');
});

test.each(['SIGKILL', 'SIGINT'] as const)('a conflict with revised work is still known after %s', async (signal) => {
  const [review, work, conflict] = await Promise.all([gate(), gate(), gate()]);
  const { w, calls, settings } = chain(
    at(review) + FAIL,
    `const log = fs.readFileSync('log.txt', 'utf8');
     if (task === 'a') write('log.txt', attempt === 1 ? 'rejected\\n' : 'revised\\n');
     else if (log === 'rejected\\n') { write('log.txt', log + 'b\\n'); ${at(work)} }
     else if (attempt === 1) ${at(conflict)}
     else write('log.txt', 'revised\\nb\\n');`,
  );
  work.reached().then(review.open);
  const shared = { allowed_paths: ['log.txt'] };
  const host = w.start(
    'run',
    w.contract({ ...settings, tasks: [link('a', undefined, shared), link('b', 'a', shared)] }),
  );
  await conflict.reached();
  host.child.kill(signal);
  await host.ended;
  conflict.open();

  const { branch } = await (await w.team()).resume();
  expect(fileAt(w, branch, 'log.txt')).toBe('revised\nb');
  const [, before, after] = calls('leaf', 'b');
  const notice = ({ prompt }) => prompt.slice(prompt.indexOf('## Work that you build on'));
  expect(notice(before)).toContain('Not all of your side is yours');
  expect([after.pack.conflicts, notice(after)]).toEqual([['log.txt'], notice(before)]);
});

test.each([
  ['goes on when that is redone', FAIL, 'accepted'],
  ['fails when that lands', '', 'failed'],
])('a task that fails on unreviewed work %s', async (_, verdict, state) => {
  const review = await gate();
  const { w, settings } = chain(at(review) + verdict);
  const tasks = [link('a'), link('b', 'a', { ...checks('grep a2 b.txt'), retries: 0, owner: 'leader' })];
  const team = await w.team();
  const running = team.run({ ...settings, tasks });
  await review.reached();
  await until(team, 'b', { state: 'pending', waitsFor: 'dependencies' });
  review.open();
  expect(states(await running)).toEqual({ a: 'accepted', b: state });
});

test('commands, side effects and whatever has or follows a manual check wait for the landing', async () => {
  const review = await gate();
  const { w, settings } = chain(at(review));
  const manual = { verification: [{ manual: 'It reads well.' }] };
  const tasks = [
    link('a'),
    writes('command', 'command.txt', { depends_on: 'a' }),
    link('effect', 'a', { description: '[side-effect] Publish' }),
    link('judged', 'a', manual),
    link('m', undefined, manual),
    link('n', 'm'),
    link('b', 'a'),
  ];
  const team = await w.team();
  const running = team.run({ ...settings, tasks });
  await review.reached();
  await until(team, 'b', READY);
  await until(team, 'm', { waitsFor: 'approval' });
  const unbegun = (await team.status()).tasks.filter(({ attempts }) => attempts === 0);
  expect(unbegun.map(({ id }) => id)).toEqual(['command', 'effect', 'judged', 'n']);
  review.open();
  expect((await running).status).toBe('waiting');
});

test("the leaves of a side effect wait for each other's landing", async () => {
  const w = world();
  const leaves = [link('a', undefined, checks('true')), link('b', 'a', checks('true'))];
  const agent = commandAgent(
    w,
    `if (task === 'm') return { summary: 'Two.', contract: { tasks: ${JSON.stringify(leaves)} } };
     write(task + '.txt', task);`,
  );
  const more = { kind: 'mission', description: '[side-effect] Publish', allowed_paths: ['b.txt'] };
  const tasks = [task('m', 'a.txt', more)];
  const seen: string[] = [];
  const onEvent = (event) => seen.push(`${event.type} ${event.task}`);
  await (await w.team()).run({ ...agent.settings, start_early: true, tasks }, { solo: true, onEvent });
  const wanted = ['task.accepted a', 'task.running b'];
  expect(seen.filter((line) => wanted.includes(line))).toEqual(wanted);
});

test('a task that was stopped before it changed anything goes on after git has pruned', async () => {
  const [review, work] = await Promise.all([gate(), gate()]);
  const w = world();
  const agent = commandAgent(
    w,
    `if (role === 'reviewer' && attempt === 1 && task === 'a') { ${at(review)} ${FAIL} }
     if (role === 'reviewer') return { verdict: 'pass', findings: [] };
     if (task === 'b' && fs.readFileSync('a.txt', 'utf8') === 'a1') ${at(work)}
     write(task + '.txt', task + attempt);`,
  );
  work.reached().then(review.open);
  const tasks = [link('a', undefined, { retries: 0, owner: 'leader' }), link('b', 'a')];
  const team = await w.team();
  const failed = await team.run({ ...agent.settings, review: true, start_early: true, tasks });
  expect(states(failed)).toEqual({ a: 'failed', b: 'blocked' });
  for (const [, folder] of [...git(w.dir, 'worktree', 'list', '--porcelain').matchAll(/^worktree (.*)/gm)].slice(1))
    git(folder, 'update-ref', '--no-deref', 'HEAD', failed.base);
  git(w.dir, 'reflog', 'expire', '--expire=now', '--all');
  git(w.dir, 'prune');
  expect(states(await team.retry('a'))).toEqual({ a: 'accepted', b: 'accepted' });
});

test("a person gets an early task with its dependency's files, and a steer of that one reaches it", async () => {
  const review = await gate();
  const { w, settings } = chain(
    `if (pack.steers.length === 0) ${at(review)}`,
    `if (pack.steers.length) write('a.txt', 'steered');`,
  );
  const team = await w.team();
  const running = team.run({ ...settings, tasks: [link('a'), link('b', 'a'), link('c', 'a')] });
  await review.reached();
  await until(team, 'b', READY);
  const { folder } = await team.takeover('c');
  expect(readFileSync(join(folder, 'a.txt'), 'utf8')).toBe('a1');
  writeFileSync(join(folder, 'c.txt'), 'by hand');
  await team.steer('a', 'Otherwise.');
  await running;
  const { branch, status } = await team.handback('c', { done: true, wait: true });
  expect(status).toBe('accepted');
  expect(['a', 'b', 'c'].map((id) => fileAt(w, branch, `${id}.txt`))).toEqual(['steered', 'steeredb1', 'by hand']);
});

test('a group starts early as a whole', async () => {
  const review = await gate();
  const { w, settings } = chain(at(review) + FAIL);
  const team = await w.team();
  const running = team.run({
    ...settings,
    tasks: [link('a'), link('b', 'a'), link('x', undefined, { lands_with: 'b' })],
  });
  await review.reached();
  await until(team, 'b', READY);
  await until(team, 'x', READY);
  review.open();
  const { branch, status } = await running;
  expect([status, fileAt(w, branch, 'b.txt'), fileAt(w, branch, 'x.txt')]).toEqual(['accepted', 'a2b1', 'x1']);
});

test.each([
  [{}, 'verified'],
  [{ start_early: false }, 'pending'],
])('a planned goal starts early unless it is told not to: %o', async (wish, state) => {
  const review = await gate();
  const w = world();
  const contract = { tasks: [link('a', undefined, checks('true')), link('b', 'a', checks('true'))] };
  const agent = commandAgent(
    w,
    `if (role === 'planner') return { level: 'L2', reason: 'Two files.', contract: ${JSON.stringify(contract)} };
     if (role !== 'reviewer') return write(task + '.txt', task);
     if (task === 'a') ${at(review)}
     return { verdict: 'pass', findings: [] };`,
  );
  configure(w, { ...agent.settings, review: true, ...wish });
  const team = await w.team();
  const host = w.start('write two files', '--yes', '--json');
  await review.reached();
  await until(team, 'b', { state });
  review.open();
  expect((await host.ended).json.status).toBe('accepted');
});
