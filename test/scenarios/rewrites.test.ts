// A check that rewrites a file of the change has not passed it.
import { expect, test } from 'vitest';
import { commandAgent } from '../support/command-agent.js';
import { commitAll } from '../support/repository.js';
import { writeFiles } from '../support/scratch.js';
import { world, writes } from '../support/world.js';
import { byId, changedIn, checks, fileAt, runOne, task, traces } from './support.js';

const FORMAT = "sed -i '/unused/d' $(git ls-files '*.py')";
const FILES = { 'old.py': 'unused\n' };

test.for(['task', 'project'])(
  "a formatter that is the %s's check is taken in, and the review sees that",
  async (whose) => {
    const here = world(FILES);
    const agent = commandAgent(
      here,
      `if (role === 'reviewer') return { verdict: 'pass' }; write('a.py', 'unused\\nused\\n');`,
    );
    const [own, project] = whose === 'task' ? [checks(FORMAT, 'test -e a.py'), {}] : [{}, checks(FORMAT)];
    const contract = { ...agent.settings, review: true, ...project, tasks: [task('a', 'a.py', own)] };
    const report = await (await here.team()).run(contract, { solo: true });

    expect(report).toMatchObject({ status: 'accepted', tasks: [{ attempts: 1, failures: [] }] });
    expect([changedIn(here, report.head), fileAt(here, report.head, 'a.py')]).toEqual([['a.py'], 'used']);
    expect(agent.calls().filter(({ role }) => role !== 'reviewer')).toHaveLength(1);
    expect(agent.calls().at(-1).pack.diff).toMatch(/@@\n\+used\n$/);
    expect((await here.troupe('evidence')).stdout).toContain('rewrote it, is inside its boundary');
  },
);

test('a formatter that fails when it has mended something is taken in too, for each of several tasks', async () => {
  const here = world();
  const format = "! grep -s unused a.py b.py c.py | grep -q . || { sed -i '/unused/d' *.py; false; }";
  const tasks = ['a', 'b', 'c'].map((id) =>
    task(id, `${id}.py`, { run: `printf 'unused\\n${id}\\n' >> ${id}.py`, retries: 0 }),
  );
  const report = await (await here.team()).run({ ...checks(format), tasks });
  expect(report.status).toBe('accepted');
  expect(tasks.map(({ id }) => fileAt(here, report.head, `${id}.py`))).toEqual(['a', 'b', 'c']);
});

test('a formatter that only integration requires is taken in by the tasks whose files it rewrites', async () => {
  const here = world(FILES);
  const team = await here.team();
  const tasks = ['a', 'b'].map((id) =>
    task(id, `${id}.py`, { run: `printf 'unused\\n${id}\\n' >> ${id}.py`, retries: 0 }),
  );
  await team.run({ ...checks(`test -e a.py && test -e b.py && ${FORMAT}`), tasks });
  const report = await team.approve();
  expect(report.status).toBe('accepted');
  expect(tasks.map(({ id }) => fileAt(here, report.head, `${id}.py`))).toEqual(['a', 'b']);
});

test.for([
  ['a second rewrite', 'echo a > a', 'test ! -e a || echo more >> a', /rewrote a, so it has not passed/],
  ['a rewritten test', 'touch a; echo unused > test_a.py', FORMAT, /rewrote a test or snapshot \(test_a\.py\)/],
  ['a snapshot outside the change', 'echo new > a', 'cp a view.snap', /rewrote a test or snapshot \(view\.snap\)/],
  ['a rewrite that adds a secret', 'echo mark > a', `sed -i "s/mark/ghp_${'a1B2c3D4e5F6'.repeat(3)}/" a`, /secret/],
] as const)('%s fails', async ([, run, check, reason]) => {
  for (const [own, project] of [
    [checks(check), {}],
    [{}, checks(check)],
  ]) {
    const here = world({ ...FILES, a: '', 'view.snap': '' });
    const report = await runOne(here, run, own, project);
    expect(report.tasks).toMatchObject([{ state: 'failed', attempts: 1, reason: expect.stringMatching(reason) }]);
    expect(report.head).toBe(report.base);
  }
});

test('a check may write to its own report, and to a fixture that it writes to on the base too', async () => {
  const here = world({ 'test/last-run': '' });
  const command = 'echo $$ > test/last-run; echo "<testsuite><testcase name=\'t$$\'/></testsuite>" > report.xml';
  const report = await runOne(here, 'touch a report.xml', {
    verification: [{ test_passes: command, junit: 'report.xml' }],
  });
  expect(report.status).toBe('accepted');
});

test("a side effect's check that rewrites its file fails, and is not run again", async () => {
  const here = world();
  const effect = { description: '[side-effect] Publish', ...checks(`echo ran >> "$OUTSIDE/runs"; ${FORMAT}`) };
  const report = await runOne(here, 'echo unused > a.py', effect);
  expect([byId(report).one.state, traces(here, 'runs')]).toEqual(['failed', ['ran']]);
});

test('a lockfile that a check has to bring up to date is taken in, unless it does so on the base too', async () => {
  const lock = checks('cp manifest uv.lock');
  for (const [locked, changed] of [
    ['old\n', ['manifest', 'uv.lock']],
    ['behind\n', ['manifest']],
  ] as const) {
    const here = world({ manifest: 'old\n', 'uv.lock': locked });
    const report = await runOne(here, 'echo new > manifest', { allowed_paths: ['manifest'] }, lock);
    expect([report.status, changedIn(here, report.head)]).toEqual(['accepted', changed]);
  }
});

test("after an update and an amendment, the user's commits are still no part of the change", async () => {
  const here = world(FILES);
  const team = await here.team();
  const contract = (...ids: string[]) => ({ ...checks(FORMAT), tasks: ids.map((id) => writes(id)) });
  await team.run(contract('a', 'b'));
  writeFiles(here.dir, { 'mine.py': 'unused\n' });
  commitAll(here.dir);
  await team.update();
  expect((await team.amend(contract('a', 'b', 'c'), { yes: true })).status).toBe('accepted');
});
