import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import type { RunEvent } from '../../src/index.js';
import { plan, planned, task, traces, WRITE } from '../jobs/planning/planner.js';
import { scriptedAgent } from '../support/agents.js';
import { commandAgent } from '../support/command-agent.js';
import { gate } from '../support/gate.js';
import { say, scriptedModel, write } from '../support/model.js';
import { subscriber } from '../support/subscriber.js';
import { troupeScript, type World, world, writes } from '../support/world.js';

const configure = ({ dir }: World, settings: object) => writeFileSync(join(dir, 'troupe.yaml'), stringify(settings));

/** Starts a run, and resolves once something of it waits for this. */
async function held<T>(waitsFor: string, start: (options: { onEvent(event: RunEvent): void }) => Promise<T>) {
  let ended: Promise<T>;
  const event = await new Promise<RunEvent & { reason: string }>((resolve, reject) => {
    ended = start({ onEvent: (event) => event.waitsFor === waitsFor && event.reason && resolve(event) });
    ended.then((report) => reject(new Error(`It never waited: ${JSON.stringify(report)}`)), reject);
  });
  return { ...event, ended };
}

test("one run's pause outlasts its crash, and holds every run, goal and member of that provider until `resume`", async () => {
  const here = world();
  const vendor = commandAgent(
    here,
    `if (task === 'first') return { fault: { kind: 'limited', message: 'Weekly limit reached', retryAfterMs: 9e7 } };
     if (role === 'planner') return ${JSON.stringify(plan([task('planned')]))};
     if (role === 'member') return { reply: 'Yes.' };
     ${WRITE}`,
  );
  const agents = { scripted: vendor.entry, small: { ...vendor.entry, model: 'small' } };
  configure(here, { ...vendor.settings, agents, members: [{ name: 'api' }] });
  const first = here.start('run', here.contract({ tasks: [task('first')] }), '--solo');
  await first.printed('ends it');
  first.child.kill('SIGKILL');
  await first.ended;

  const team = await here.team();
  const { hears } = await subscriber(here);
  const effect = task('b', { agent: 'small', description: '[side-effect] Write b' });
  const run = await held('provider', (options) => team.run({ tasks: [effect] }, { solo: true, ...options }));
  expect(run.reason).toMatch(/^small is paused: Weekly limit reached\. The pause is 1d 1h/);
  const goal = await held('provider', (options) => team.goal('write it', { yes: true, ...options }));
  const answer = team.ask('api', 'Ready?');
  await hears(({ type }) => type === 'thinking.paused');
  const namesake = { ...commandAgent(here, WRITE).settings, tasks: [task('c')] };
  expect((await team.run(namesake, { solo: true })).status).toBe('accepted');
  expect((await here.troupe('resume', '--keep-pauses')).code).toBe(0);
  expect((await here.troupe('status')).stdout).toContain('scripted is paused: Weekly limit reached.');
  expect(vendor.calls()).toHaveLength(1);

  expect((await here.troupe('resume')).code).toBe(0);
  expect(await run.ended).toMatchObject({ status: 'accepted', tasks: [{ attempts: 1 }] });
  expect([(await goal.ended).status, (await answer).text]).toEqual(['accepted', 'Yes.']);
  expect(await team.limits()).toEqual({ paused: [] });
});

test('runs in two processes share the slots, and a cancel or a crash gives one back', async () => {
  const here = world();
  configure(here, { team_concurrency: 1 });
  const door = await gate();
  const stuck = (id: string) => writes(id, undefined, { run: door.wait });
  const other = here.start('run', here.contract({ tasks: [stuck('x'), stuck('y'), stuck('z')] }));
  await door.reached();
  const team = await here.team();
  const { run: theirs, tasks } = await team.status();

  const start = (id: string) =>
    held('slot', (options) => team.run({ tasks: [writes(id)] }, { solo: true, ...options }));
  const dropped = await start('dropped');
  expect(dropped.reason).toContain("the team's 1 slot (`team_concurrency`)");
  await team.cancel(undefined, { run: dropped.run });
  const fair = await start('fair');
  expect((await here.troupe('status')).stdout).toMatch(/pending.*team_concurrency.*Workers in all runs: 1 of 1/s);
  await team.cancel(tasks.find(({ state }) => state === 'running').id, { run: theirs });
  expect((await fair.ended).status).toBe('accepted');

  await door.reached(2);
  const last = await start('last');
  other.child.kill('SIGKILL');
  expect((await last.ended).status).toBe('accepted');
  expect(door.arrived).toBe(2);
});

