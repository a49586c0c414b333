import { chmodSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { plan, task, WRITE } from '../jobs/planning/planner.js';
import { needsAgent, scriptedAgent } from '../support/agents.js';
import { commandAgent } from '../support/command-agent.js';
import { gate } from '../support/gate.js';
import { httpError, inOrder, run, scriptedModel, write } from '../support/model.js';
import { commitAll, git } from '../support/repository.js';
import { writeFiles } from '../support/scratch.js';
import { cloneOf, sharedServer } from '../support/shared-server.js';
import { type World, world } from '../support/world.js';

const DAY = 24 * 3_600_000;
const limited = (ms = DAY) => `return { fault: { kind: 'limited', message: 'Quota used up', retryAfterMs: ${ms} } };`;
const REFUSED = `return { fault: { kind: 'refused', message: 'Bad key' } };`;
const WORKS = `if (role === 'reviewer') return { verdict: 'pass', findings: [] }; ${WRITE}`;
/** Does this at its first call alone. */
const once = (name: string, body: string) =>
  `if (!fs.existsSync(process.env.OUTSIDE + '/${name}')) { write(process.env.OUTSIDE + '/${name}', ''); ${body} }`;

/** Writes a troupe.yaml whose default agent is `a`. Each agent is its script, then its fallbacks. */
function staffed(scripts: Record<string, [string, ...string[]]>, settings: object = {}, here: World = world()) {
  const made = Object.entries(scripts).map(([name, [body, ...fallback]]) => ({
    name,
    fallback,
    ...commandAgent(here, body),
  }));
  const agents = Object.fromEntries(made.map(({ name, entry, fallback }) => [name, { ...entry, fallback }]));
  writeFileSync(join(here.dir, 'troupe.yaml'), stringify({ agents, default_agent: 'a', review: false, ...settings }));
  commitAll(here.dir);
  const calls = (agent: string) => made.find(({ name }) => name === agent).calls();
  return { ...here, calls, roles: (agent: string) => calls(agent).map(({ role }) => role) };
}

test('Codex finishes what Claude Code began before its 429, in the same attempt', async (context) => {
  needsAgent('claude', context);
  needsAgent('codex', context);
  const first = await scriptedModel(inOrder(write('a.txt', 'begun\n'), httpError(429)));
  const second = await scriptedModel(inOrder(run('echo finished >> a.txt')));
  const here = world();
  const contract = here.contract({
    agents: {
      main: { ...scriptedAgent('claude', first), fallback: ['spare'] },
      spare: scriptedAgent('codex', second),
    },
    default_agent: 'main',
    review: false,
    tasks: [task('a', { retries: 0 })],
  });
  const { code, stdout, stderr } = await here.troupe('run', '--solo', contract);
  expect(code, stdout + stderr).toBe(0);

  const report = (await here.troupe('status', '--json')).json;
  expect(git(here.dir, 'show', `${report.branch}:a.txt`)).toBe('begun\nfinished');
  expect(report.tasks).toMatchObject([{ attempts: 1, failures: [], agent: 'spare' }]);
  expect(report.spending.map(({ agent, usage }) => [agent, usage.inputTokens])).toEqual([
    ['main', 100],
    ['spare', 200],
  ]);
  expect(second.prompts).toEqual([expect.stringMatching(/Write a.*You take over unfinished work.*agent, `main`,/s)]);
  for (const shown of [stderr, stdout, (await here.troupe('evidence')).stdout])
    expect(shown).toMatch(/spare took over the work (on a )?from main\. main is paused: .*429/);
  expect(stderr).toContain('\na: spare took over the work on a from main.');
}, 120_000);

test("an agent that gets its task back is told of the other's work, in a new conversation", async () => {
  const here = world();
  const model = await scriptedModel((turn) =>
    turn.prompt.includes('Another agent, `b`,')
      ? inOrder(run('echo third >> x.txt'))(turn)
      : inOrder(write('x.txt', 'first\n'), httpError(429))(turn),
  );
  const b = commandAgent(here, `fs.appendFileSync('x.txt', 'second\\n'); ${limited()}`);
  const agents = { a: { ...scriptedAgent('openai-compatible', model), fallback: ['b'] }, b: b.entry };
  const contract = { agents, default_agent: 'a', review: false, tasks: [task('x')] };
  const { branch, tasks } = await (await here.team()).run(contract, { solo: true });
  expect(git(here.dir, 'show', `${branch}:x.txt`)).toBe('first\nsecond\nthird');
  expect(tasks).toMatchObject([{ attempts: 1, agent: 'a' }]);
  expect(model.prompts).toHaveLength(2);
});

test('new tasks start on the fallback, through its own fallback, and go back when the pause ends', async () => {
  const here = staffed({ a: [`${once('a', limited())} ${WRITE}`, 'b'], b: [limited(), 'c'], c: [WRITE] });
  const approval = { verification: [{ manual: 'Is it good?' }] };
  const tasks = [task('x'), task('y', { depends_on: ['x'], ...approval }), task('z', { depends_on: ['y'] })];
  const team = await here.team();
  await team.run({ tasks });
  await team.resume();
  const report = await team.approve('y');
  expect(report.tasks.map(({ state, agent, attempts }) => [state, agent, attempts])).toEqual([
    ['accepted', 'c', 1],
    ['accepted', 'c', 1],
    ['accepted', 'a', 1],
  ]);
  expect(here.calls('a').map(({ task }) => task)).toEqual(['x', 'z']);
  // Nobody had changed a file.
  expect(here.calls('c').filter(({ prompt }) => prompt.includes('You take over'))).toEqual([]);
});

test('another model on the same login takes over, where it is named as the fallback', async () => {
  const here = world();
  const model = await scriptedModel((turn) =>
    model.turns.length === 1 ? httpError(429) : inOrder(write('x.txt', 'x\n'))(turn),
  );
  const login = scriptedAgent('openai-compatible', model);
  const agents = { large: { ...login, model: 'large', fallback: ['small'] }, small: { ...login, model: 'small' } };
  const contract = { agents, default_agent: 'large', review: false, tasks: [task('x')] };
  const { tasks } = await (await here.team()).run(contract, { solo: true });
  expect(tasks).toMatchObject([{ state: 'accepted', attempts: 1, agent: 'small', agentChanges: [{ to: 'small' }] }]);
});

test("a fallback's work outlasts a crash, in the same attempt", async () => {
  const door = await gate();
  const waits = `(await import('node:child_process')).execSync(${JSON.stringify(door.wait)});`;
  const here = staffed({
    a: [`write('x.txt', 'first\\n'); ${limited()}`, 'b'],
    b: [`${once('b', `fs.appendFileSync('x.txt', 'second\\n'); ${waits}`)} fs.appendFileSync('x.txt', 'third\\n');`],
  });
  const running = here.start('run', '--solo', here.contract({ tasks: [task('x', { retries: 0 })] }));
  await door.reached();
  running.child.kill('SIGKILL');
  await running.ended;
  const { json } = await here.troupe('resume', '--keep-pauses', '--json');
  expect(json.tasks).toMatchObject([{ state: 'accepted', attempts: 1, agent: 'b', agentChanges: [{ to: 'b' }] }]);
  expect(git(here.dir, 'show', `${json.branch}:x.txt`)).toBe('first\nsecond\nthird');
  expect(here.calls('a')).toHaveLength(1);
});

test('with all paused, the first that comes back goes on', async () => {
  const here = staffed({ a: [limited(), 'b'], b: [`${once('b', limited(200))} ${WRITE}`] });
  const { tasks } = await (await here.team()).run({ tasks: [task('x')] }, { solo: true });
  expect(tasks).toMatchObject([{ state: 'accepted', attempts: 1, agent: 'b' }]);
  expect(here.calls('a')).toHaveLength(1);
});

test('fallbacks that are missing or refused are a warning, and the task waits for its own agent', async () => {
  const here = staffed({ a: [`${once('a', limited())} ${WRITE}`, 'codex', 'b'], b: [REFUSED] });
  expect((await here.troupe('doctor')).stdout).toMatch(/agent codex .*fallback of a/);
  const running = here.start('run', '--solo', here.contract({ tasks: [task('x', { retries: 0 })] }));
  await running.printed('b could not take over: Bad key');
  expect(running.output.stderr).toContain('The fallback codex cannot be used');
  expect((await here.troupe('status')).stdout).toMatch(/pending .*a is paused: .*codex could not take over/);
  const { json } = await here.troupe('resume', '--json');
  expect(json.tasks).toMatchObject([{ state: 'accepted', attempts: 1, agent: 'a' }]);
  expect(json.tasks[0].agentChanges.map(({ to }) => to)).toEqual(['codex', 'b', 'a']);
  expect((await running.ended).code).toBe(0);
});

test.each([
  ['the writer passes over the reviewer', { a: [limited(), 'r', 'c'], r: [WORKS], c: [WORKS] }, 'c', 'r'],
  ['a reviewer that had to write hands over', { a: [limited(), 'r'], r: [WORKS, 'c'], c: [limited()] }, 'r', 'r'],
  ['a paused reviewer passes over the writer', { a: [WORKS], r: [limited(), 'a', 'c'], c: [WORKS] }, 'a', 'c'],
  ['with nobody else, the writer reviews afresh', { a: [WORKS], r: [limited(), 'a'] }, 'a', 'a'],
])('%s', async (_, scripts, writer, reviewer) => {
  const here = staffed(scripts as Parameters<typeof staffed>[0], { review: 'r' });
  const { tasks } = await (await here.team()).run({ tasks: [task('x')] }, { solo: true });
  expect(tasks).toMatchObject([{ state: 'accepted', attempts: 1, agent: writer }]);
  expect(tasks[0].evidence).toContainEqual(expect.objectContaining({ kind: 'review', agent: reviewer }));
});

test("a mission's leaves stay its own agent's, and whoever wrote them does not review it", async () => {
  const leaves = JSON.stringify({ contract: { tasks: [task('x')] } });
  const here = staffed(
    {
      a: [limited(), 'r'],
      r: [`if (role === 'member') return ${leaves}; ${WORKS}`, 'c'],
      c: [`if (role !== 'reviewer') ${REFUSED} ${WORKS}`],
    },
    { review: 'r' },
  );
  const mission = task('m', { kind: 'mission', outputs: [{ file: 'x.txt' }] });
  const { tasks } = await (await here.team()).run({ tasks: [mission] }, { solo: true });
  expect(tasks[0].leaves).toMatchObject([{ agent: 'r', agentChanges: [{ from: 'a' }, { to: 'r' }] }]);
  expect(tasks[0].evidence).toContainEqual(expect.objectContaining({ kind: 'review', agent: 'c' }));
  expect(tasks[0].agentChanges.at(-1)).toMatchObject({ role: 'reviewer', reason: 'r wrote some of the change.' });
});

test("the owner's repair goes to its agent's fallback", async () => {
  const members = [{ name: 'api', paths: ['x.txt'], agent: 'a' }];
  const here = staffed({ a: [limited(), 'b'], b: [WRITE] }, { members });
  const { tasks } = await (await here.team()).run({ tasks: [task('x', { run: 'false', retries: 0 })] }, { solo: true });
  expect(tasks).toMatchObject([{ state: 'accepted', attempts: 2, agent: 'b' }]);
  expect(here.roles('b')).toEqual(['member']);
});

test("a goal's planning goes on from the first planner's edits", async () => {
  const done = JSON.stringify(plan([task('x')], { done: true }));
  const here = staffed({
    a: [`write('x.txt', 'begun\\n'); ${limited()}`, 'broken', 'b'],
    broken: [REFUSED],
    b: [`fs.appendFileSync('x.txt', 'finished\\n'); return ${done};`],
  });
  const { json } = await here.troupe('write x', '--yes', '--json');
  expect(git(here.dir, 'show', `${json.branch}:x.txt`)).toBe('begun\nfinished');
  expect(here.calls('b')).toMatchObject([{ role: 'planner', prompt: expect.stringContaining('Another agent, `a`,') }]);
  expect(json.tasks).toMatchObject([{ agent: 'b' }]);
  expect(json.spending.map(({ agent }) => agent)).toEqual(['a', 'broken', 'b']);
  expect(json.agentChanges.at(-1).reason).toMatch(/a is paused: Quota used up.*broken could not take over/);
});

test.each([[[]], [['--plan-only']]])('a map is cut and done by the fallback %j', async (flags) => {
  const cut = JSON.stringify({ items: ['x', 'y', 'z'].map((id) => ({ id, description: `Describe ${id}` })) });
  const here = staffed({ a: [limited(), 'b'], b: [`return role === 'planner' ? ${cut} : { result: task };`] });
  const { code, stdout, stderr } = await here.troupe('map', 'Describe each letter', '--yes', ...flags);
  expect(code, stdout + stderr).toBe(0);
  expect(here.roles('b')).toEqual(['planner', ...(flags.length > 0 ? [] : ['leaf', 'leaf', 'leaf'])]);
});

test('a delegated request is coordinated and done by the fallback', async () => {
  const look = JSON.stringify({ kind: 'question', phase: 'read', dispatches: [{ name: 'look', goal: 'What is it?' }] });
  const coordinates = `${once('b', `return ${look};`)} return { done: 'A project.' };`;
  const here = staffed({ a: [limited(), 'b'], b: [`if (role === 'leaf') return { result: 'Seen.' }; ${coordinates}`] });
  const { json } = await here.troupe('delegate', 'What is this repository?', '--json');
  expect(json).toMatchObject({ status: 'accepted', answer: 'A project.' });
  expect([here.roles('a'), here.roles('b')]).toEqual([['member'], ['member', 'leaf', 'member']]);
});

test('a member thinks with its fallback, and waits for its own agent where that is of no use', async () => {
  const members = [{ name: 'api' }, { name: 'ui', agent: 'c' }];
  const here = staffed(
    {
      a: [limited(), 'b'],
      b: [`return { reply: 'From b.' };`],
      c: [`${once('c', limited(1500))} return { reply: 'From c.' };`, 'codex'],
    },
    { members },
  );
  const team = await here.team();
  expect((await team.ask('api', 'Ready?')).text).toBe('From b.');
  expect(here.notices.join('\n')).toMatch(/b thinks for api in place of a\. a is paused: Quota used up/);
  expect((await team.ask('ui', 'Ready?')).text).toBe('From c.');
});

test("a fallback's job goes to the host that has its program, and holds nothing up where none has", async () => {
  const options = { nats: (await sharedServer()).url, name: 'shop' };
  const user = world();
  const far = cloneOf(user.dir);
  writeFiles(far.outside, { 'bin/rare-agent': '#!/bin/sh\necho "$WORLD" > "$TROUPE_TASK.txt"\n' });
  chmodSync(join(far.outside, 'bin/rare-agent'), 0o755);
  const contract = (script: string) => ({
    agents: {
      a: { ...commandAgent(user, script).entry, fallback: ['rare'] },
      rare: { use: 'command', command: ['rare-agent'] },
    },
    default_agent: 'a',
    review: false,
    tasks: [task('x')],
  });
  const team = await user.team(options);
  const alone = await team.run(contract(`${once('a', limited(3000))} ${WRITE}`), { solo: true });
  expect(alone.tasks).toMatchObject([{ state: 'accepted', agent: 'a', agentChanges: [{ to: 'rare' }, { to: 'a' }] }]);

  await far.team({ ...options, serve: true });
  const { branch } = await team.run(contract(limited()), { solo: true });
  expect(git(user.dir, 'show', `${branch}:x.txt`)).toBe(far.marker);
}, 120_000);
