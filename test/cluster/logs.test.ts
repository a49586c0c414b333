import { expect, test, vi } from 'vitest';
import { LogReader } from '../../src/team/watching/logs.js';
import { deedsIn } from '../../src/views/activity.js';
import { madeUpKey, scriptedAgent } from '../support/agents.js';
import { inOrder, run, say, scriptedModel, write } from '../support/model.js';
import { cloneOf, sharedServer } from '../support/shared-server.js';
import { world } from '../support/world.js';

test("what an agent did on another host, and all of a check's output there, can be read here, with no key", async () => {
  const options = { nats: (await sharedServer()).url, name: 'shop' };
  const user = world();
  const far = cloneOf(user.dir);
  const host = await far.team({ ...options, serve: true, env: { ...far.env, SCRIPTED_API_KEY: madeUpKey } });
  const script = inOrder(write('a.txt', 'a\n'), run(`echo ${madeUpKey}`), say({ status: 'DONE', summary: 'Done.' }));
  const agents = { main: { ...scriptedAgent('openai-compatible', await scriptedModel(script)), env: {} } };
  const task = { id: 'a', description: 'Write it', outputs: ['a.txt'], verification: [{ test_passes: 'seq 3000' }] };
  const starter = await user.team(options);
  const id = await starter.submit({ agents, default_agent: 'main', review: false, tasks: [task] }, { solo: true });
  await starter.close();
  await vi.waitFor(async () => expect((await host.status(id)).status).toBe('accepted'), {
    timeout: 100_000,
    interval: 300,
  });

  const team = await user.team(options);
  const reader = new LogReader(team.hosting);
  const { logged } = (await team.view(id)).tasks[0].evidence.find(({ kind }) => kind === 'command');
  const { text: output } = await reader.page(logged.file, logged, true);
  expect(output).toBe(Array.from({ length: 3000 }, (_, at) => `${at + 1}\n`).join(''));
  const trail = (await reader.list({ run: id, id: 'a' })).find(({ isTrail }) => isTrail);
  const { text } = await reader.page(trail.file, {});
  expect(deedsIn(text).map(({ kind }) => kind)).toEqual(['note', 'edits', 'runs', 'says']);
  expect(text).not.toContain(madeUpKey);
});