test('one slot serves a mission, a group, reviews and a worker that asks a member', async () => {
  const here = world();
  const agent = commandAgent(
    here,
    `if (pack.stage === 'think') return { reply: 'Cents.' };
     const trace = (word) => fs.appendFileSync(process.env.OUTSIDE + '/trace', word + '\\n');
     trace('in');
     if (task === 'left' && role === 'leaf') await tool('ask', { to: 'api', text: 'Units?' });
     trace('out');
     if (pack.stage === 'review') return { verdict: 'pass' };
     if (pack.stage === 'plan') return { contract: { tasks: ${JSON.stringify([task('one'), task('two')])} } };
     ${WRITE}`,
  );
  configure(here, { ...agent.settings, review: true, members: [{ name: 'api' }], team_concurrency: 1 });
  const team = await here.team();
  const mission = { id: 'both', kind: 'mission', description: 'Write both', allowed_paths: ['one.txt', 'two.txt'] };
  const reports = await Promise.all([
    team.run({ tasks: [mission] }, { solo: true }),
    team.run({ tasks: [task('left', { owner: 'api', lands_with: ['right'] }), task('right')] }),
  ]);
  expect(reports.map(({ status }) => status)).toEqual(['accepted', 'accepted']);
  expect(agent.calls().filter(({ pack }) => pack.stage === 'think')).toHaveLength(1);
  expect(traces(here, 'trace').join('')).toMatch(/^(inout){7,}$/);
});

test("a member's thinking and a planner spend the day's budget, and work goes on once it is raised", async () => {
  const usage = { inputTokens: 600, outputTokens: 0 };
  const here = planned([plan([task('a')], { usage })], {
    settings: { members: [{ name: 'api' }], budget: { per_day: { tokens: 1000, usd: 5 } } },
    otherwise: `if (role === 'member') return { reply: 'Yes.', usage: ${JSON.stringify(usage)} }; ${WRITE}`,
  });
  const team = await here.team();
  await team.ask('api', 'Ready?');
  expect(here.notices).toEqual([expect.stringContaining('scripted reports no cost in dollars')]);
  const run = await held('day', (options) => team.goal('write a', { yes: true, ...options }));
  expect(run).toMatchObject({ type: 'task.pending', reason: expect.stringContaining('1,200 of 1,000 tokens') });
  const { stdout } = await here.troupe('status');
  expect(stdout).toMatch(/running.*spent 1,200 of 1,000 tokens and \$0.00 of \$5.00.*reports no cost/s);

  configure(here, { budget: { per_day: 'more' } });
  await team.resume({ wait: false });
  expect(here.notices.slice(-2)).toEqual([
    expect.stringMatching(/keeps its limits.*not a budget/s),
    expect.stringMatching(/is spent: 1,200 of 1,000 tokens.*raise `budget.per_day`/),
  ]);
  expect(here.callsOf('leaf')).toEqual([]);
  configure(here, { budget: { per_day: '2k' } });
  expect((await here.troupe('resume')).code).toBe(0);
  expect(await run.ended).toMatchObject({ status: 'accepted', tasks: [{ attempts: 1 }] });
  expect((await team.limits()).day).toMatchObject({ budget: { tokens: 2000 }, spent: { inputTokens: 1200 } });
});

