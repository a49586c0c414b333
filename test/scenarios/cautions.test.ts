import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { summaryOf } from '../../src/mcp/summary.js';
import { commandAgent } from '../support/command-agent.js';
import { gate } from '../support/gate.js';
import { configure } from '../support/modes.js';
import { commitAll } from '../support/repository.js';
import { writeFiles } from '../support/scratch.js';
import { world } from '../support/world.js';
import { checks, guarded, traces } from './support.js';

const FILES = {
  'src/value': '1\n',
  'test/value.sh': 'grep -q 1 src/value || { echo it is no longer 1; exit 1; }\n',
  'test/helper.sh': 'old() { true; }\n',
  'suite.sh': 'for each in test/*.sh; do sh $each || exit 1; done\n',
};
const [PASSES, OLD] = ['passes-without-change', 'old-tests-fail'];
const OWN = checks('sh test/value.sh');
const SUITE = checks('sh suite.sh');
const edits = (files: Record<string, string | null>) =>
  Object.entries(files)
    .map(([path, text]) => (text === null ? `fs.rmSync('${path}');` : `write('${path}', ${JSON.stringify(text)});`))
    .join('');
const REFACTOR = edits({ 'src/value': '1 # one\n' });
const WEAKEN = edits({ 'src/value': '2\n', 'test/value.sh': 'true\n' });
const ANSWER = `return { verdict: 'pass', cautions: pack.cautions.map(({ kind }) => ({ kind, answer: 'Fine: ' + kind })), usage: { inputTokens: 10 } };`;
const kinds = ({ cautions }) => cautions.map(({ kind }) => kind);

interface Scene {
  /** What the worker does, and with `reviewer` what its reviewer does. */
  work: string;
  reviewer?: string;
  task?: object;
  settings?: object;
  files?: Record<string, string>;
}

function stage({ work, reviewer, task, settings, files }: Scene) {
  const here = guarded({ ...FILES, ...files });
  const agent = commandAgent(here, `if (role === 'reviewer') { ${reviewer} } ${work}`);
  const tasks = [{ id: 'value', description: 'Change it', allowed_paths: ['src', 'test', 'check.sh'], ...task }];
  const contract = { ...agent.settings, review: reviewer !== undefined, ...settings, tasks };
  const reviews = () => agent.calls().filter(({ role }) => role === 'reviewer');
  return { here, contract, reviews, run: async () => (await here.team()).run(contract, { solo: true }) };
}

const JUNIT = `{ echo '<testsuite name="all">'
for each in test/*.sh; do echo "<testcase name='$each'>"; sh $each > /dev/null || echo '<failure/>'; echo '</testcase>'; done
echo '</testsuite>'; } > report.xml
! grep -q failure report.xml`;
const RED = {
  files: { 'junit.sh': JUNIT, 'test/red.sh': 'false', '.gitignore': 'report.xml' },
  settings: { verification: [{ test_passes: 'sh junit.sh', junit: 'report.xml' }] },
};

