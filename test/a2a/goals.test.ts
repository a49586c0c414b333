import { expect, test } from 'vitest';
import { Calls } from '../../src/a2a/calls.js';
import { newRunId } from '../../src/team/runs/start.js';
import { gate } from '../support/gate.js';
import { configure, members } from '../support/members.js';
import { slowTest } from '../support/needs.js';
import { git } from '../support/repository.js';
import { writes } from '../support/world.js';
import { message, rest, serve, stateOf, team, textOf } from './support.js';

const UNSUPPORTED = -32004;

test('a goal streams its states, asks for what it needs, and ends with its branch and evidence', async () => {
  const { here } = team();
  here.guardCheckout();
  const { call, send, stream } = await serve(here);
  const goal = message('Ask me first. Write a.txt', { contextId: 'ours' });
  const [{ task }, ...planning] = await rest(stream('SendStreamingMessage', { message: goal }));
  const taskId = task.id;
  expect(task).toMatchObject({ contextId: 'ours', status: { state: 'TASK_STATE_WORKING' } });
  expect(stateOf(planning.at(-1).statusUpdate)).toBe('INPUT_REQUIRED');
  expect(textOf(planning.at(-1).statusUpdate)).toContain('The planner asks: Which language?');
  expect(await send('In French', { taskId, contextId: 'theirs' })).toMatchObject({ code: -32602 });

  const first = await send('In French', { taskId });
  expect(textOf(first)).toMatch(/Make a\.txt.*grep -q hello a\.txt.*Reply "approve"/s);
  const revision = message('Yes, but Write b.txt', { taskId });
  const second = await call('SendMessage', { message: revision });
  expect(textOf(second)).toContain('Make b.txt');
  expect((await call('SendMessage', { message: revision })).status).toEqual(second.status);
  const { metadata } = first.status.message;
  expect(await send('approve', { taskId, metadata })).toMatchObject({ code: UNSUPPORTED });

  // A person changes the plan behind the caller's back.
  await (await here.team()).answer('Write c.txt', { run: taskId });
  expect(await send('approve', { taskId })).toMatchObject({
    message: expect.stringContaining('not what you were shown'),
  });
  expect(textOf(await call('GetTask', { id: taskId }))).toContain('Make c.txt');
  // It might take out what the person put in, such as a manual check.
  expect(await send('Write d.txt', { taskId })).toMatchObject({ message: expect.stringContaining('A person has') });
  const approval = message('approve', { taskId });
  const events = await rest(stream('SendStreamingMessage', { message: approval }));

  expect(stateOf(events[0].task)).toBe('WORKING');
  expect(stateOf(events.at(-1).statusUpdate)).toBe('COMPLETED');
  const artifacts = events.flatMap((event) => event.artifactUpdate?.artifact ?? []);
  const [branch, evidence] = artifacts;
  expect(artifacts.map(({ name }) => name)).toEqual(['branch', 'evidence']);
  expect(branch.parts[0].text).toBe(`troupe/${taskId}`);
  expect(git(here.dir, 'rev-parse', `troupe/${taskId}`)).toBe(branch.parts[1].data.head);
  expect(git(here.dir, 'diff', '--name-only', 'HEAD', `troupe/${taskId}`)).toBe('c.txt');
  expect(evidence.parts[1].data.tasks[0].evidence).toContainEqual(
    expect.objectContaining({ command: 'grep -q hello c.txt', passed: true }),
  );
  for (const again of [goal, approval])
    expect(await call('SendMessage', { message: again })).toMatchObject({ id: taskId, artifacts });
  const { history } = await call('GetTask', { id: taskId, historyLength: 2 });
  expect(history.map(({ parts }) => parts[0].text)).toEqual(['Yes, but Write b.txt', 'approve']);
  expect(await send('More', { taskId })).toMatchObject({ code: UNSUPPORTED });
  expect(await call('SubscribeToTask', { id: taskId })).toMatchObject({ code: UNSUPPORTED });
  expect(await call('CancelTask', { id: taskId })).toMatchObject({ code: -32002 });
  expect(await call('ListTasks', {})).toMatchObject({ totalSize: 1 });
});

