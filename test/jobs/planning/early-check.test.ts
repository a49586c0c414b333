import { execSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { FORMAT } from '../../../src/bus/stored.js';
import { gate } from '../../support/gate.js';
import { commitAll, git } from '../../support/repository.js';
import { scratch } from '../../support/scratch.js';
import { terminal } from '../../support/terminal.js';
import { troupeScript, type World, world, writes } from '../../support/world.js';
import { plan, planned, task, traces, WRITE } from './planner.js';

/** Leaves a trace of each run on a tree that has no work in it, and then does `more`. */
const onBase = (more = 'true') => `if [ ! -e a.txt ]; then echo base >> "$OUTSIDE/runs"; ${more}; fi`;
const runsOn = (here: World) => (existsSync(join(here.outside, 'runs')) ? traces(here, 'runs').length : 0);
const waitAt = ({ wait }: { wait: string }) => `sh(${JSON.stringify(wait)});`;
const leases = ({ env }: World) =>
  readdirSync(join(env.TROUPE_CACHE_DIR, 'worktrees'), { recursive: true }).filter((path) =>
    /lease\.json$/.test(`${path}`),
  );

test('the base is checked while the planner thinks, and the run waits for that check', async () => {
  const [planner, suite] = [await gate(), await gate()];
  const here = planned([plan([task('a')]), { patch: { add: [task('b')] }, level: 'L2', reason: 'More.' }], {
    settings: { verification: [{ test_passes: onBase(suite.wait) }] },
    before: waitAt(planner),
  });
  const team = await here.team();
  const began = new Date().toISOString();
  const onEvent = ({ type }) => type === 'run.tasks' && suite.open();
  const running = team.goal('write a', { yes: true, onEvent });
  await Promise.all([planner.reached(), suite.reached()]);
  planner.open();
  const report = await running;
  const [item] = (await team.view()).checks.base.evidence;
  expect([report.status, runsOn(here), item.remembered > began]).toEqual(['accepted', 1, true]);
  expect(report.tasks[0].evidence.filter((each) => each.remembered)).toEqual([]);

  expect((await team.amend('write b too', { yes: true })).status).toBe('accepted');
  expect([runsOn(here), (await team.view()).checks.base.evidence]).toEqual([1, [item]]);
});

test('a check that fails early is run again after approval, when it may pass', async () => {
  const [planner, suite] = [await gate(), await gate()];
  const check = onBase(`test -e "$OUTSIDE/tried" || { touch "$OUTSIDE/tried"; ${suite.wait}; exit 1; }`);
  const here = planned([plan([task('a')])], {
    settings: { verification: [{ test_passes: check }] },
    before: waitAt(planner),
  });
  const team = await here.team();
  const running = team.goal('write a', { yes: true });
  await suite.reached();
  for (const each of [suite, planner]) each.open();
  expect([(await running).status, runsOn(here)]).toEqual(['accepted', 2]);
  const [{ remembered, flaky }] = (await team.view()).checks.base.evidence;
  expect([remembered, flaky]).toEqual([undefined, undefined]);
});

test.each([
  ['setup', { workspace: { setup: 'touch "$OUTSIDE/installed"' } }, {}],
  ['an install', {}, { 'package.json': JSON.stringify({ scripts: { postinstall: 'touch "$OUTSIDE/installed"' } }) }],
])('a base that needs %s is checked only after approval', async (_, settings, files) => {
  const here = planned([plan([task('a')])], {
    files,
    settings: { ...settings, verification: [{ test_passes: onBase() }] },
  });
  const team = await here.team();
  const { run } = await team.goal('write a');
  await team.hosting.runtime.ahead.endOf(run);
  expect([runsOn(here), existsSync(join(here.outside, 'installed'))]).toEqual([0, false]);
  expect([(await team.approve()).status, runsOn(here)]).toEqual(['accepted', 1]);
});

test.each(['reject', 'cancel', 'close'])('%s ends the early check, and frees its worktree', async (act) => {
  const suite = await gate();
  const here = planned([plan([task('a')])], { settings: { verification: [{ test_passes: suite.wait }] } });
  const team = await here.team();
  const { run } = await team.goal('write a');
  await suite.reached();
  await team[act]();
  await Promise.all([suite.emptied(), team.hosting.runtime.ahead.endOf(run)]);
  expect([leases(here), existsSync(join(here.dir, '.git/troupe/base-passes'))]).toEqual([[], false]);
});

test('after a kill, the early check is ended, and nothing waits for it', async () => {
  const [planner, suite] = [await gate(), await gate()];
  const check = onBase(`test -e "$OUTSIDE/killed" || ${suite.wait}`);
  const here = planned([plan([task('a')])], {
    settings: { verification: [{ test_passes: check }] },
    before: waitAt(planner),
  });
  const { child, ended } = here.start('write a', '--yes');
  await Promise.all([planner.reached(), suite.reached()]);
  child.kill('SIGKILL');
  await ended;
  writeFileSync(join(here.outside, 'killed'), '');
  const resumed = here.troupe('resume');
  await Promise.all([suite.emptied(), planner.reached(2)]);
  planner.open();
  expect([(await resumed).code, runsOn(here), leases(here)]).toEqual([0, 2, []]);
});

test('a pass is remembered until something changes that it may depend on', async () => {
  const here = world({ '.gitignore': '.env\nnode_modules\n', 'package.json': '{}' });
  const write = (path: string, text: string) => writeFileSync(join(here.dir, path), text);
  write('.env', 'A=1');
  mkdirSync(join(here.dir, 'node_modules'));
  const team = await here.team();
  const check = { test_passes: onBase() };
  const repeats = async (more = {}, on = team) => {
    const before = runsOn(here);
    const contract = {
      project: 'p',
      workspace: { copy: ['.env'] },
      verification: [check],
      tasks: [writes('a')],
      ...more,
    };
    expect((await on.run(contract, { solo: true })).status).toBe('accepted');
    return runsOn(here) > before;
  };
  const changes = {
    nothing: () => {},
    'a commit of the same tree': () => git(here.dir, 'commit', '--allow-empty', '-m', 'Same'),
    'the tree': () => [write('b.txt', ''), commitAll(here.dir)],
    'a copied file': () => write('.env', 'A=2'),
    'the install': () => mkdirSync(join(here.dir, 'node_modules/left-pad')),
    'another branch': () => git(here.dir, 'branch', 'release', 'HEAD~'),
    'where that stands': () => git(here.dir, 'branch', '-f', 'release', 'HEAD~2'),
    'its timeout': () => Object.assign(check, { timeout: '1h' }),
    clean: () => team.clean(),
  };
  const repeated = [];
  expect(await repeats()).toBe(true);
  for (const [name, change] of Object.entries(changes)) {
    await change();
    if (await repeats()) repeated.push(name);
  }
  expect(repeated).toEqual(Object.keys(changes).slice(2));

  const folder = join(here.dir, '.git/troupe/base-passes');
  const [file] = readdirSync(folder).map((name) => join(folder, name));
  const kept = JSON.parse(readFileSync(file, 'utf8'));
  expect(kept.format).toBe(FORMAT);
  for (const text of [JSON.stringify({ ...kept, remembered: '2020-01-01T00:00:00.000Z' }), '{"for']) {
    writeFileSync(file, text);
    expect(await repeats()).toBe(true);
  }
  await team.close();
  expect(await repeats({}, await here.team({ env: { ...here.env, DATABASE_URL: 'other' } }))).toBe(true);
});

test('a folder beside the repository that cannot be read through fails no run, and no pass is remembered', async () => {
  const [here, cwd] = [world(), scratch()];
  // Root may read any folder, but nobody can name a path this long.
  const deep = Array(12).fill('d'.repeat(200)).join('/');
  execSync(`mkdir -p a/${deep} b/${deep} && mv b a/${deep}`, { cwd });
  onTestFinished(() => void execSync('rm -rf a', { cwd }));
  const workspace = { copy: [relative(here.dir, cwd)] };
  const contract = { project: 'p', workspace, verification: [{ test_passes: onBase() }], tasks: [writes('a')] };
  const team = await here.team();
  for (const runs of [1, 2])
    expect([(await team.run(contract, { solo: true })).reason, runsOn(here)]).toEqual([null, runs]);
});

test('a green JUnit report is remembered, and one with red tests is taken anew', async () => {
  const here = world({ '.gitignore': 'report.xml\n' });
  const report = (inside: string) =>
    writeFileSync(
      join(here.outside, 'report.xml'),
      `<testsuite name="s"><testcase name="t">${inside}</testcase></testsuite>`,
    );
  const check = {
    test_passes: `${onBase()}; cp "$OUTSIDE/report.xml" .; ! grep -q failure report.xml`,
    junit: 'report.xml',
  };
  const team = await here.team();
  const run = async () => {
    const { status } = await team.run({ project: 'p', verification: [check], tasks: [writes('a')] }, { solo: true });
    return [status, runsOn(here)];
  };
  report('<failure/>');
  expect([await run(), await run()]).toEqual([
    ['accepted', 2],
    ['accepted', 4],
  ]);
  report('');
  expect([await run(), await run()]).toEqual([
    ['accepted', 5],
    ['accepted', 5],
  ]);
});

test('on a terminal the check goes on while the person thinks', async () => {
  const suite = await gate();
  const here = planned([plan([task('a')])], { settings: { verification: [{ test_passes: onBase(suite.wait) }] } });
  const screen = terminal(here, [process.execPath, troupeScript, 'write a']);
  await Promise.all([screen.shows(/Run this plan\?.*Reject/s), suite.reached()]);
  screen.type('\r');
  await screen.shows(/Run this plan\?\n.*Approve\n(?!.*Reject).*\w/s);
  suite.open();
  expect([await screen.ended, runsOn(here)]).toEqual([0, 1]);
  expect(screen.text()).toContain('1 of 1 task accepted');
});

test('while an agent works, the worktree of its review is set up', async () => {
  const worker = await gate();
  const setup = `echo >> "$OUTSIDE/setups"; touch made; test $(wc -l < "$OUTSIDE/setups") != 2 || ${worker.wait}`;
  const here = planned([plan([task('a')])], {
    settings: { review: true, workspace: { setup } },
    otherwise: `if (role === 'reviewer') return { verdict: 'pass', findings: [] }; ${waitAt(worker)} ${WRITE}`,
  });
  const running = (await here.team()).goal('write a', { yes: true });
  await worker.reached(2);
  worker.open();
  expect((await running).status).toBe('accepted');
  // The worker's, the spare and the clean room.
  expect(readFileSync(join(here.outside, 'setups'), 'utf8')).toHaveLength(3);
});