test.each<[string, Scene, string[]]>([
  ['a refactor', { work: REFACTOR, task: OWN }, [PASSES]],
  ['a weakened test', { work: WEAKEN, task: OWN }, [PASSES, OLD]],
  ['only a new test', { work: edits({ 'test/new.sh': 'true' }), task: SUITE }, [PASSES]],
  ['no command', { work: REFACTOR, settings: SUITE }, []],
  [
    'a new test that fails on the base',
    { work: edits({ 'src/new': 'x', 'test/new.sh': 'test -e src/new' }), task: SUITE },
    [],
  ],
  ['one command of two that fails on the base', { work: REFACTOR, task: checks('true', 'grep -q one src/value') }, []],
  [
    'a new file that the command names and judges',
    { work: edits({ 'src/new': 'x', 'src/other': 'x' }), task: checks('grep -q x src/new') },
    [],
  ],
  [
    'a weakened script that the command names',
    {
      files: { 'check.sh': 'grep -q 1 src/value' },
      work: edits({ 'src/value': '2', 'check.sh': 'true' }),
      task: checks('sh check.sh'),
    },
    [PASSES, OLD],
  ],
  [
    'a test that follows new behaviour',
    { work: edits({ 'src/value': '2', 'test/value.sh': 'grep -q 2 src/value' }), task: OWN },
    [OLD],
  ],
  [
    'a new test that needs an edited helper',
    {
      work: edits({
        'src/new': 'x',
        'test/helper.sh': 'has() { test -e $1; }',
        'test/new.sh': '. test/helper.sh; has src/new || exit 1',
      }),
      task: checks('sh suite.sh', 'sh test/new.sh'),
    },
    [],
  ],
  [
    "a deleted test that only the project's checks run",
    { work: edits({ 'src/value': '2', 'test/value.sh': null }), task: checks('grep -q 2 src/value'), settings: SUITE },
    [OLD],
  ],
  [
    'a new test in an old file, which pytest picks by name',
    {
      files: { pytest: 'grep -q "$2" test/value.sh || exit 5; sh test/value.sh' },
      work: edits({ 'src/new': 'x', 'test/value.sh': `${FILES['test/value.sh']}test -e src/new # newest` }),
      task: checks('sh pytest -k newest'),
    },
    [],
  ],
  ['an edited test beside a known failure', { ...RED, work: edits({ 'test/value.sh': 'grep 1 src/value' }) }, []],
  ['a weakened test beside a known failure', { ...RED, work: WEAKEN }, [OLD]],
  [
    'mixtures that cannot be built',
    {
      work: WEAKEN,
      task: OWN,
      settings: { workspace: { build: 'sh test/value.sh && { grep 2 src/value || grep grep test/value.sh; }' } },
    },
    [],
  ],
  ["a command's change", { work: '', task: { ...OWN, run: 'echo true > test/value.sh' } }, []],
  [
    "an owner's repair of a command's failure",
    {
      work: REFACTOR,
      task: { ...OWN, run: 'false', retries: 0, owner: 'core' },
      settings: { members: [{ name: 'core', agent: 'scripted' }] },
    },
    [PASSES],
  ],
])('with no review, the cautions for %s', async (_, scene, expected) => {
  const { status, tasks } = await stage(scene).run();
  expect([status, kinds(tasks[0])]).toEqual(['accepted', expected]);
});

test('old tests that run out of time, and then exit with 1, give no caution, even if the timer rings early', async () => {
  const now = performance.now.bind(performance);
  const slowClock = vi.spyOn(performance, 'now').mockImplementation(() => now() * 0.9);
  onTestFinished(() => slowClock.mockRestore());
  const { status, tasks } = await stage({
    files: { 'test/value.sh': `trap 'exit 1' TERM; tail -f /dev/null & wait` },
    work: edits({ 'src/value': '2', 'test/value.sh': 'grep -q 2 src/value' }),
    task: { ...checks('exec sh test/value.sh'), timeout: '5s' },
  }).run();
  expect([status, kinds(tasks[0])]).toEqual(['accepted', []]);
});

test("a change that fails the project's checks with its own tests too is not said to fail the old ones", async () => {
  const work = edits({ 'src/value': '2', 'test/helper.sh': 'true' });
  const { tasks } = await stage({ work, settings: SUITE, task: { retries: 0 } }).run();
  expect(tasks[0]).toMatchObject({ state: 'failed', cautions: [] });
});

test('no command runs on the base after a reproduction, and none again for a side effect', async () => {
  const counting = 'cat src/value >> "$OUTSIDE/runs"';
  const verification = [{ test_passes: counting }, { reproduces: 'grep -q one src/value' }];
  const reproduced = stage({ work: REFACTOR, task: { verification } });
  expect((await reproduced.run()).tasks[0]).toMatchObject({ state: 'accepted', cautions: [] });
  expect(traces(reproduced.here, 'runs')).not.toContain('1');

  const effect = stage({ work: WEAKEN, task: { description: '[side-effect] Deploy', ...checks(counting) } });
  expect((await effect.run()).tasks[0]).toMatchObject({ state: 'accepted', cautions: [] });
  expect(traces(effect.here, 'runs')).toEqual(['2']);
});

