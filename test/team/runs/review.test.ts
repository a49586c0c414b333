import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { commandAgent } from '../../support/command-agent.js';
import { gate } from '../../support/gate.js';
import { configure } from '../../support/modes.js';
import { cloneOf, sharedServer } from '../../support/shared-server.js';
import { world, writes } from '../../support/world.js';
import { finished, hosted } from './published.js';

test('a comment that cannot be taken up is kept, is given once by two hosts, and follows a rename', async () => {
  const here = world();
  const agent = commandAgent(here, `sh('mv a/one a/two'); return { status: 'DONE', summary: 'Renamed.' };`);
  const tasks = [{ id: 'a', description: 'Count', run: 'mkdir a; seq 9 > a/one', allowed_paths: ['a/**'] }];
  const { team, run, rest } = await finished(here, { review: false, tasks });
  const review = await team.review();
  await expect(review.comment(run, [{ text: 'x', path: 'README.md' }])).rejects.toThrow('has not changed "README.md"');
  await expect(review.comment(run, [{ text: 'x', path: 'a/one', line: 10 }])).rejects.toThrow('has no line 10');
  await expect(review.comment(run, [{ text: 'x', thread: 'none' }])).rejects.toThrow('has no thread');

  const comments = [{ id: 'c', text: 'Rename it.', path: 'a/one', line: 7 }];
  await review.comment(run, comments);
  expect((await review.read(run)).threads).toMatchObject([
    { hunk: '+4\n+5\n+6\n+7', comments: [{ state: 'failed', reason: expect.stringContaining('agent') }] },
  ]);
  configure(here, agent.settings);
  const other = await (await hosted(here)).team.review();
  await Promise.all([review.comment(run, comments), other.comment(run, comments)]);
  await rest();
  expect(agent.calls()).toHaveLength(1);
  expect(await other.read(run)).toMatchObject({
    files: [{ path: 'a/two', owner: 'a' }],
    threads: [{ now: { path: 'a/two', line: 7 }, comments: [{ state: 'answered', reply: 'Renamed.' }] }],
  });
});

test('the command comments on an applied run, and what changes is applied again', async () => {
  const here = world();
  const agent = commandAgent(here, `write('a.txt', 'better'); return { status: 'DONE', summary: 'It is better.' };`);
  const team = await here.team();
  await team.run({ ...agent.settings, tasks: [writes('a')] }, { solo: true });
  await team.apply();
  const { code, json } = await here.troupe('comment', '--json', '--on', 'a.txt:1', 'Better it.');
  expect([code, json.threads]).toMatchObject([0, [{ comments: [{ reply: 'It is better.', hasChanged: true }] }]]);
  await team.apply();
  expect(readFileSync(join(here.dir, 'a.txt'), 'utf8')).toBe('better');
});

test('a kept comment is taken up though several calls wait for the run, and is read from a clone that shares no disk', async () => {
  const options = { nats: (await sharedServer()).url, name: 'shop' };
  const here = world();
  const far = cloneOf(here.dir);
  const held = await gate();
  const agent = commandAgent(here, `write('a.txt', 'first\\na\\n'); return { status: 'DONE', summary: 'Done.' };`);
  const last = writes('b', 'b.txt', { depends_on: ['a'], run: `${held.wait}; echo b > b.txt` });
  const team = await here.team(options);
  const running = team.run({ ...agent.settings, tasks: [writes('a'), last] }, { solo: true });
  await held.reached();
  const { run } = await team.status();
  const review = await (await far.team(options)).review();
  await review.comment(run, [{ text: 'A heading.', path: 'a.txt', line: 1 }]);
  const second = team.resume({ run });
  held.open();
  for (const { status, tasks } of await Promise.all([running, second]))
    expect([status, tasks.length]).toEqual(['accepted', 3]);
  expect((await review.read(run)).threads).toMatchObject([{ now: { line: 2 }, comments: [{ hasChanged: true }] }]);
});
