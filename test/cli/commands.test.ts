import { existsSync, mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { gate } from '../support/gate.js';
import { commitAll, git } from '../support/repository.js';
import { scratch, writeFiles } from '../support/scratch.js';
import { states, troupeScript, world, worldIn, writes } from '../support/world.js';

const two = { tasks: [writes('a'), writes('b', undefined, { depends_on: ['a'], run: 'cp a.txt b.txt' })] };

it('runs the example with no arguments', async () => {
  const w = worldIn(scratch());
  const { code, stdout, stderr } = await w.startNode([troupeScript], { env: { TMPDIR: w.outside } }).ended;
  expect(code).toBe(0);
  expect(stderr).toContain('workers are plain commands');
  expect(stderr).toContain('taxes -> billing: receipt for tax');
  expect(stdout).toMatch(/tax, attempt 1: not accepted[\s\S]*4 of 4 tasks accepted/);
  const [, dir, branch] = /git -C (\S+) log --stat (\S+)/.exec(stdout);
  expect(git(dir, 'show', `${branch}:src/tax.js`)).toContain('Math.round');
});

describe('before anything runs', () => {
  it('gives all the faults of a contract at once, and starts nothing', async () => {
    const w = world({
      'plan.yaml':
        'tasks:\n  - id: a\n    description: A\n    depends_on: [bb]\n    outputs: [../a]\n  - id: b\n    descripton: B\n    outputs: [b]\n',
    });
    const { code, json, stderr } = await w.troupe('--json', 'run', 'plan.yaml');
    expect(code).toBe(2);
    expect(json.errors.map(({ code, line }) => `${code} ${line}`)).toEqual(
      expect.arrayContaining(['unknown-dependency 4', 'bad-path 5', 'schema 7']),
    );
    expect(stderr).toContain('plan.yaml:4:18');
    expect(existsSync(join(w.dir, '.git/troupe'))).toBe(false);
  });

  it('checks and plans with no repository, and runs only in one', async () => {
    const above = scratch();
    for (const name of ['.git', 'project']) mkdirSync(join(above, name));
    const w = worldIn(join(above, 'project'));
    const file = w.contract(two);
    expect((await w.troupe('check', file, '--json')).json).toMatchObject({
      ok: true,
      batches: [['a'], ['b']],
      criticalPath: ['a', 'b'],
    });
    expect(await w.troupe('run', file)).toMatchObject({ code: 2, stderr: expect.stringContaining('git init') });
    const ignores = (code, flag) => ({ code, stderr: expect.stringContaining(`--${flag} is ignored`) });
    expect(await w.troupe('status', '--budget', '5usd')).toMatchObject(ignores(2, 'budget'));
    for (const command of ['status', 'approve'])
      expect(await w.troupe(command)).toMatchObject({ code: 2, stderr: expect.stringContaining('has no team') });
    expect(readdirSync(w.dir)).toEqual([]);
    expect(await w.troupe('plan', file, '--agent', 'codex')).toMatchObject(ignores(0, 'agent'));
    expect(readdirSync(join(w.dir, '.task-manifest'), { recursive: true }).sort()).toEqual([
      'prompts',
      'prompts/task-a.md',
      'prompts/task-b.md',
      'topology.md',
    ]);

    git(w.dir, 'init', '--quiet');
    expect(await w.troupe('run', file)).toMatchObject({ code: 2, stderr: expect.stringMatching(/^error: .*commit/) });
  });

  it('answers a slip, a dead server and a missing one in one sentence', async () => {
    const w = world();
    const closed = createServer().listen(0, '127.0.0.1');
    await new Promise((listening) => closed.on('listening', listening));
    const { port } = closed.address() as { port: number };
    closed.close();
    const results = await Promise.all([
      w.troupe('stauts'),
      w.troupe('status', '--nats', `nats://me:hunter2@127.0.0.1:${port}`),
      w.startNode([troupeScript, 'status'], { env: { TROUPE_NATS_SERVER: join(w.outside, 'absent') } }).ended,
      w.troupe('run', '--concurrency', 'many', w.contract(two)),
      w.troupe('-C', 'absent', 'status'),
      w.troupe('env'),
      w.troupe('README.md'),
    ]);
    expect(results.map(({ code }) => code)).toEqual(results.map(() => 2));
    for (const { stderr } of results) expect(stderr).toMatch(/^error: [^\n]+\n$/);
    expect(results[0].stderr).toContain('Did you mean "status"?');
    expect(results[6].stderr).toContain('`troupe run README.md`');
    expect(results[1].stderr).not.toContain('hunter2');
  });

  it("points a wrong option to the command's own help", async () => {
    expect((await world().troupe('--team', 'run', 'resume', '--solo')).stderr).toContain('`troupe resume --help`');
  });

  it('refuses piped items that are not UTF-8', async () => {
    const { child, ended } = world().start('map', 'Read {}', '--plan-only');
    child.stdin.end(Buffer.from('\ufeffREADME.md\r\n', 'utf16le'));
    expect(await ended).toMatchObject({ code: 2, stderr: expect.stringContaining('not UTF-8') });
  });
});

it('takes a run through approval, evidence and verification to the branch of a user with no git identity', async () => {
  const w = world();
  const tasks = [
    writes('a', undefined, { run: 'echo working on a; echo a > a.txt', verification: [{ manual: 'Read a.txt.' }] }),
    two.tasks[1],
  ];
  const waiting = await w.troupe('run', w.contract({ tasks }), '--yes');
  expect(waiting).toMatchObject({ code: 3, stdout: expect.stringContaining('troupe approve a') });

  const { code, json } = await w.troupe('-C', w.dir, 'approve', '--json');
  expect({ code, ...json }).toMatchObject({
    code: 0,
    status: 'accepted',
    base: git(w.dir, 'rev-parse', 'main'),
    head: git(w.dir, 'rev-parse', json.branch),
  });
  expect(json.usage).toEqual({ inputTokens: 0, outputTokens: 0, usd: null });

  const [markdown, logs, members] = await Promise.all([
    w.troupe('evidence', '--markdown'),
    w.troupe('logs', 'a'),
    w.troupe('members', '--json'),
  ]);
  expect(markdown.stdout).toMatch(/\| pass \| tester approved/);
  expect(logs.stdout).toMatch(/a -> b receipt[\s\S]*working on a/);
  expect(members.json.members).toMatchObject([
    { name: 'a', status: 'asleep' },
    { name: 'b', status: 'asleep' },
  ]);

  git(w.dir, 'checkout', '--quiet', json.branch);
  writeFiles(w.dir, { 'a.txt': 'tampered\n', '.git/info/exclude': '.task-manifest\n' });
  commitAll(w.dir);
  git(w.dir, 'checkout', '--quiet', 'main');
  const tampered = await w.troupe('verify', '--json');
  expect({ code: tampered.code, ...tampered.json }).toMatchObject({
    code: 1,
    ok: false,
    mismatches: [{ task: 'a', path: 'a.txt' }],
  });
  expect(await w.troupe('apply')).toMatchObject({ code: 2, stderr: expect.stringContaining('was not checked') });

  git(w.dir, 'branch', '--force', json.branch, json.head);
  expect((await w.troupe('apply')).code).toBe(0);
  expect(readFileSync(join(w.dir, 'b.txt'), 'utf8')).toBe('a\n');
});

it('leaves a run in the background, cancels it from another command, and takes it up again', async () => {
  const w = world();
  const slow = await gate();
  const tasks = [
    writes('a', undefined, { run: `echo a > a.txt; ${slow.wait}` }),
    two.tasks[1],
    writes('c', undefined, { run: `${slow.wait}; echo > c.txt` }),
  ];
  expect((await w.troupe('run', w.contract({ tasks }), '--detach', '--json')).json.status).toBe('running');
  await slow.reached(2);
  expect(states((await w.troupe('cancel', 'c', '--json')).json)).toEqual({
    a: 'running',
    b: 'pending',
    c: 'cancelled',
  });
  const { code, json } = await w.troupe('cancel', '--json');
  expect([code, json.status, states(json)]).toEqual([
    1,
    'cancelled',
    { a: 'cancelled', b: 'cancelled', c: 'cancelled' },
  ]);
  expect(git(w.dir, 'show', `${json.tasks[0].saved}:a.txt`)).toBe('a');
  slow.open();
  expect((await w.troupe('retry', '--json')).json.status).toBe('accepted');
});

it('serves a team until it is stopped, and refuses a worker that would start a run', async () => {
  const w = world();
  const host = w.start('host');
  await host.printed('Serving');
  expect((await w.troupe('env')).stdout).toMatch(/^export NATS_URL=nats:\/\/\w+@127\.0\.0\.1:\d+\n/);
  const inner = `node '${troupeScript}' -C '${w.dir}' run '${w.contract(two)}' 2> a.txt; echo $? >> a.txt`;
  const { json } = await w.troupe(
    'run',
    '--solo',
    '--json',
    w.contract({ tasks: [writes('a', undefined, { run: inner })] }),
  );
  expect(git(w.dir, 'show', `${json.branch}:a.txt`)).toMatch(
    /A worker cannot start a leaf, a member or a run[\s\S]*\n2$/,
  );
  expect(await w.troupe('send', 'aa', 'Hello')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('Did you mean "a"'),
  });
  host.child.kill('SIGTERM');
  expect((await host.ended).code).toBe(143);
});

