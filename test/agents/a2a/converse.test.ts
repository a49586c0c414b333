import type { ServerResponse } from 'node:http';
import { expect, test } from 'vitest';
import { lookAtCard } from '../../../src/agents/a2a/connect.js';
import { converse, type Patience } from '../../../src/agents/a2a/converse.js';
import { cardFor, later, remoteAgent, type Seen, server } from '../../support/remote-agent.js';

const TOKEN = 'sesame-open-up-42';
const lineTo = (url: string, env: Record<string, string> = { DOOR: TOKEN }) => ({
  remote: { url, tokenEnv: 'DOOR' },
  env,
  signal: new AbortController().signal,
});

function ask(url: string, text = 'Why?', patience: Partial<Patience> = {}, contacts: object[] = []) {
  return converse({
    line: async () => lineTo(url),
    text,
    metadata: {},
    sending: { messageId: 'letter-1' },
    patience: { wholeMs: 60_000, requestMs: 60_000, outageMs: 60_000, ...patience },
    save: async () => {},
    onContact: async (found) => void contacts.push(found),
  });
}

/** A sound card, and then whatever `answer` does. */
async function withCard(answer: (response: ServerResponse, seen: Seen) => unknown) {
  const served = await server((seen, response) =>
    seen.method === 'card' ? response.end(JSON.stringify(cardFor(served.url))) : answer(response, seen),
  );
  return served;
}

const result = (value: object) => (response: ServerResponse, seen: Seen) =>
  response.end(JSON.stringify({ jsonrpc: '2.0', id: JSON.parse(seen.body).id, result: value }));

test('each way in which a task ends, under a path, with the token on every request', async () => {
  const agent = await remoteAgent((state) => (state === 'COMPLETED' ? 'Done.' : { state, text: 'Which\nyear?' }), {
    path: '/members/db',
  });
  expect(await ask(agent.url, 'COMPLETED')).toEqual({ text: 'Done.' });
  expect(await ask(`${agent.url}/.well-known/agent-card.json`, 'INPUT_REQUIRED')).toEqual({ text: 'Which\nyear?' });
  const failures = { FAILED: 'failed', REJECTED: 'declined', CANCELED: 'its task', AUTH_REQUIRED: 'cannot give' };
  for (const [state, words] of Object.entries(failures))
    expect(await ask(agent.url, state)).toEqual({ failure: expect.stringContaining(`${words}: Which year?`) });
  expect(new Set(agent.requests.map(({ authorization }) => authorization))).toEqual(new Set([`Bearer ${TOKEN}`]));
});

test('an agent that speaks only HTTP+JSON is asked too, and no file of its is fetched', async () => {
  const rest = await server(({ path }, response) => {
    const parts = [{ text: 'See' }, { data: { n: 1 } }, { url: `${rest.url}/file` }, { raw: 'AAAA' }];
    const answer =
      path === '/message:send' ? { message: { messageId: 'm', parts } } : cardFor(rest.url, '', 'HTTP+JSON');
    response.end(JSON.stringify(answer));
  });
  expect(await ask(rest.url)).toEqual({
    text: `See\n{"n":1}\n[a file, which was not fetched: ${rest.url}/file]\n[a file, which was left out]`,
  });
  expect(rest.requests).toHaveLength(2);
});

test("a stranger's words are cut, cannot drive a terminal, and do not bring the token back", async () => {
  const noise = `\u001b[2J${TOKEN}\u0007\n\u202e\u{e0041}${'x'.repeat(100_000)}`;
  const agent = await remoteAgent(() => noise, { description: noise, isPlain: true });
  const { text } = (await ask(agent.url)) as { text: string };
  expect(text).toMatch(/^\[hidden\]\ufffd\n\ufffd.{1,2}x{29000,30000}…$/u);
  expect((await lookAtCard(lineTo(agent.url))).description).toMatch(/^\[hidden\]\ufffd \ufffd x{250,300}…$/);
});

test('the token goes to no other origin, through no proxy to this machine, and never in the clear', async () => {
  const other = await server((_, response) => response.end());
  const naming = await server((_, response) => response.end(JSON.stringify(cardFor(other.url))));
  const moved = await server((_, response) => response.writeHead(307, { location: other.url }).end());
  const movedLater = await withCard((response) => response.writeHead(307, { location: other.url }).end());
  expect(await ask(naming.url)).toEqual({
    fault: expect.stringContaining(`another address in its card, ${other.url}`),
  });
  for (const { url } of [moved, movedLater])
    expect(await ask(url)).toEqual({ fault: expect.stringContaining(`redirects to ${other.url}`) });

  // The proxy is this test's own, so a request that slipped through would end there.
  const env = { DOOR: TOKEN, HTTP_PROXY: other.url };
  expect(await lookAtCard(lineTo(movedLater.url, env))).toEqual({ description: 'the handbook' });
  expect((await lookAtCard(lineTo('http://agent.invalid', env))).problem).toContain('over plain http');
  expect(other.requests).toEqual([]);

  expect((await lookAtCard(lineTo(moved.url, {}))).problem).toContain('DOOR is not set');
  const { problem } = await lookAtCard(lineTo(moved.url, { DOOR: 'two\nlines' }));
  expect([problem?.includes('unusual characters'), problem?.includes('lines')]).toEqual([true, false]);
});

