import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { madeUpKey, needsAgent, scriptedAgent } from '../../support/agents.js';
import { commandAgent } from '../../support/command-agent.js';
import { httpError, inOrder, run, say, scriptedModel, write } from '../../support/model.js';
import { git } from '../../support/repository.js';
import { states, world, writes } from '../../support/world.js';

const agentTask = (id, more = {}) => ({ id, description: `Write ${id}.txt`, outputs: [`${id}.txt`], ...more });
const done = { status: 'DONE', summary: 'Done.' };

it('has Claude Code do a task beside commands, and stores its key nowhere', async (context) => {
  needsAgent('claude', context);
  const w = world();
  w.guardCheckout();
  const model = await scriptedModel(
    inOrder(write('greeting.txt', 'hello\n'), run('env'), say({ ...done, summary: `I used ${madeUpKey}.` })),
  );
  const report = await (await w.team()).run({
    agents: { coder: scriptedAgent('claude', model) },
    review: false,
    tasks: [
      agentTask('greeting', { agent: 'coder' }),
      writes('copy', undefined, { depends_on: ['greeting'], run: 'cp greeting.txt copy.txt' }),
    ],
  });
  expect(report).toMatchObject({ status: 'accepted', usage: { inputTokens: 300, outputTokens: 30 } });
  expect(git(w.dir, 'show', `${report.branch}:copy.txt`)).toBe('hello');
  expect(model.prompts[0]).toContain('Your ROLE_TYPE is sub-agent.');
  expect(() =>
    execFileSync('grep', ['-rl', madeUpKey, join(w.dir, '.git'), join(w.dir, '.task-manifest')], { encoding: 'utf8' }),
  ).toThrow();
});

it('says how to get an agent before any work starts', async () => {
  const team = await world().team();
  await expect(team.run({ tasks: [agentTask('a'), writes('b')] })).rejects.toThrow('npm install -g');
  expect(await team.runs()).toEqual([]);
});

describe('review', () => {
  it('returns findings to the owner, discards the edits of the reviewer, and passes over commands', async () => {
    const w = world();
    const agent = commandAgent(
      w,
      `if (role !== 'reviewer') { write('a.txt', attempt === 1 ? 'sloppy' : 'neat'); return { status: 'DONE', summary: 'MY REASONING' }; }
       const isNeat = prompt.includes('+neat');
       write('a.txt', 'by the reviewer');
       if (!prompt.includes('could not be used')) return void console.log('Looks fine, I suppose.');
       return isNeat ? { verdict: 'pass' } : { verdict: 'fail', findings: [{ file: 'a.txt', line: 1, text: 'It is sloppy.' }] };`,
    );
    const report = await (await w.team()).run({
      ...agent.settings,
      review: undefined,
      tasks: [agentTask('a', { acceptance_criteria: ['It is neat.'] }), writes('b')],
    });
    expect(report).toMatchObject({ status: 'accepted', tasks: [{ attempts: 2 }, {}] });
    expect(git(w.dir, 'show', `${report.branch}:a.txt`)).toBe('neat');
    expect(report.tasks[0].evidence).toContainEqual(expect.objectContaining({ kind: 'review', passed: true }));
    const calls = agent.calls();
    expect(calls.map(({ role }) => role)).toEqual(['leaf', 'reviewer', 'reviewer', 'leaf', 'reviewer', 'reviewer']);
    expect(calls[1].prompt).toMatch(/It is neat\.[\s\S]*\+sloppy/);
    expect(JSON.stringify(calls[1])).not.toContain('MY REASONING');
    expect(calls[3].prompt).toContain('`a.txt:1`: It is sloppy.');
  });

  it('stops with the cause and keeps the work when the reviewer never makes sense', async () => {
    const w = world();
    const agent = commandAgent(w, `if (role === 'leaf') write('a.txt', 'work');`);
    const report = await (await w.team()).run(
      { ...agent.settings, review: true, tasks: [agentTask('a')] },
      { solo: true },
    );
    expect(report.tasks[0]).toMatchObject({
      state: 'failed',
      attempts: 1,
      reason: expect.stringContaining('no usable report in 3 tries'),
    });
    expect(git(w.dir, 'show', `${report.tasks[0].saved}:a.txt`)).toBe('work');
  });
});

describe('a provider', () => {
  it('that is limited in mid-task costs no attempt and no edit; one that refuses the key stops its task at once', async () => {
    const w = world();
    const limited = commandAgent(
      w,
      `if (fs.existsSync('a.txt')) { fs.appendFileSync('a.txt', ' second'); return { status: 'DONE', summary: '' }; }
       write('a.txt', 'first');
       return { fault: { kind: 'limited', message: 'Usage limit reached', retryAfterMs: 1 } };`,
    );
    const model = await scriptedModel(() => httpError(401, 'Bad key'));
    const events = [];
    const report = await (await w.team()).run(
      {
        agents: { limited: limited.entry, refused: scriptedAgent('openai-compatible', model) },
        review: false,
        tasks: [agentTask('a', { agent: 'limited' }), agentTask('b', { agent: 'refused' }), writes('c')],
      },
      { onEvent: (event) => events.push(event) },
    );
    expect(report.tasks).toMatchObject([
      { state: 'accepted', attempts: 1 },
      { state: 'failed', attempts: 1, reason: expect.stringContaining('Bad key') },
      { state: 'accepted' },
    ]);
    expect(git(w.dir, 'show', `${report.branch}:a.txt`)).toBe('first second');
    expect(model.turns).toHaveLength(1);
    expect(new Set(limited.calls().map(({ prompt }) => prompt)).size).toBe(2);
  });
});

