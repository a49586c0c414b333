import { expect, test } from 'vitest';
import { LogReader } from '../../src/team/watching/logs.js';
import { commandAgent } from '../support/command-agent.js';
import { world } from '../support/world.js';

test("a mission has all its leaves' logs, and a leaf only its own, whatever its id", async () => {
  const here = world();
  const ids = ['a', 'a-1', 'Größe / A', 'long-'.repeat(12)];
  const tasks = ids.map((id, at) => ({ id, description: 'Write it', outputs: [`out/${at}.txt`] }));
  const agent = commandAgent(
    here,
    `if (role === 'member') return { status: 'DONE', summary: 'Four.', contract: { tasks: ${JSON.stringify(tasks)} } };
    const at = ${JSON.stringify(ids)}.indexOf(task);
    console.log('leaf ' + at);
    write('out/' + at + '.txt', task);
    return { status: 'DONE', summary: 'Done.' };`,
  );
  const team = await here.team();
  const reader = new LogReader(team.hosting);
  const mission = {
    id: 'all',
    kind: 'mission',
    description: 'Write them',
    outputs: tasks.flatMap((each) => each.outputs),
  };
  const { run, status } = await team.run({ ...agent.settings, tasks: [mission] }, { solo: true });
  expect(status).toBe('accepted');
  const printed = async (of: { id: string; mission?: string }) => {
    const logs = await reader.list({ run, ...of });
    return (await Promise.all(logs.map(({ file }) => reader.page(file, {})))).map(({ text }) => text).sort();
  };
  for (const [at, id] of ids.entries()) expect(await printed({ id, mission: 'all' })).toEqual([`leaf ${at}\n`]);
  expect(await printed({ id: 'all' })).toEqual(ids.map((_, at) => `leaf ${at}\n`));
});