test('an agent at work is stopped at the cap, and goes on from its files on the next day', async () => {
  const here = world();
  let isNextDay = false;
  const model = await scriptedModel(({ results }) => (isNextDay ? say('Done.') : write('a.txt', `${results.length}`)));
  const agents = { own: scriptedAgent('openai-compatible', model) };
  configure(here, { agents, default_agent: 'own', review: false, budget: { per_day: { tokens: 300 } } });
  const first = here.start('run', here.contract({ tasks: [task('a')] }), '--solo');
  await first.printed('Work goes on at 00:00 UTC');
  first.child.kill('SIGKILL');
  await first.ended;
  const { day } = (await here.troupe('status', '--json')).json.limits;
  expect(day.isSpent).toBe(true);
  expect(model.turns.length).toBeLessThan(10);

  isNextDay = true;
  const clock = join(here.outside, 'tomorrow.mjs');
  writeFileSync(clock, `const { now } = Date; Date.now = () => now() + ${Date.parse(day.ends) - Date.now() - 1000};`);
  const host = here.startNode(['--import', clock, troupeScript, 'host']);
  await host.printed('Serving');
  const { json } = await here.troupe('status', '--watch', '--json');
  expect(json).toMatchObject({ status: 'accepted', tasks: [{ attempts: 1 }] });
});

test("a map's time limit stands still while the day's budget is spent", async () => {
  const here = world();
  const agent = commandAgent(here, `return { result: 'ok', reply: 'Yes.', usage: { inputTokens: 10 } };`);
  const settings = { ...agent.settings, members: [{ name: 'api' }] };
  configure(here, { ...settings, budget: { per_day: { tokens: 10 } } });
  const team = await here.team();
  await team.ask('api', 'Ready?');
  const map = await held('day', (options) =>
    team.map('Read {}', ['a', 'b'], { text: true, yes: true, waveTimeoutMs: 1, ...options }),
  );
  // Here time itself is what is tested.
  await delay(1000);
  expect((await team.status()).status).toBe('running');
  await team.cancel();
  expect((await map.ended).status).toBe('cancelled');
});

test("a map's planner waits for its provider, unless there is no run to wait in", async () => {
  const here = world();
  const agent = commandAgent(
    here,
    `if (role !== 'planner') return { result: task };
     if (fs.existsSync(process.env.OUTSIDE + '/met')) return { items: ['x', 'y', 'z'].map((id) => ({ id, description: id })) };
     write(process.env.OUTSIDE + '/met', '');
     return { fault: { kind: 'limited', message: 'Weekly limit reached', retryAfterMs: 9e7 } };`,
  );
  configure(here, agent.settings);
  const team = await here.team();
  const map = await held('provider', (options) => team.map('Describe each letter', [], { yes: true, ...options }));
  await expect(team.planMap('Describe each letter', [])).rejects.toThrow(/could not be cut.*Weekly limit reached/);
  await team.resume({ wait: false });
  expect((await map.ended).status).toBe('accepted');
  expect(agent.calls().map(({ role }) => role)).toEqual(['planner', 'planner', 'leaf', 'leaf', 'leaf']);
});

test("a map's time limit stands still while all its items wait for a provider", async () => {
  const here = world();
  const agent = commandAgent(here, `return { fault: { kind: 'limited', message: 'Used up', retryAfterMs: 9e7 } };`);
  configure(here, agent.settings);
  const team = await here.team();
  await held('provider', (options) => team.run({ tasks: [task('a')] }, { solo: true, ...options })).then(
    async ({ run, ended }) => Promise.all([team.cancel(undefined, { run }), ended]),
  );
  const map = await held('provider', (options) =>
    team.map('Read {}', ['a', 'b'], { text: true, yes: true, waveTimeoutMs: 4000, ...options }),
  );
  // Here time itself is what is tested.
  await delay(5000);
  expect((await team.status()).status).toBe('running');
  await team.cancel();
  expect((await map.ended).status).toBe('cancelled');
});