describe('a budget', () => {
  it('launches only what it covers, remembers what was spent across a restart, and goes on when raised', async () => {
    const w = world();
    const agent = commandAgent(
      w,
      `write(task + '.txt', task); return { status: 'DONE', summary: '', usage: { inputTokens: 35000, outputTokens: 5000, usd: 0.5 } };`,
    );
    const first = await w.team();
    const report = await first.run({
      ...agent.settings,
      budget: { tokens: 100_000 },
      tasks: ['a', 'b', 'c'].map((id) => agentTask(id)),
    });
    expect(report).toMatchObject({ status: 'waiting', usage: { inputTokens: 70_000, outputTokens: 10_000, usd: 1 } });
    expect(report.tasks.filter(({ waitsFor }) => waitsFor === 'budget')).toMatchObject([
      { state: 'waiting', attempts: 0 },
    ]);
    await first.close();

    const second = await w.team();
    expect((await second.resume({ budget: { tokens: 120_000 } })).status).toBe('waiting');
    expect((await second.resume({ budget: { tokens: 130_000, usd: 1.2 } })).status).toBe('waiting');
    expect(agent.calls()).toHaveLength(2);
    expect(await second.resume({ budget: { usd: 2 } })).toMatchObject({ status: 'accepted', usage: { usd: 1.5 } });
  });

  it('stops an agent that spends it as it goes, keeps its files, and shows an unknown cost as unknown', async () => {
    const w = world();
    let endless = true;
    const model = await scriptedModel(({ results }) =>
      !endless ? say(done) : results.length === 0 ? write('a.txt', 'kept') : run('true'),
    );
    const team = await w.team();
    const settings = {
      agents: { cheap: scriptedAgent('openai-compatible', model) },
      default_agent: 'cheap',
      review: false,
    };
    const report = await team.run(
      { ...settings, budget: { tokens: 500, reserve: 200 }, tasks: [agentTask('a')] },
      { solo: true },
    );
    expect(report).toMatchObject({
      status: 'waiting',
      usage: { usd: null },
      tasks: [{ waitsFor: 'budget', attempts: 1 }],
    });
    expect(report.usage.inputTokens + report.usage.outputTokens).toBeGreaterThanOrEqual(500);

    endless = false;
    const resumed = await team.resume({ budget: { tokens: 1_000_000 } });
    expect(resumed).toMatchObject({ status: 'accepted', tasks: [{ attempts: 1 }] });
    expect(git(w.dir, 'show', `${resumed.branch}:a.txt`)).toBe('kept');
  });
});

describe('an owner', () => {
  it('plans a mission into leaves that build on each other, mends its faulty plan, claims for a leaf, and lands one commit', async () => {
    const w = world();
    const agent = commandAgent(
      w,
      `const leaf = (id, file, more) => ({ id, description: id, outputs: [file], ...more });
       if (role === 'member') {
         const second = prompt.includes('outside your boundary') ? 'lib/two.txt' : 'elsewhere.txt';
         return { contract: { tasks: [leaf('one', 'lib/one.txt'), leaf('two', second, { depends_on: ['one'] })] } };
       }
       write('lib/' + task + '.txt', task === 'two' ? fs.readFileSync('lib/one.txt', 'utf8') + ' and two' : 'one');
       if (task !== 'one') return;
       write('index.txt', 'one');
       return { status: 'DONE', needs: ['index.txt', 'lib/more.txt', 'after.txt'] };`,
    );
    const mission = {
      id: 'lib',
      kind: 'mission',
      description: 'Build the library',
      allowed_paths: ['lib'],
      verification: [{ test_passes: 'grep -q "one and two" lib/two.txt' }],
    };
    const report = await (await w.team()).run({
      ...agent.settings,
      concurrency: 1,
      tasks: [mission, writes('after', undefined, { depends_on: ['lib'] })],
    });
    expect(report).toMatchObject({
      status: 'accepted',
      claims: [{ task: 'lib', paths: ['index.txt'] }],
      tasks: [
        {
          attempts: 1,
          leaves: [
            { id: 'one', state: 'accepted', attempts: 1 },
            { id: 'two', state: 'accepted' },
          ],
        },
        {},
      ],
    });
    expect(git(w.dir, 'show', '--format=', '--name-only', report.tasks[0].commit)).toBe(
      'index.txt\nlib/one.txt\nlib/two.txt',
    );
    expect(git(w.dir, 'rev-list', '--count', `main..${report.branch}`)).toBe('2');
  });

  it('claims a path that nobody owns at no cost, and not one that another member and a person keep', async () => {
    const w = world({ 'index.txt': '', 'theirs.txt': '' });
    const agent = commandAgent(
      w,
      `write(task + '.txt', task);
       const path = task === 'a' ? 'index.txt' : 'theirs.txt';
       write(path, task);
       return { status: 'DONE', summary: '', needs: [path] };`,
    );
    const team = await w.team();
    const asked = await team.run({
      ...agent.settings,
      members: [{ name: 'other', paths: ['theirs.txt'] }],
      tasks: [agentTask('a'), agentTask('b', { owner: 'leader', retries: 0 })],
    });
    expect(states(asked)).toEqual({ a: 'accepted', b: 'waiting' });
    const report = await team.reject('b');
    expect(states(report)).toEqual({ a: 'accepted', b: 'failed' });
    expect(report.tasks[0].attempts).toBe(1);
    expect(report.claims).toEqual([{ task: 'a', owner: 'a', paths: ['index.txt'] }]);
    expect(report.tasks[1].reason).toContain('theirs.txt belongs to other');
    expect(agent.calls()).toHaveLength(4);
  });
});
