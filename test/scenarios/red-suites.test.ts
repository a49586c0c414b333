import { expect, test } from 'vitest';
import { commandAgent } from '../support/command-agent.js';
import { states, writes } from '../support/world.js';
import { byId, checks, guarded, task, traces } from './support.js';

// A test passes if its file says so. `flaky` fails in every fifth run.
const SUITE = `echo run >> "$OUTSIDE/runs"
[ $(($(wc -l < "$OUTSIDE/runs") % 5)) = 0 ] && flaky=fail || flaky=pass
{ echo '<testsuite name="all">'
  for name in $(ls cases) flaky; do
    echo "<testcase name='$name'>"
    [ "$(cat cases/$name 2> /dev/null || echo $flaky)" = pass ] || echo '<failure/>'
    echo '</testcase>'
  done
  echo '</testsuite>'; } > report.xml
! grep -q failure report.xml
`;

test('with two red tests and a flaky one, the run waits; then no task is blamed, and a new failure is caught', async () => {
  const here = guarded({ 'suite.sh': SUITE, 'cases/red1': 'fail', 'cases/red2': 'fail', 'cases/green': 'pass' });
  const contract = here.contract({
    ...checks('sh suite.sh'),
    tasks: [
      writes('one', 'one', { retries: 0 }),
      writes('two', 'two', { retries: 0, depends_on: ['one'] }),
      task('breaks', 'cases/green', { run: 'echo fail > cases/green', retries: 0, depends_on: ['two'] }),
    ],
  });
  const waiting = await here.troupe('run', contract);
  expect([waiting.code, waiting.stdout]).toEqual([3, expect.stringContaining('--junit FILE')]);

  const { code, json } = await here.troupe('approve', '--junit', 'report.xml', '--json');
  expect([code, states(json)]).toEqual([1, { one: 'accepted', two: 'accepted', breaks: 'failed' }]);
  const { one, breaks } = byId(json);
  expect(one.evidence.at(-1)).toMatchObject({ flaky: true, knownFailures: ['all > red1', 'all > red2'] });
  expect(breaks.reason).toContain('has failing tests: all > green');
});

test('a red check can be narrowed, or required only at integration', async () => {
  const here = guarded();
  const team = await here.team();
  const contract = {
    ...checks('test -e two'),
    tasks: [writes('one', 'one', { run: 'echo ran >> "$OUTSIDE/one"; touch one' })],
  };
  expect(await team.run(contract, { solo: true })).toMatchObject({ status: 'waiting', waitsFor: 'baseline' });
  expect(traces(here, 'one')).toEqual([]);
  expect((await team.approve(undefined, { narrow: 'false' })).status).toBe('waiting');
  expect((await team.approve(undefined, { narrow: 'test -e README.md' })).status).toBe('accepted');

  await team.run(contract, { solo: true });
  const stillRed = await team.approve();
  expect([stillRed.status, states(stillRed)]).toEqual(['failed', { one: 'accepted' }]);
  expect(stillRed.reason).toContain('test -e two');
  await expect(team.apply()).resolves.toMatchObject({ applied: false });

  await team.run({ ...contract, tasks: [writes('one'), writes('two', 'two', { depends_on: ['one'] })] });
  expect((await team.approve()).status).toBe('accepted');
});

test('a run that was dropped for its red base starts no worker when retried, and then all that never began', async () => {
  const here = guarded();
  const team = await here.team();
  const deploy = { id: 'deploy', description: '[side-effect] Deploy', depends_on: ['one'], run: 'true' };
  await team.run({ ...checks('test -e one'), tasks: [writes('one', 'one'), { ...deploy, ...checks('true') }] });
  await team.reject();

  const unbegun = { state: 'pending', attempts: 0 };
  expect(await team.retry()).toMatchObject({ waitsFor: 'baseline', tasks: [unbegun, unbegun] });
  expect((await team.approve()).status).toBe('accepted');
});

test('agents are told of the narrower check, and not of the red one that it replaced', async () => {
  const here = guarded();
  const agent = commandAgent(
    here,
    `if (role === 'reviewer') return { verdict: 'pass', findings: [] };
     if (pack.stage === 'plan') return { status: 'DONE', summary: 'One leaf.' };
     write(task.slice(0, 3), 'done');`,
  );
  const team = await here.team();
  const tasks = [task('one', 'one'), task('two', 'two', { kind: 'mission' })];
  await team.run({ ...agent.settings, ...checks('test -e never'), review: true, tasks });
  expect((await team.approve(undefined, { narrow: 'test -e README.md' })).status).toBe('accepted');
  const rolesTold = (command: string) =>
    new Set(agent.calls().flatMap(({ role, prompt }) => (prompt.includes(command) ? role : [])));
  expect(rolesTold('test -e never')).toEqual(new Set());
  expect(rolesTold('test -e README.md')).toEqual(new Set(['leaf', 'member', 'reviewer']));
});