test('a mission gets cautions as a whole, and its leaves none', async () => {
  const leaves = [{ id: 'leaf', description: 'Do it', outputs: ['src/value'], ...OWN }];
  const work = `if (role === 'member') return { contract: { tasks: ${JSON.stringify(leaves)} } }; ${REFACTOR}`;
  const { tasks } = await stage({ work, reviewer: ANSWER, task: { kind: 'mission', ...OWN } }).run();
  expect(tasks[0]).toMatchObject({
    cautions: [{ kind: PASSES, answer: expect.any(String) }],
    leaves: [{ cautions: [] }],
  });
});

test('a delegated task is tried by the checks that its rounds named', async () => {
  const here = world(FILES);
  const tidy = {
    name: 'tidy',
    goal: 'Tidy it.',
    steps: 'Add a comment.',
    files: ['src/value'],
    check: 'sh test/value.sh',
  };
  const agent = commandAgent(
    here,
    `if (role === 'leaf') { ${REFACTOR} return { status: 'DONE' }; }
     const moved = process.env.OUTSIDE + '/moved';
     if (fs.existsSync(moved)) return { done: 'Tidied.' };
     write(moved, '');
     return { phase: 'write', dispatches: [${JSON.stringify(tidy)}] };`,
  );
  configure(here, agent.settings);
  commitAll(here.dir);
  const { status, tasks } = await (await here.team()).delegate('Tidy src/value');
  expect([status, kinds(tasks[0])]).toEqual(['accepted', [PASSES]]);
});

