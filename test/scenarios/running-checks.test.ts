import { expect, test } from 'vitest';
import { plan, planned, task } from '../jobs/planning/planner.js';
import { gate } from '../support/gate.js';
import { terminal } from '../support/terminal.js';
import { troupeScript, writes } from '../support/world.js';
import { checks, guarded, runOne, traces } from './support.js';

test('a script that watches unless CI is set ends', async () => {
  const report = await runOne(guarded(), 'touch a', {}, checks('test "$CI" = true || tail -f /dev/null'));
  expect(report.status).toBe('accepted');
});

test('the terminal and `status` name the check that is running, and say for how long', async () => {
  const [here, base, own] = [guarded(), await gate(), await gate()];
  const tasks = [writes('one', 'one', checks(`: own; ${own.wait}`)), writes('two', 'two', { depends_on: ['one'] })];
  const contract = here.contract({ ...checks(`: suite; ${base.wait}`), tasks });
  const screen = terminal(here, [process.execPath, troupeScript, 'run', contract], { columns: 140 });
  await screen.shows(/Running `: suite; .*` on the base \(\d+s\)/);
  const { stdout } = await here.troupe('status');
  expect(stdout).toMatch(
    /one .* It waits for the checks on the base\.[\s\S]*Running `: suite; .*` on the base \(\d+s\)/,
  );

  base.open();
  await screen.shows(/Running `: own; .*` for one \(\d+s\)/);
  expect((await here.troupe('status', '--json')).json.checking).toMatchObject([{ task: 'one', stage: 'running' }]);
  own.open();
  expect(await screen.ended).toBe(0);
  expect((await here.troupe('status', '--json')).json).not.toHaveProperty('checking');
});

test('a check whose host was killed is not shown as running', async () => {
  const [here, held] = [guarded(), await gate()];
  const running = here.start('run', here.contract({ ...checks(held.wait), tasks: [writes('one'), writes('two')] }));
  await running.printed('on the base');
  running.child.kill('SIGKILL');
  await running.ended;
  expect((await here.troupe('status')).stdout).not.toContain('Running');
  held.open();
  expect((await here.troupe('resume')).code).toBe(0);
});

test("a check's own timeout takes the place of its task's, and of the project's", async () => {
  const hangs = { test_passes: "trap 'exit 1' TERM; tail -f /dev/null & wait", timeout: '1s' };
  const { reason } = await runOne(guarded(), 'touch a', {}, { verification: [hangs] });
  expect(reason).toMatch(/ran out of time[\s\S]*`timeout: 1h`/);
  const { tasks } = await runOne(guarded(), 'touch a', { verification: [hangs] });
  expect(tasks[0].reason).toContain('ran out of time');
});

test("a check's own timeout may be longer than its task's", async () => {
  const verification = [{ test_passes: 'sleep 4', timeout: '5m' }];
  expect((await runOne(guarded(), 'touch a', { timeout: '3s', verification })).status).toBe('accepted');
});

test("a task that repeats one of the project's checks gets that one's timeout", async () => {
  const command = 'test ! -e a || tail -f /dev/null';
  const project = { verification: [{ test_passes: command, timeout: '5s' }] };
  expect((await runOne(guarded(), 'touch a', checks(command), project)).tasks[0].reason).toContain('ran out of time');
});

const three = (more: object) => ['a', 'b', 'c'].map((id) => writes(id, id, { retries: 0, ...more }));

test('checks that take one database fail beside each other, pass alone, and nobody is blamed', async () => {
  const [here, held] = [guarded(), await gate()];
  // The first keeps the database until the other two have been refused.
  const refused = await gate();
  refused.open();
  const suite = `mkdir "$OUTSIDE/db" || { ${refused.wait}; exit 1; }; ${held.wait}; rmdir "$OUTSIDE/db"`;
  const running = here.start('run', here.contract({ tasks: three(checks(suite)) }));
  await refused.reached(2);
  held.open();
  const { code, stdout } = await running.ended;
  expect([code, stdout]).toEqual([0, expect.stringContaining('passed alone. Give it `exclusive: true`')]);
});

test("an exclusive check that loses its database to a worker's own tests is not blamed", async () => {
  const [here, taken, refused] = [guarded(), await gate(), await gate()];
  const suite = `mkdir "$OUTSIDE/db" || { ${refused.wait}; exit 1; }; rmdir "$OUTSIDE/db"`;
  const began = await gate();
  const tasks = [
    writes('a', 'a', { retries: 0, run: `${began.wait}; touch a` }),
    writes('b', 'b', { run: `mkdir "$OUTSIDE/db"; ${taken.wait}; rmdir "$OUTSIDE/db"; touch b` }),
  ];
  const contract = here.contract({ tasks, verification: [{ test_passes: suite, exclusive: true }] });
  const running = here.start('run', contract);
  await taken.reached(1);
  began.open();
  await refused.reached(1);
  refused.open();
  const team = await here.team();
  const stages = async () => (await team.status()).checking?.map(({ stage }) => stage);
  await expect.poll(stages, { timeout: 100_000 }).toEqual(['waiting']);
  taken.open();
  const { code, stdout } = await running.ended;
  expect([code, stdout]).toEqual([0, expect.not.stringContaining('Give it')]);
});

test('an exclusive check waits for the others, and they for it', async () => {
  const [here, held] = [guarded(), await gate()];
  const suite = `mkdir "$OUTSIDE/db" || { echo no >> "$OUTSIDE/refused"; exit 1; }; ${held.wait}; rmdir "$OUTSIDE/db"`;
  const [a, b] = three({ verification: [{ test_passes: suite, exclusive: true }] });
  const running = here.start('run', here.contract({ tasks: [a, b, three(checks(suite))[2]] }));
  await held.reached();
  await running.printed('waits for other checks to end');
  expect(held.arrived).toBe(1);
  held.open();
  expect([(await running.ended).code, traces(here, 'refused')]).toEqual([0, []]);
});

test('a failure that another check caused reproduces nothing', async () => {
  const [here, held, refused] = [guarded(), await gate(), await gate()];
  const late = await gate();
  refused.open();
  const holds = writes('holds', 'holds', checks(`mkdir "$OUTSIDE/db"; ${held.wait}; rmdir "$OUTSIDE/db"`));
  const reproduces = `test ! -e "$OUTSIDE/db" || { ${refused.wait}; exit 1; }`;
  const fix = writes('fix', 'fix', { run: `${late.wait}; touch fix`, retries: 0, verification: [{ reproduces }] });
  const running = (await here.team()).run({ tasks: [holds, fix] });
  await held.reached();
  late.open();
  await refused.reached();
  held.open();
  expect((await running).tasks[1].reason).toContain('Nothing was reproduced');
});

test('`timeout` beside no command is refused', async () => {
  const here = guarded();
  const tasks = [writes('one', 'one', { verification: [{ file_exists: 'one', timeout: '1m' }] }), writes('two')];
  const { code, stderr, stdout } = await here.troupe('check', here.contract({ tasks }));
  expect([code, stdout + stderr]).toEqual([2, expect.stringContaining('without a command')]);
});

test('the plan to approve marks an exclusive check', async () => {
  const here = planned([plan([task('a')])], { settings: { verification: [{ test_passes: 'true', exclusive: true }] } });
  expect((await here.troupe('plan', 'write a')).stdout).toMatch(/checks every change, exclusive +true/);
});