test('a malformed or talkative agent gives a fault that says where, and is sent the letter once', async () => {
  const flood = (response: ServerResponse) => {
    const more = () => response.write(Buffer.alloc(1 << 20, 32));
    response.on('drain', more);
    more();
  };
  const cards: [string, (response: ServerResponse) => unknown][] = [
    ['has no card at /.well-known/agent-card.json', (response) => response.writeHead(404).end()],
    ['refuses the token in DOOR', (response) => response.writeHead(401).end()],
    ['not JSON', (response) => response.end('<html>')],
    ['malformed card', (response) => response.end('{"name":"x","supportedInterfaces":7}')],
    ['does not offer A2A 1.0', (response) => response.end('{"name":"x","protocolVersion":"0.3.0"}')],
    ['more than 1 MB', flood],
  ];
  for (const [words, answer] of cards) {
    const { url } = await server((_, response) => answer(response));
    expect(await ask(url)).toEqual({ fault: expect.stringMatching(`^The agent at ${url} .*${words}`) });
  }
  const answers: [string, (response: ServerResponse, seen: Seen) => unknown][] = [
    ['no answer of A2A 1.0', (response) => response.end('{"jsonrpc":')],
    ['no answer of A2A 1.0', (response) => response.end('null')],
    ['no answer of A2A 1.0', result({})],
    ['Out of ink', (response) => response.end('{"jsonrpc":"2.0","error":{"code":-1,"message":"Out of ink"}}')],
    ['no known state', result({ task: { id: 't', status: { state: 'dreaming' } } })],
    ['no usable id', result({ task: { status: { state: 'TASK_STATE_WORKING' } } })],
    ['HTTP 503: \\[hidden\\]', (response) => response.writeHead(503).end(TOKEN)],
    ['cannot be reached', (response) => response.destroy()],
    ['more than 1 MB', flood],
  ];
  for (const [words, answer] of answers) {
    const { url, count } = await withCard(answer);
    expect(await ask(url)).toEqual({ fault: expect.stringMatching(`^The agent at ${url} .*${words}`) });
    expect(count('SendMessage')).toBe(1);
  }
});

test('silence, a trickle and endless work each end by a limit', async () => {
  const silent = await withCard(() => {});
  const trickling = await withCard((response) => {
    const drip = setInterval(() => response.write(' '), 20);
    response.on('close', () => clearInterval(drip));
  });
  const busy = await remoteAgent(() => later<string>().promise);
  const endings = await Promise.all([
    ask(silent.url, 'Why?', { wholeMs: 300 }),
    ask(trickling.url, 'Why?', { requestMs: 2000 }),
    ask(busy.url, 'Why?', { wholeMs: 2000 }),
  ]);
  expect(endings).toEqual(
    ['did not answer within', 'did not finish its answer', 'still at work after'].map((words) => ({
      fault: expect.stringContaining(words),
    })),
  );
  expect(busy.count('CancelTask')).toBe(1);
});

test('an agent that has the task may be away for a while, but not for good', async () => {
  const answer = later<string>();
  const agent = await remoteAgent(() => answer.promise, {
    intercept: ({ method }, response) => method === 'GetTask' && agent.count(method) < 3 && !!response.destroy(),
  });
  const contacts: object[] = [];
  const asking = ask(agent.url, 'Why?', {}, contacts);
  await agent.reached('GetTask');
  answer.give('Because.');
  expect([await asking, agent.asked]).toEqual([{ text: 'Because.' }, ['Why?']]);
  expect(contacts.slice(-2)).toEqual([
    { problem: expect.stringContaining('reached') },
    { description: 'the handbook' },
  ]);

  const gone = await remoteAgent(() => later<string>().promise, {
    intercept: ({ method }, response) => method === 'GetTask' && !!response.writeHead(502).end(),
  });
  expect(await ask(gone.url, 'Why?', { outageMs: 200 })).toEqual({ fault: expect.stringContaining('HTTP 502') });
});