test("a caller answers a worker, and a manual check waits for a person's word", async () => {
  const { here, agent } = team();
  configure(here, { members, ...agent.settings, review: true });
  const { send, stream } = await serve(here);
  const planned = await send('Write manual.txt');
  const taskId = planned.id;
  expect(textOf(planned)).toContain('A person must confirm: It reads well.');
  expect(textOf(await send('approve', { taskId }))).toContain('write needs an answer: To whom?');
  const held = await send('Ada', { taskId });
  expect(stateOf(held)).toBe('INPUT_REQUIRED');
  expect(agent.calls().at(-1).prompt).toMatch(/## What a person will check\n.*- It reads well\./s);
  expect(textOf(held)).toMatch(/Only a person.*It reads well.*troupe approve/s);

  const waitId = /--wait-id (\w+)/.exec(textOf(held))[1];
  for (const words of ['approve', 'reject', 'Make it longer'])
    for (const metadata of [{}, { waitId }])
      expect(await send(words, { taskId, metadata })).toMatchObject({ code: UNSUPPORTED });
  const events = stream('SubscribeToTask', { id: taskId });
  expect((await events.next()).value.task.status).toEqual(held.status);
  expect(await here.troupe('approve', 'write', '--wait-id', waitId)).toMatchObject({ code: 0 });
  expect(stateOf((await rest(events)).at(-1).statusUpdate)).toBe('COMPLETED');
  expect(git(here.dir, 'show', `troupe/${taskId}:manual.txt`)).toBe('hello Ada');
});

slowTest('a task may be rejected, cancelled, answered or fail, and all are listed by pages', async () => {
  const held = await gate();
  const { here } = team(held.wait);
  const { call, send, begin, stream, output } = await serve(here);
  const rejected = await send('reject', { taskId: (await send('Write a.txt')).id });
  expect(stateOf(rejected)).toBe('CANCELED');
  expect(rejected.artifacts).toBeUndefined();
  const failed = await send('approve', { taskId: (await send('Write wrong.txt')).id });
  expect([stateOf(failed), failed.artifacts.map(({ name }) => name)]).toEqual(['FAILED', ['evidence']]);
  expect(textOf(failed)).toContain('grep -q hello wrong.txt');

  const pondering = await begin(message('Ponder'));
  const { id } = await send('Write slow.txt');
  const leaving = new AbortController();
  await stream('SendStreamingMessage', { message: message('approve', { taskId: id }) }, leaving.signal).next();
  leaving.abort();
  await held.reached(2);
  expect(await send('Hurry', { taskId: id })).toMatchObject({ code: UNSUPPORTED });
  const answered = await send('Is it done?');
  expect([stateOf(answered), answered.artifacts[0].parts]).toEqual(['COMPLETED', [{ text: 'It is.' }]]);
  for (const each of [pondering.id, id, id]) expect(stateOf(await call('CancelTask', { id: each }))).toBe('CANCELED');
  await held.emptied();

  const first = await call('ListTasks', { pageSize: 3 });
  const second = await call('ListTasks', { pageSize: 3, pageToken: first.nextPageToken, includeArtifacts: true });
  const ids = ({ tasks }) => tasks.map((task) => task.id);
  expect([ids(first), ids(second)]).toEqual([
    [id, pondering.id, answered.id],
    [failed.id, rejected.id],
  ]);
  expect([first.totalSize, first.tasks[2].artifacts, second.nextPageToken]).toEqual([5, undefined, '']);
  expect(second.tasks[0].artifacts).toEqual(failed.artifacts);
  expect(ids(await call('ListTasks', { status: 'TASK_STATE_FAILED' }))).toEqual([failed.id]);
  expect(ids(await call('ListTasks', { contextId: answered.contextId }))).toEqual([answered.id]);
  expect(ids(await call('ListTasks', { statusTimestampAfter: first.tasks[0].status.timestamp }))).toEqual([id]);
  expect(output.stderr).not.toMatch(/error|warning/i);
});

slowTest("after kill -9 callers' tasks go on, each once, and no side effect is repeated for them", async () => {
  const held = await gate();
  const { here, agent } = team(held.wait);
  const before = await serve(here);
  const [slow, deploy, planned] = await Promise.all(
    ['slow', 'deploy', 'a'].map((name) => before.send(`Write ${name}.txt`)),
  );
  for (const { id } of [slow, deploy]) await before.begin(message('approve', { taskId: id }));
  const [goal, question] = [message('Ponder. Is it done?'), message('Say it slowly')];
  const [pondering, asked] = [await before.begin(goal), await before.begin(question, '/members/db')];
  await held.reached(4);
  await before.kill();

  // As if it had been killed between storing a call and starting its run. A person's own run is left alone.
  const person = await here.team();
  const own = await person.submit({ tasks: [writes('x'), writes('y')] });
  const stored = await newRunId(person.hosting);
  const first = { messageId: 'cut', text: 'Write z.txt' };
  const cutOff = { id: stored, contextId: stored, at: new Date().toISOString(), first, isHandedOver: false, later: [] };
  await new Calls(person.hosting.session.bus.archive).add(cutOff);
  await person.close();

  const after = await serve(here);
  expect(after.printed).toEqual(before.printed);
  const events = after.stream('SubscribeToTask', { id: slow.id });
  expect(stateOf((await events.next()).value.task)).toBe('WORKING');
  held.open();
  expect(stateOf((await rest(events)).at(-1).statusUpdate)).toBe('COMPLETED');
  expect(git(here.dir, 'show', `troupe/${slow.id}:slow.txt`)).toBe('hello world');
  expect(stateOf(await after.send('approve', { taskId: planned.id }))).toBe('COMPLETED');
  for (const [sent, { id }, path] of [
    [goal, pondering, ''],
    [question, asked, '/members/db'],
  ])
    expect(await after.call('SendMessage', { message: sent }, path)).toMatchObject({
      id,
      status: { state: 'TASK_STATE_COMPLETED' },
    });
  const atRest = (task) => after.call('SendMessage', { message: { ...task.history[0], taskId: undefined } });
  expect(textOf(await atRest(deploy))).toMatch(/Only a person.*write was cut off/s);
  expect(await after.send('approve', { taskId: deploy.id })).toMatchObject({ code: UNSUPPORTED });
  expect(
    agent
      .calls()
      .filter(({ role, prompt }) => role !== 'planner' && prompt.includes('Make deploy.txt') && role !== 'member'),
  ).toHaveLength(1);

  const reader = await here.team();
  expect(await reader.runs()).toHaveLength(6);
  expect(await reader.runs()).toContain(stored);
  expect(await reader.status(own)).toMatchObject({ status: 'interrupted' });
  expect(await after.call('GetTask', { id: own })).toMatchObject({ code: -32001 });
  expect((await reader.snapshot('db')).context).toMatchObject({ received: 1 });
});