it('names a run in its advice once that is no longer the latest', async () => {
  const w = world();
  const team = await w.team();
  const contract = { tasks: ['a', 'b'].map((id) => writes(id, undefined, { verification: [{ manual: 'Read it.' }] })) };
  const { run } = await team.run(contract);
  await team.run({ tasks: [{ id: 'later', description: 'Answer', run: () => 42 }] }, { solo: true });
  const [status, approved] = [await w.troupe('status', run), await w.troupe('approve', '--run', run, 'a')];
  for (const { stdout } of [status, approved]) expect(stdout).toContain(`troupe approve --run ${run} b`);
});

it('says where a boundary is set when a task has failed on it', async () => {
  const w = world();
  const task = writes('a', undefined, { run: 'touch a.txt stray.txt', retries: 0 });
  expect((await w.troupe('run', '--solo', w.contract({ tasks: [task] }))).stdout).toContain('`allowed_paths`');
});

it('warns a new run of one that was interrupted, and not of its own uncommitted contract', async () => {
  const w = world();
  const team = await w.team();
  const earlier = await team.submit(two);
  await team.idle();
  writeFiles(w.dir, { 'plan.yaml': JSON.stringify(two), 'troupe.yaml': 'concurrency: 2\n', 'draft.txt': '' });
  const { code, stderr } = await w.troupe('run', 'plan.yaml');
  expect(code).toBe(0);
  expect(stderr).toContain(`\`troupe resume ${earlier}\``);
  expect(stderr).toContain('uncommitted changes (draft.txt)');
});
