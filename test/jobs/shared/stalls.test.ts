// Agents that hang or loop, in whole runs.
import { setTimeout as delay } from 'node:timers/promises';
import { describe, expect, onTestFinished, test } from 'vitest';
import { readSettings } from '../../../src/contract/settings.js';
import { needsAgent, type ScriptedKind, scriptedAgent } from '../../support/agents.js';
import { commandAgent } from '../../support/command-agent.js';
import { gate } from '../../support/gate.js';
import { run, type Step, say, scriptedModel } from '../../support/model.js';
import { configure, latch } from '../../support/modes.js';
import { slowTest } from '../../support/needs.js';
import { git } from '../../support/repository.js';
import { scratch } from '../../support/scratch.js';
import { type World, world } from '../../support/world.js';
import { plan, task, WRITE } from '../planning/planner.js';

const TASK = task('a', { standalone: true, retries: 0, owner: 'leader' });
const TOLD = 'You were stopped, and started again';
const HANG = 'await new Promise(() => setInterval(() => {}, 1000));';

async function runWith(here: World, coder: object, more = {}) {
  const contract = { review: false, default_agent: 'coder', agents: { coder }, tasks: [TASK], ...more };
  return (await here.team()).run(contract, { solo: true });
}

describe.for<ScriptedKind>(['openai-compatible', 'claude', 'codex', 'gemini', 'opencode', 'acp'])('%s', (kind) => {
  const isBuiltIn = kind === 'openai-compatible';
  // A program's start is silence too, and takes seconds on a busy machine.
  const seconds = isBuiltIn ? 1 : kind === 'claude' || kind === 'codex' ? 6 : 20;

  (isBuiltIn ? test : slowTest)(
    'outlasts a long tool, and goes on from its files after its model hangs',
    async (context) => {
      needsAgent(kind, context);
      const hung = latch();
      let hasEnded = false;
      const model = await scriptedModel(({ prompt, results }): Step | Promise<Step> => {
        if (!prompt.includes(TOLD))
          return results.length > 0
            ? hung.hold().then(() => say('Too late.'))
            : run(`sleep ${seconds + 1}; echo half > a.txt`);
        if (hasEnded) return say('Done.');
        hasEnded = true;
        return run('echo whole >> a.txt');
      });
      onTestFinished(() => hung.open());
      const here = world();
      const report = await runWith(here, { ...scriptedAgent(kind, model), stall_timeout: `${seconds}s` });

      const stalls = [{ attempt: 1, reason: expect.stringContaining(`no sign of life for ${seconds}s`) }];
      expect(report.tasks).toMatchObject([{ state: 'accepted', attempts: 1, stalls }]);
      expect(git(here.dir, 'show', `${report.branch}:a.txt`)).toBe('half\nwhole');
      if (kind !== 'acp') expect(model.turns.at(-1).prompt).toContain('Go on with your task');
    },
    180_000,
  );

  // Behind ACP, Gemini CLI ends a loop by its own rule first.
  if (kind === 'acp') return;
  (isBuiltIn ? test : slowTest)(
    'may poll what changes, and is stopped for what does not',
    async (context) => {
      needsAgent(kind, context);
      const model = await scriptedModel(({ prompt, results }) => {
        if (prompt.includes(TOLD)) return say('Done.');
        return run(results.length < 11 ? 'echo more >> a.txt; wc -l < a.txt' : 'echo same');
      });
      const here = world();
      const report = await runWith(here, scriptedAgent(kind, model));

      const stalls = [{ reason: expect.stringContaining('10 times in a row') }];
      expect(report.tasks).toMatchObject([{ state: 'accepted', attempts: 1, stalls }]);
      expect(git(here.dir, 'show', `${report.branch}:a.txt`).split('\n')).toHaveLength(11);
    },
    180_000,
  );
});

