import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { git } from '../../support/repository.js';
import { terminal } from '../../support/terminal.js';
import { states, troupeScript, world } from '../../support/world.js';
import { plan, planned, task, WRITE } from './planner.js';

const usage = (inputTokens: number) => ({ usage: { inputTokens, outputTokens: 0 } });

test('a goal waits with nothing run, then goes through parallel leaves, a repaired finding and integration', async () => {
  const tasks = [task('a', { verification: [{ test_passes: 'test -s a.txt' }] }), task('b')];
  const place = planned([plan(tasks, usage(700))], {
    files: { 'AGENTS.md': 'Indent with tabs.\n', Makefile: 'lint:\n\tnode lint.js\n' },
    settings: {
      review: true,
      members: [{ name: 'bee', domain: 'the letter b', paths: ['b.txt'] }],
      workspace: { setup: 'touch "$OUTSIDE/set-up"' },
    },
    before: `write('planner-was-here.txt', '');`,
    // Each first leaf goes on only once the other has begun.
    otherwise: `
      if (role === 'reviewer') return fs.readFileSync(task + '.txt', 'utf8') === 'draft of a'
        ? { verdict: 'fail', findings: [{ file: 'a.txt', line: 1, text: 'It is only a draft.' }] } : { verdict: 'pass' };
      write(process.env.OUTSIDE + '/began-' + task, '');
      while (!['a', 'b'].every((id) => fs.existsSync(process.env.OUTSIDE + '/began-' + id))) sh('sleep 0.05');
      write(task + '.txt', (prompt.includes('It is only a draft.') ? 'final ' : 'draft of ') + task);
      return { status: 'DONE' };`,
  });
  place.guardCheckout();

  const waiting = await place.troupe('write the letters', '--json');
  expect(waiting.code).toBe(3);
  expect(waiting.json).toMatchObject({ status: 'waiting', branch: null, usage: { inputTokens: 700 } });
  expect(states(waiting.json)).toEqual({ a: 'pending', b: 'pending' });
  expect(waiting.stderr).toContain('troupe approve');
  expect(place.callsOf('leaf')).toEqual([]);
  expect(existsSync(join(place.outside, 'set-up'))).toBe(false);
  expect(git(place.dir, 'for-each-ref', 'refs/heads/troupe', 'refs/troupe')).toBe('');
  for (const told of ['write the letters', 'README.md', 'Indent with tabs.', '`make lint`', 'the letter b'])
    expect(place.prompts()[0]).toContain(told);
  expect(place.prompts()[0]).not.toMatch(/\{\{|## Answers|## Your last answer/);

  const { stdout } = await place.troupe('status');
  for (const shown of ['Intent: feature', 'Level: L2', 'Batches: a, b', 'Critical path', 'Risks', 'test -s a.txt'])
    expect(stdout).toContain(shown);

  const file = join(place.dir, '.task-manifest/task-contract.yaml');
  writeFileSync(file, readFileSync(file, 'utf8').replace('test -s a.txt', 'exit 1'));
  const { code, json } = await place.troupe('approve', '--json');
  expect(code).toBe(0);
  expect(json).toMatchObject({
    run: waiting.json.run,
    status: 'accepted',
    usage: { inputTokens: 700 },
    checks: { head: { passed: true } },
    tasks: [
      { owner: 'leader', attempts: 2 },
      { owner: 'bee', attempts: 1 },
    ],
  });
  expect(existsSync(join(place.outside, 'set-up'))).toBe(true);
  expect(git(place.dir, 'show', `${json.branch}:a.txt`)).toBe('final a');
  expect(git(place.dir, 'diff', '--name-only', 'main', json.branch)).toBe('a.txt\nb.txt');
});

test('a stage relay and a cycle go back together, and the second contract runs', async () => {
  const faulty = [
    task('a', { depends_on: ['b'] }),
    task('b', { depends_on: ['a'] }),
    task('look', { depends_on: ['a'], outputs: [{ file: 'review.md' }] }),
  ];
  const place = planned([plan(faulty), plan([task('a'), task('b')])]);
  const team = await place.team();
  const report = await team.goal('write the letters', { yes: true });
  expect(states(report)).toEqual({ a: 'accepted', b: 'accepted' });
  const [, second] = place.prompts();
  for (const told of ['try 2 of 3', 'a -> b -> a', 'stage-relay', 'seems to use nothing'])
    expect(second).toContain(told);
  expect(await team.members()).toEqual([]);
});

test('nonsense, nothing and a cut-off answer end the run with the cause; resumed, JSON in prose is understood', async () => {
  const whole = JSON.stringify(plan([task('a')]));
  const place = planned([
    'I cannot help with that.',
    '',
    whole.slice(0, -20),
    `Here:\n\`\`\`json\n${whole}\n\`\`\`\nDone.`,
  ]);
  const team = await place.team();
  const failed = await team.goal('write a letter');
  expect(failed).toMatchObject({ status: 'failed', reason: expect.stringMatching(/3 tries.*cut off/) });
  expect(place.prompts()[1]).toContain('holds no JSON object');
  expect(place.prompts()[2]).toContain('You gave no report');

  expect(await team.resume()).toMatchObject({ status: 'waiting', waitsFor: 'approval', tasks: [{ id: 'a' }] });
  expect(await team.reject()).toMatchObject({ status: 'cancelled', branch: null });
  await expect(team.approve()).rejects.toThrow('nothing to approve');
});

test('the planner must ask when much is open, hears what to change, and answers a question', async () => {
  const vague = plan([task('a')], { intent: { kind: 'feature', ambiguities: ['one', 'two', 'three'] } });
  const place = planned([
    vague,
    { question: 'Which letter?' },
    plan([task('a')]),
    plan([task('z')]),
    { level: 'L1', answer: 'In README.md.' },
  ]);
  const team = await place.team();
  expect(await team.goal('write a letter')).toMatchObject({ waitsFor: 'answer', reason: 'Which letter?' });
  expect(place.prompts()[1]).toContain('you must ask: give one');
  expect(await team.answer('The first.')).toMatchObject({ waitsFor: 'approval', tasks: [{ id: 'a' }] });
  expect(await team.answer('No, the last.')).toMatchObject({ waitsFor: 'approval', tasks: [{ id: 'z' }] });
  expect(place.prompts()[3]).toMatch(/Answer: The first\..*a\.txt.*- No, the last\./s);
  expect(await team.cancel()).toMatchObject({ status: 'cancelled' });

  expect(await team.goal('where is it described?')).toMatchObject({
    status: 'accepted',
    branch: null,
    goal: { state: 'answered', reason: 'In README.md.' },
  });
});

test("planning is under the budget, waits out a provider's limit, and its cost counts against the work", async () => {
  const limited = { fault: { kind: 'limited', message: 'Slow down.', retryAfterMs: 1 } };
  const place = planned([limited, plan([], usage(60_000)), plan([task('a')], usage(60_000))]);
  const team = await place.team();
  const stopped = await team.goal('write a letter', { budget: { tokens: 100_000 } });
  expect(stopped).toMatchObject({ status: 'waiting', waitsFor: 'budget' });
  expect(place.prompts()).toHaveLength(2);
  expect(place.prompts()[1]).not.toContain('try 2');

  expect(await team.resume({ budget: { tokens: 500_000 } })).toMatchObject({ waitsFor: 'approval' });
  const report = (await place.troupe('approve', '--budget', '130k', '--json')).json;
  expect(report.goal?.warning).toContain('120,000 tokens');
  expect(report.tasks).toMatchObject([
    { state: 'waiting', reason: expect.stringContaining("120000 of the budget's 130000") },
  ]);
});

test("at L3 a new member gets a mission, and a bug fix's reproduction is seen to fail first", async () => {
  const fix = task('api/fix', {
    id: 'fix',
    kind: 'mission',
    owner: 'api',
    allowed_paths: ['test'],
    verification: [{ reproduces: 'sh test/fix.sh' }],
  });
  const contract = { members: [{ name: 'api', domain: 'the API', paths: ['api'] }], tasks: [fix, task('b')] };
  const place = planned([plan([], { level: 'L3', intent: { kind: 'bug-fix' }, contract })], {
    otherwise: `if (role === 'member') return { status: 'DONE' };
      if (task === 'fix') write('test/fix.sh', 'test -s api/fix.txt'); ${WRITE}`,
  });
  const team = await place.team();
  const report = await team.goal('mend the API', { yes: true });
  expect(states(report)).toEqual({ fix: 'accepted', b: 'accepted' });
  expect(report.tasks[0].evidence).toContainEqual(expect.objectContaining({ on: 'base', exitCode: 1 }));
  expect(await team.members()).toMatchObject([{ name: 'api', domain: 'the API' }]);
});

test('a goal survives kill -9 in the middle of planning', async () => {
  const place = planned([plan([task('a')])], {
    before: `const mark = process.env.OUTSIDE + '/called'; if (!fs.existsSync(mark)) { write(mark, ''); sh('sleep 600'); }`,
  });
  const { child, ended } = place.start('write a letter');
  await vi.waitUntil(() => existsSync(join(place.outside, 'called')), { timeout: 100_000 });
  child.kill('SIGKILL');
  await ended;
  const team = await place.team();
  expect(await team.resume({ yes: true })).toMatchObject({ status: 'accepted', goal: { text: 'write a letter' } });
});

test('on a terminal a person answers, asks for a change and approves', async () => {
  const place = planned([{ question: 'Which letter?' }, plan([task('a')]), plan([task('z')])]);
  const screen = terminal(place, [process.execPath, troupeScript, 'write a letter']);
  await screen.shows(/Which letter\?.*Your answer/s);
  screen.type('The first.\r');
  await screen.shows(/a\.txt.*Run this plan\?.*Reject/s);
  screen.type('\x1b[B');
  await screen.shows(/[●>] Say what to change/);
  screen.type('\r');
  await screen.shows(/What should change\?/);
  screen.type('The last.\r');
  await screen.shows(/z\.txt.*Run this plan\?.*Reject/s);
  screen.type('\r');
  expect(await screen.ended).toBe(0);
  expect(screen.text()).toContain('1 of 1 task accepted');
  expect(place.callsOf('leaf').map((call) => call.task)).toEqual(['z']);
});

test("plan writes a goal's contract and stops, and keeps one that a person wrote", async () => {
  const place = planned([plan([task('a'), task('b')])], { files: { '.task-manifest/task-contract.yaml': 'mine\n' } });
  expect((await place.troupe('plan', 'write the letters', '--yes')).code).toBe(0);
  expect(place.callsOf('leaf')).toEqual([]);
  expect((await place.troupe('check', '--json')).json).toMatchObject({ ok: true, batches: [['a', 'b']] });
  const [kept] = git(place.dir, 'ls-files', '--others', '.task-manifest/task-contract.*.yaml').split('\n');
  expect(readFileSync(join(place.dir, kept), 'utf8')).toBe('mine\n');
});

test.each([
  [['stauts', 'extra'], 'Did you mean "status"?'],
  [['add', 'CSV', 'export'], 'in quotes'],
  [['plan', 'missing.yaml'], 'missing.yaml'],
])('%j is never a goal', async (args, message) => {
  const place = world();
  expect(await place.troupe(...args)).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
  expect(existsSync(join(place.dir, '.git/troupe'))).toBe(false);
});
