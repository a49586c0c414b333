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
