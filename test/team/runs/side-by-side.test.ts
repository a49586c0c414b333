import { expect, test } from 'vitest';
import { byId, changedIn, checks, fileAt, task, traces } from '../../scenarios/support.js';
import { commandAgent } from '../../support/command-agent.js';
import { gate } from '../../support/gate.js';
import { world, writes } from '../../support/world.js';

const PASS = `return { verdict: 'pass', findings: [] };`;
const FAIL = `return { verdict: 'fail', findings: [{ text: 'Not so.' }] };`;
const at = ({ wait }) => `sh(${JSON.stringify(wait)});`;

/** The project's check notes each tree that has any work in it, and then does `more`. */
function project(review: string, more = 'true') {
  const w = world();
  const agent = commandAgent(w, `if (role === 'reviewer') { ${review} } write(task + '.txt', task + attempt + '\\n');`);
  const suite = `ls *.txt || exit 0; echo $(cat *.txt) >> $OUTSIDE/suite; ${more}`;
  const reviews = () => agent.calls().filter(({ role }) => role === 'reviewer');
  return { w, reviews, settings: { ...agent.settings, review: true, ...checks(suite) } };
}

async function until(team, id: string, state: string) {
  await expect.poll(async () => byId(await team.status())[id].state, { timeout: 60_000 }).toBe(state);
}

test('the review and the merged check run at once, through kill -9, and nothing lands before both', async () => {
  const [review, suite] = await Promise.all([gate(), gate()]);
  const { w, settings } = project(at(review) + PASS, suite.wait);
  const host = w.start('run', '--solo', w.contract({ ...settings, tasks: [task('a', 'a.txt')] }));
  await Promise.all([review.reached(), suite.reached()]);
  host.child.kill('SIGKILL');
  await host.ended;

  const team = await w.team();
  const resumed = team.resume();
  await Promise.all([review.reached(2), suite.reached(2)]);
  suite.open();
  await suite.emptied();
  const before = await team.status();
  expect(before.tasks).toMatchObject([{ state: 'verified', waitsFor: 'review' }]);
  expect(changedIn(w, before.branch)).toEqual([]);
  review.open();
  expect((await resumed).status).toBe('accepted');
  // Once for each host, and not again for the run's result.
  expect(traces(w, 'suite')).toEqual(['a1', 'a1']);
});

test('a slow review holds up no other change, and what it rejects is in no check that counts', async () => {
  const review = await gate();
  const { w, settings } = project(`if (task === 'a' && attempt === 1) { ${at(review)} ${FAIL} } ${PASS}`);
  const held = await gate();
  const team = await w.team();
  const other = writes('b', 'b.txt', { run: `${held.wait}; echo b > b.txt` });
  const running = team.run({ ...settings, tasks: [task('a', 'a.txt'), other] });
  await review.reached();
  held.open();
  await until(team, 'b', 'accepted');
  expect(changedIn(w, (await team.status()).branch)).toEqual(['b.txt']);
  expect(traces(w, 'suite')).toContain('b');
  review.open();
  const report = await running;
  expect(report).toMatchObject({ status: 'accepted', tasks: [{ attempts: 2 }, { attempts: 1 }] });
  expect(traces(w, 'suite').at(-1)).toBe('a2 b');
});

test('a red merged check stops the review, and the repair is reviewed', async () => {
  const review = await gate();
  const suite = await gate();
  review.reached().then(suite.open);
  const { w, settings, reviews } = project(`if (attempt === 1) ${at(review)} ${PASS}`, `${suite.wait}; grep a2 a.txt`);
  const report = await (await w.team()).run({ ...settings, tasks: [task('a', 'a.txt')] }, { solo: true });
  expect(report).toMatchObject({ status: 'accepted', tasks: [{ attempts: 2 }] });
  expect(reviews().map(({ attempt }) => attempt)).toEqual([1, 2]);
  expect(fileAt(w, report.branch, 'a.txt')).toBe('a2');
});

test('a change that has passed the merged check is still cancelled during its review', async () => {
  const review = await gate();
  const { w, settings } = project(at(review) + PASS);
  const team = await w.team();
  const running = team.run({ ...settings, tasks: [task('a', 'a.txt')] }, { solo: true });
  await review.reached();
  await expect.poll(() => traces(w, 'suite'), { timeout: 60_000 }).toEqual(['a1']);
  await team.cancel();
  const report = await running;
  expect([report.status, changedIn(w, report.branch)]).toEqual(['cancelled', []]);
});

test('a reviewer whose folder is deleted gets another', async () => {
  const once = `const mark = process.env.OUTSIDE + '/deleted';
    if (!fs.existsSync(mark)) { write(mark, ''); return fs.rmSync(process.cwd(), { recursive: true }); }`;
  const { w, settings } = project(once + PASS);
  const report = await (await w.team()).run({ ...settings, tasks: [task('a', 'a.txt')] }, { solo: true });
  expect(report).toMatchObject({ status: 'accepted', tasks: [{ attempts: 1 }] });
});