test('the third stall fails the attempt, and the person sees each', async () => {
  const model = await scriptedModel(() => run('echo same'));
  const here = world();
  const agents = { coder: scriptedAgent('openai-compatible', model) };
  const file = here.contract({ review: false, default_agent: 'coder', agents, tasks: [TASK] });
  const { code, stdout, stderr } = await here.troupe('run', '--solo', file);

  expect(code).toBe(1);
  expect(stderr.match(/a stalled\. coder called run_command 10 times/g)).toHaveLength(2);
  expect(stdout).toMatch(/2 stalls\. coder stalled 3 times/);
  expect(model.prompts.map((prompt) => prompt.includes(TOLD))).toEqual([false, true]);
  expect((await here.troupe('evidence')).stdout).toContain('Attempt 1: coder called run_command');
});

test('a side effect is not started again', async () => {
  const here = world();
  const agent = commandAgent(here, HANG);
  const tasks = [{ id: 'a', description: '[side-effect] Deploy', verification: [{ test_passes: 'true' }] }];
  const report = await runWith(here, { ...agent.entry, stall_timeout: '2s' }, { tasks });
  expect(report.tasks).toMatchObject([{ state: 'failed', reason: expect.stringContaining('not started again') }]);
  expect(agent.calls()).toHaveLength(1);
});

test('a planner, a reviewer and a member go on too', async () => {
  const here = world();
  const agent = commandAgent(
    here,
    `if (role === 'leaf') { ${WRITE} }
     if (!prompt.includes('${TOLD}')) for (;;) role === 'planner' ? ${HANG.slice(0, -1)} : await tool('report', { verdict: 'pass', reply: 'No.' });
     return role === 'planner' ? ${JSON.stringify(plan([task('a')]))} : { verdict: 'pass', findings: [], reply: 'Yes.' };`,
  );
  const agents = { coder: { ...agent.entry, stall_timeout: '3s' } };
  configure(here, { agents, default_agent: 'coder', review: true, members: [{ name: 'ann' }] });
  const team = await here.team();
  const roles = [];
  const onEvent = (event) => event.type === 'agent.stalled' && roles.push(event.role);

  expect(await team.goal('Write a', { yes: true, onEvent })).toMatchObject({ status: 'accepted' });
  expect(roles).toEqual(['planner', 'reviewer']);
  expect(await team.ask('ann', 'Ready?')).toMatchObject({ text: 'Yes.' });
  expect(here.notices).toContainEqual(expect.stringContaining('ann: coder called report 10 times'));
});

test("a command's output, its wait for an answer, and a stop of the host are no silence", async () => {
  const here = world();
  const held = await gate();
  const agent = commandAgent(
    here,
    `const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
     if (role === 'member') return pause(3000).then(() => ({ reply: 'Go.' }));
     for (let dots = 0; dots < 10; dots++) await pause(300).then(() => process.stderr.write('.'));
     await tool('ask', { text: 'May I?' });
     sh(${JSON.stringify(held.wait)});
     await pause(300);
     ${WRITE}`,
  );
  const agents = { coder: { ...agent.entry, stall_timeout: '2s' }, slow: agent.entry };
  const members = [{ name: 'ann', agent: 'slow' }];
  configure(here, { agents, members, default_agent: 'slow', review: false });
  const tasks = [{ ...TASK, owner: 'ann', agent: 'coder' }];
  const { child, ended } = here.start('run', '--solo', '--json', here.contract({ tasks }));
  await held.reached();
  child.kill('SIGSTOP');
  await delay(3000);
  held.open();
  child.kill('SIGCONT');

  const [done] = (await ended).json.tasks;
  expect(done.state).toBe('accepted');
  expect(done.stalls).toBeUndefined();
  expect(agent.calls().map(({ role }) => role)).toEqual(['leaf', 'member']);
});

test.for([
  ['10', 'Add a unit'],
  ['true', 'Give it a value, or `false`'],
])('`stall_timeout: %s` is refused', async ([value, advice]) => {
  const root = scratch({ 'troupe.yaml': `agents: { a: { use: claude, stall_timeout: ${value} } }` });
  await expect(readSettings(root)).rejects.toThrow(advice);
});