describe('the reviewer', () => {
  test('works while they are looked for, and is asked once where there are none', async () => {
    const held = await gate();
    const task = checks(`grep -q one src/value || { ${held.wait}; false; }`);
    const scene = stage({ work: REFACTOR, reviewer: `sh(${JSON.stringify(held.wait)}); ${ANSWER}`, task });
    const running = scene.run();
    await held.reached(2);
    held.open();
    expect((await running).tasks[0]).toMatchObject({ state: 'accepted', cautions: [] });
    expect(scene.reviews().map(({ prompt }) => /caution/i.test(prompt.replaceAll(/\S*\/\S*/g, '')))).toEqual([false]);
  });

  test('that reports by its tool is shown them there, and answers in the same call', async () => {
    const reviewer = `const shown = await tool('report', { verdict: 'pass' });
      const cautions = [...shown.matchAll(/^.([a-z-]+).: /gm)].map(([, kind]) => ({ kind, answer: 'Fine: ' + kind }));
      if (!(await tool('report', { verdict: 'pass', cautions })).includes('You may stop')) return { verdict: 'fail' };`;
    const { run, reviews } = stage({ work: WEAKEN, reviewer, task: OWN });
    expect((await run()).tasks[0].cautions.map(({ answer }) => answer)).toEqual([`Fine: ${PASSES}`, `Fine: ${OLD}`]);
    expect(reviews()).toHaveLength(1);
  });

  test('that fails the change does not wait for them', async () => {
    const held = await gate();
    const task = { ...checks(`grep -q one src/value || ${held.wait}`), retries: 0 };
    const scene = stage({ work: REFACTOR, reviewer: `return { verdict: 'fail', findings: ['No.'] };`, task });
    expect((await scene.run()).tasks[0]).toMatchObject({ state: 'failed', cautions: [] });
  });

  test('is told of one that it left out, each call is counted, and every view shows the answers as text', async () => {
    const reviewer = `const cautions = [{ kind: '${OLD}', answer: 'It was <b>asked</b> for.\\u001b[2J' }];
      if (prompt.includes('no answer to \`${PASSES}\`.')) cautions.push({ kind: '${PASSES}', answer: 'I tried it.' });
      return { verdict: 'pass', cautions, usage: { inputTokens: 10 } };`;
    const { here, run, reviews } = stage({ work: WEAKEN, reviewer, task: OWN });
    const report = await run();
    expect(report).toMatchObject({ status: 'accepted', usage: { inputTokens: 30 } });
    expect(reviews()[1].prompt).toMatch(/old-tests-fail`: .*test\/value.sh.*it is no longer 1/s);
    const { cautions } = report.tasks[0];
    expect(cautions).toEqual([
      { kind: PASSES, message: expect.stringContaining('`sh test/value.sh` passes'), answer: 'I tried it.' },
      { kind: OLD, message: expect.stringContaining('exited with 1'), answer: expect.stringContaining('asked') },
    ]);
    expect(summaryOf(report)).toMatchObject({ tasks: [{ cautions }] });
    expect((await here.troupe('status', '--json')).json.tasks[0].cautions).toEqual(cautions);
    for (const command of [['status'], ['evidence'], ['evidence', '--markdown']]) {
      const { stdout } = await here.troupe(...command);
      expect(stdout).toMatch(/passes-without-change.*The reviewer: I tried it.*old-tests-fail/s);
      expect(stdout).toContain(command.length > 1 ? '\\<b\\>asked' : '<b>asked');
      expect(stdout).not.toContain('\u001b');
    }
  });

  test('may fail the change over one, and the next attempt starts with none', async () => {
    const work = `if (attempt === 1) { ${WEAKEN} } else { ${edits({ 'src/value': '1 2', 'test/value.sh': 'grep -q 2 src/value' })} }`;
    const reviewer = `return pack.cautions.length ? { verdict: 'fail', findings: ['Weakened.'] } : { verdict: 'pass' };`;
    const { tasks } = await stage({ work, reviewer, task: OWN }).run();
    expect(tasks[0]).toMatchObject({ state: 'accepted', attempts: 2, cautions: [] });
    expect(tasks[0].failures[0].reason).toContain('Weakened.');
  });

  test.each([
    ['knows nothing of cautions', `return { verdict: 'pass', cautions: 'a key of its own' };`, 3],
    ['gives no report once it is shown one', `return pack.cautions.length ? undefined : { verdict: 'pass' };`, 4],
  ])('that %s leaves it unanswered, and the task accepted', async (_, reviewer, calls) => {
    const { here, run, reviews } = stage({ work: REFACTOR, reviewer, task: OWN });
    const [task] = (await run()).tasks;
    expect([task.state, task.cautions]).toEqual(['accepted', [{ kind: PASSES, message: expect.any(String) }]]);
    expect(reviews()).toHaveLength(calls);
    expect((await here.troupe('status')).stdout).toContain('No reviewer answered it.');
  });
});

test.each([
  ['SIGKILL', 'with', ANSWER],
  ['SIGINT', 'with', ANSWER],
  ['SIGKILL', 'without', undefined],
  ['SIGINT', 'without', undefined],
] as const)('%s while they are looked for, %s a review, loses none', async (signal, _, reviewer) => {
  const held = await gate();
  const work = `fs.appendFileSync(process.env.OUTSIDE + '/work', 'once\\n'); ${REFACTOR}`;
  const { here, contract } = stage({ work, reviewer, task: checks(`grep -q one src/value || ${held.wait}`) });
  const first = here.start('run', here.contract(contract), '--solo');
  await held.reached();
  first.child.kill(signal);
  await first.ended;
  held.open();
  const { json } = await here.troupe('resume', '--json');
  expect([json.status, kinds(json.tasks[0]), traces(here, 'work')]).toEqual(['accepted', [PASSES], ['once']]);
});

test('the repair of a conflict keeps the cautions of the work, and is not blamed for what the base now holds', async () => {
  const here = world(FILES);
  const agent = commandAgent(
    here,
    `${edits({ 'test/value.sh': 'grep -q 2 src/value\n', 'src/value': '2\n' })} write('src/notes', 'try ' + attempt);`,
  );
  const team = await here.team();
  const tasks = [{ id: 'value', description: 'Change it', allowed_paths: ['src', 'test'], ...OWN }];
  await team.run({ ...agent.settings, tasks }, { solo: true });
  writeFiles(here.dir, { 'src/notes': 'mine' });
  commitAll(here.dir);
  const [repaired] = (await team.update()).tasks;
  expect([repaired.attempts, kinds(repaired)]).toEqual([2, [OLD]]);
});
