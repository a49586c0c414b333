import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { assign, createMachine } from 'xstate';
import { troupeScript, writes } from '../support/world.js';
import { checks, guarded } from './support.js';

const tasks = (count: number) =>
  Array.from({ length: count }, (_, n) => ({ id: `t${n}`, outputs: [`a${n}`, `b${n}`] }));
const outputs = (count: number) => Array.from({ length: count }, (_, n) => `packages/some-package/src/file-${n}.ts`);

test.each([
  ['8 MB', 'yaml', () => '#'.repeat(9e6)],
  ['10,000 tasks', 'yaml', () => `tasks:\n${'  - id: a\n    outputs:\n      - a\n'.repeat(10_001)}`],
  ['10,000 tasks', 'json', () => JSON.stringify({ project: 'tasks', tasks: tasks(10_002) })],
  ['100 YAML aliases', 'yaml', () => `x-a: &a 1\ntasks:\n- x-b: [${'*a,'.repeat(101)}]`],
  ['2,500,000 YAML tokens', 'yaml', () => '\n'.repeat(3e6)],
  ['400 MB of memory', 'yaml', () => `x-a: [${'1,'.repeat(800_000)}]`],
  ['200 outputs and checks', 'json', () => JSON.stringify({ tasks: [{ id: 'a', goal: 'a', outputs: outputs(3000) }] })],
])('`run` refuses a contract past %s, as %s, by name and in a small heap', async (limit, kind, text) => {
  const here = guarded();
  const file = join(here.outside, `contract.${kind}`);
  writeFileSync(file, text());
  const { code, stderr } = await here.startNode(['--max-old-space-size=128', troupeScript, 'run', file]).ended;
  expect([code, stderr]).toEqual([2, expect.stringContaining(`over the limit of ${limit}`)]);
});

test('a task at the limit of outputs and checks is accepted with all its evidence, also after a merge', async () => {
  const here = guarded();
  const team = await here.team();
  const files = outputs(190);
  const run = `mkdir -p packages/some-package/src; touch ${files.join(' ')}`;
  const loud = Array.from({ length: 10 }, (_, n) => `seq ${5000 + n}`);
  const report = await team.run({
    tasks: [{ id: 'wide', description: 'Many files', outputs: files, run, ...checks(...loud) }, writes('quick')],
  });
  expect([report.status, await team.setAside()]).toEqual(['accepted', []]);
  expect(new Set(report.tasks[0].evidence.flatMap((item) => item.path ?? item.command ?? [])).size).toBe(200);
});

test('a message and a state past their limits are refused by name, and the member goes on', async () => {
  const here = guarded();
  const hoard = createMachine({
    context: { text: '' },
    on: { add: { actions: assign({ text: ({ context, event }) => context.text + event.text }) } },
  });
  const team = await here.team({ machines: { hoard } });
  await team.spawnMember({ name: 'hoard', machine: 'hoard' });
  const add = (kb: number) => team.send('hoard', { type: 'add', text: 'x'.repeat(kb * 1024) });
  await expect(add(257)).rejects.toThrow('the limit for a message is 256 KB');
  for (const kb of [200, 200, 200, 1]) await add(kb);
  await team.idle();
  expect(await team.setAside()).toMatchObject([{ reason: expect.stringContaining("member's state is 512 KB") }]);
  expect((await team.snapshot<{ text: string }>('hoard')).context.text.length).toBe(401 * 1024);
});
