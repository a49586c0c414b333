import { readdirSync, readFileSync, statSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { SendMessageRequest } from '@a2a-js/sdk';
import { ClientFactory, DefaultAgentCardResolver, JsonRpcTransportFactory } from '@a2a-js/sdk/client';
import { expect, test } from 'vitest';
import { createMachine } from 'xstate';
import { gate } from '../support/gate.js';
import { configure, members } from '../support/members.js';
import { world } from '../support/world.js';
import { message, rest, serve, stateOf, team, textOf } from './support.js';

const CARD = '/.well-known/agent-card.json';

test("members are skills and agents, and take a caller's question as an agent's, once", async () => {
  const held = await gate();
  const { here, agent } = team(held.wait);
  const { url, token, headers, printed, call, send, begin, stream, output } = await serve(here);
  expect(printed).toEqual({ ok: true, url: expect.stringMatching(/^http:\/\/127\.0\.0\.1:\d+$/), token });
  const card = async (path = '', sent: object = headers) => (await fetch(url + path + CARD, { headers: sent })).json();
  expect((await card()).skills).toMatchObject(members.map(({ name, domain }) => ({ id: name, description: domain })));
  configure(here, { ...agent.settings, members: [...members, { name: 'ü/i', domain: 'the page' }] });
  const path = `/members/${encodeURIComponent('ü/i')}`;
  expect(await card(path)).toMatchObject({ description: 'the page', supportedInterfaces: [{ url: url + path }] });
  expect((await call('GetExtendedAgentCard', {})).skills).toHaveLength(3);
  for (const open of [await card('', {}), await card('/members/db', {})]) {
    expect(open).toMatchObject({
      skills: [],
      securitySchemes: { token: { httpAuthSecurityScheme: { scheme: 'Bearer' } } },
    });
    expect(JSON.stringify(open)).not.toContain('the tables');
  }

  const fetchImpl = (to, init) =>
    fetch(to, { ...init, headers: { ...init?.headers, authorization: `Bearer ${token}` } });
  const client = await new ClientFactory({
    transports: [new JsonRpcTransportFactory({ fetchImpl })],
    cardResolver: new DefaultAgentCardResolver({ fetchImpl }),
  }).createFromUrl(`${url}/members/db/`);
  const reply = await client.sendMessage(SendMessageRequest.fromJSON({ message: message(`Is it ${token}?`) }));
  expect(reply.artifacts[0].parts[0].content.value).toBe('db heard: Is it [hidden]?');
  expect(agent.calls()[0].prompt).not.toContain('From a person');

  const slow = message('Say it slowly', { metadata: { member: 'db' } });
  const [one, again] = await Promise.all([begin(slow), begin(slow, '/members/db')]);
  expect([stateOf(one), again.id]).toEqual(['WORKING', one.id]);
  await held.reached();
  expect(await call('CancelTask', { id: one.id })).toMatchObject({ code: -32002 });
  expect(await call('GetTask', { id: one.id }, '/members/api')).toMatchObject({ code: -32001 });
  expect(await call('ListTasks', {}, '/members/api')).toMatchObject({ totalSize: 0 });

  // Another member is not held up. Its question to a person is not the caller's to answer.
  const events = stream('SendStreamingMessage', { message: message('What budget? '), metadata: { member: 'api' } });
  const { task } = (await events.next()).value;
  let latest = task;
  while (!textOf(latest).includes('How much?')) latest = (await events.next()).value.statusUpdate;
  expect(await send('A million', { taskId: task.id })).toMatchObject({ code: -32004 });
  const person = await here.team({
    machines: { deaf: createMachine({ on: { question: { actions: () => JSON.parse('') } } }) },
  });
  await person.settle((await person.questions())[0].id, { text: 'Ten' });
  expect((await rest(events))[0].artifactUpdate.artifact.parts).toEqual([{ text: 'api heard: What budget?Ten' }]);

  held.open();
  expect(await call('SendMessage', { message: slow })).toMatchObject({ id: one.id, artifacts: [{ name: 'answer' }] });
  expect((await person.snapshot('db')).context).toMatchObject({ received: 2 });
  const [{ notes }] = await person.members('db');
  expect(notes.map(({ text, byPerson }) => [text, Boolean(byPerson)])).toEqual([
    ['Somebody asked about tables.', false],
  ]);
  await person.spawnMember({ name: 'deaf', machine: 'deaf' });
  const refused = await send('Hello?', { metadata: { member: 'deaf' } });
  expect([stateOf(refused), textOf(refused)]).toEqual(['FAILED', expect.stringContaining('cannot take a question')]);

  const state = join(here.dir, '.git/troupe');
  const holders = readdirSync(state, { recursive: true, encoding: 'utf8' })
    .map((file) => join(state, file))
    .filter((file) => statSync(file, { throwIfNoEntry: false })?.isFile() && readFileSync(file).includes(token));
  expect(holders.map((file) => [file.endsWith('.token'), statSync(file).mode & 0o777])).toEqual([[true, 0o600]]);
  expect(output.stderr + JSON.stringify(agent.calls())).not.toContain(token);
});

test("bad input gets the protocol's error, and starts nothing", async () => {
  const here = world();
  configure(here, { members });
  const { url, token, headers, call, send } = await serve(here, { TROUPE_A2A_TOKEN: 'a-token-of-my-own' });
  expect(token).toBe('a-token-of-my-own');
  const raw = (body: string, more: object = {}, path = '/', method = 'POST') =>
    new Promise((resolve, reject) => {
      const all = Object.fromEntries(Object.entries({ ...headers, ...more }).filter(([, value]) => value));
      request(url + path, { method, headers: all, agent: false }, async (response) =>
        resolve([response.statusCode, JSON.parse((await response.toArray()).join('')).error?.code]),
      )
        .on('error', reject)
        .end(body);
    });
  const list = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'ListTasks' });
  for (const [expected, ...sent] of [
    [[200, undefined], list],
    [[401, -32600], list, { authorization: '' }],
    [[401, -32600], list, { authorization: '' }, `/?token=${token}`],
    [[401, -32600], list, { authorization: 'Bearer another' }],
    [[401, -32600], '', { authorization: 'Bearer another' }, CARD, 'GET'],
    [[403, -32600], list, { host: 'example.test' }],
    [[403, -32600], list, { origin: 'http://example.test' }],
    [[404, -32600], list, {}, '/members/nobody'],
    [[404, -32600], '', {}, `/members/nobody${CARD}`, 'GET'],
    [[413, -32600], ' '.repeat(300_000)],
    [[413, -32600], ' '.repeat(300_000), { 'transfer-encoding': 'chunked' }],
    [[200, -32700], '{"jsonrpc":'],
    [[200, -32600], 'null'],
    [[200, -32600], `[${list}]`],
    [[200, -32601], list.replace('ListTasks', 'tasks/list')],
    [[200, -32005], list, { 'content-type': 'text/plain' }],
    [[200, -32009], list, { 'a2a-version': '' }],
  ])
    expect([await raw(...sent), sent[1]]).toEqual([expected, sent[1]]);

  for (const [code, more] of [
    [-32602, { parts: [{ text: ' \n' }] }],
    [-32602, { parts: [] }],
    [-32602, { parts: [null] }],
    [-32602, { parts: [{ text: {} }] }],
    [-32602, { messageId: '' }],
    [-32602, { role: 'ROLE_AGENT' }],
    [-32602, { metadata: { member: 'nobody' } }],
    [-32602, { metadata: { member: 'leader' } }],
    [-32602, { metadata: { member: 7 } }],
    [-32005, { parts: [{ text: 'See' }, { raw: 'aGk=' }] }],
    [-32005, { parts: [{ url: 'file:///a.txt' }] }],
    [-32005, { parts: [{ data: { a: 1 } }] }],
    [-32001, { taskId: 'a.* >' }],
  ])
    for (const method of ['SendMessage', 'SendStreamingMessage'])
      expect([(await call(method, { message: message('Do it', more) })).code, more]).toEqual([code, more]);
  for (const method of ['GetTask', 'CancelTask', 'SubscribeToTask'])
    expect(await call(method, { id: 'none' })).toMatchObject({ code: -32001 });
  for (const params of [{ pageSize: 0 }, { pageToken: 'x' }, { status: 'BUSY' }, { historyLength: -1 }])
    expect(await call('ListTasks', params)).toMatchObject({ code: -32602 });
  expect(await call('CreateTaskPushNotificationConfig', { taskId: 'none' })).toMatchObject({ code: -32003 });

  const goal = { messageId: 'once' };
  expect(await send('Is it done?', goal)).toMatchObject({
    code: -32603,
    message: expect.stringMatching(/needs a coding agent/),
  });
  expect(await call('ListTasks', {})).toMatchObject({ totalSize: 0 });
  const unanswered = await send('Why?', { metadata: { member: 'db' } });
  expect([stateOf(unanswered), textOf(unanswered)]).toEqual(['FAILED', expect.stringMatching(/needs a coding agent/)]);
  expect(await here.troupe('a2a')).toMatchObject({ code: 2, stderr: expect.stringContaining('it is in use') });

  // Once the cause is gone, the same message is taken.
  configure(here, team().agent.settings);
  expect(stateOf(await send('Is it done?', goal))).toBe('COMPLETED');
});
