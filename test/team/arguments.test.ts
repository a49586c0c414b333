import { expect, onTestFinished, test, vi } from 'vitest';
import { createMachine } from 'xstate';
import { world } from '../support/world.js';

test('a slip in a call is refused with what was expected, and starts nothing', async () => {
  const here = world();
  await expect(here.team({ machine: {} })).rejects.toMatchObject({
    code: 'bad-argument',
    message: expect.stringContaining('"machine"'),
  });
  const team = await here.team();
  const { run } = await team.run({ tasks: [{ id: 'a', description: 'Answer', run: () => 42 }] }, { solo: true });
  const slips = {
    status: [{ run }],
    verify: [{ run }],
    resume: [run],
    approve: [{ run }],
    retry: [{ run }],
    cancel: [{ run }],
    members: [{ name: 'a' }],
    goal: [],
    map: ['Read {}', 'README.md'],
    planMap: [['README.md']],
  };
  for (const [call, given] of Object.entries(slips))
    await expect(team[call](...given), call).rejects.toMatchObject({ code: 'bad-argument' });
  await expect(team.output(run)).rejects.toThrow('--run');
  expect(await team.runs()).toEqual([run]);
});

test('a misspelt option is refused, so that no budget is lost and no other run is meant', async () => {
  const team = await world().team();
  const contract = { tasks: [{ id: 'a', description: 'Answer', run: () => 42 }] };
  const { run } = await team.run(contract, { solo: true });
  const slips = [
    ['budget', () => team.run(contract, { solo: true, budjet: { usd: 1 } })],
    ['budget', () => team.ask('a', 'Why?', { Budget: { usd: 1 } })],
    ['run', () => team.cancel(undefined, { runId: run })],
    ['run', () => team.apply({ runId: run })],
    ['run', () => team.diff('a', { runId: run })],
    ['run', () => team.output('a', { runId: run })],
    ['id', () => team.send('a', 'Hello', { ID: 'once' })],
  ];
  for (const [meant, call] of slips)
    await expect(call()).rejects.toMatchObject({
      code: 'bad-argument',
      message: expect.stringMatching(`Did you mean.* "${meant}"`),
    });
  expect(await team.runs()).toEqual([run]);
});

test('with no agent, the refusal names the task that would need one', async () => {
  const team = await world().team({ env: { PATH: '' } });
  const tasks = [
    { id: 'a', description: 'Answer', run: () => 42 },
    { id: 'forgotten', description: 'Write it', outputs: [{ file: 'b.txt' }] },
  ];
  await expect(team.run({ tasks })).rejects.toMatchObject({
    code: 'no-agent',
    message: expect.stringContaining('The task forgotten needs a coding agent'),
  });
});

test('with no `notify`, a program still hears that its machine threw', async () => {
  const warn = vi.spyOn(console, 'warn').mockReturnValue();
  onTestFinished(() => warn.mockRestore());
  const fail = () => {
    throw new Error('No such account.');
  };
  const bank = createMachine({ on: { pay: { guard: fail } } });
  const team = await world().team({ machines: { bank }, notify: undefined });
  await team.spawnMember({ name: 'bank', machine: 'bank' });
  await team.send('bank', { type: 'pay' });
  await team.idle();
  expect(warn.mock.calls.join()).toContain('No such account.');
});
