import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { Server } from '../../../src/agents/built-in/server.js';
import { scriptedAgent } from '../../support/agents.js';
import { settingsOf } from '../call.js';
import { events, json, type Respond, rawServer, stream } from '../server.js';
import { delta, done, toolCall, usage, workWith } from './chunks.js';

const writing = (path: string, id?: string) => toolCall('write_file', { file_path: path, content: 'x' }, id);

test('it streams, and puts together calls and text that come a byte at a time', async () => {
  const piece = (index: number, text: string, more = {}) =>
    delta({ tool_calls: [{ index, function: { arguments: text }, ...more }] });
  const begin = (index: number, more = {}) =>
    piece(index, '', { id: `id${index}`, function: { name: 'write_file' }, ...more });
  const sent = events(
    ...[begin(0, { extra_content: { signature: 's' } }), begin(1)],
    ...[
      piece(0, '{"file_path":"a",'),
      piece(1, '{"file_path":"b",'),
      piece(1, '"content":"2"}'),
      piece(0, '"content":"é\u2028"}'),
    ],
    ...[delta({}, 'tool_calls'), usage(70), '[DONE]'],
  );
  const trickle: Respond = async (response) => {
    for (const byte of Buffer.from(`: keep-alive\n\n${sent}`.replaceAll('\n', '\r\n'))) {
      response.write(Buffer.of(byte));
      await setImmediate();
    }
  };
  const last = stream(delta({ content: 'All ' }), delta({ content: 'done.' }, 'stop'), usage(90), '[DONE]');
  const { call, bodies, ...outcome } = await workWith([trickle, last]);

  expect(bodies[0]).toMatchObject({ stream: true, stream_options: { include_usage: true } });
  expect(outcome).toMatchObject({
    ending: { kind: 'finished' },
    text: 'All done.',
    usage: { inputTokens: 160, outputTokens: 10 },
  });
  expect(['a', 'b'].map((name) => readFileSync(join(call.cwd, name), 'utf8'))).toEqual(['é\u2028', '2']);
  expect(bodies[1].messages[2].tool_calls).toMatchObject([
    { id: 'id0', extra_content: { signature: 's' } },
    { id: 'id1' },
  ]);
});

test('calls that share an index, or have no index and no id, stay apart', async () => {
  const bare = { tool_calls: [{ function: { name: 'write_file', arguments: { file_path: 'c', content: '' } } }] };
  const { call } = await workWith([
    stream(delta(writing('a', '1')), delta(writing('b', '2')), delta(bare), '[DONE]'),
    done,
  ]);
  expect(readdirSync(call.cwd)).toEqual(['a', 'b', 'c']);
});

test('a server that ignores `stream` is read whole', async () => {
  const whole = (message: object) => json(200, { ...usage(70), choices: [{ message }] });
  const { call, ...outcome } = await workWith([whole(writing('a')), whole({ content: 'Done.' })]);
  expect(outcome).toMatchObject({ ending: { kind: 'finished' }, text: 'Done.', usage: { inputTokens: 140 } });
  expect(readdirSync(call.cwd)).toEqual(['a']);
});

test('a server that rejects `stream_options` or `stream` is asked without, from then on', async () => {
  const { ending, bodies } = await workWith([
    json(422, { detail: [{ loc: ['body', 'stream_options'], msg: 'Extra inputs are not permitted' }] }),
    json(400, { error: { message: 'Cannot use tools with stream' } }),
    json(200, { choices: [{ message: writing('a') }] }),
    json(200, { choices: [{ message: { content: 'Done.' } }] }),
  ]);
  expect(ending).toEqual({ kind: 'finished' });
  const ways = bodies.map((body) => Object.keys(body).filter((key) => key.startsWith('stream')));
  expect(ways).toEqual([['stream', 'stream_options'], ['stream'], [], []]);
});

test('a stream that is cut runs no tool and is asked for again, and then is an outage', async () => {
  const cut: Respond = (response) => response.write(events(delta(writing('a'))), () => response.destroy());
  const mended = await workWith([cut, done]);
  expect(mended.ending).toEqual({ kind: 'finished' });
  expect(mended.bodies[1]).toEqual(mended.bodies[0]);
  expect(readdirSync(mended.call.cwd)).toEqual([]);
  const { ending, bodies } = await workWith([cut]);
  expect(ending).toEqual({ kind: 'outage', message: expect.stringContaining('broke off') });
  expect(bodies).toHaveLength(3);
});

test.for<[string, Respond]>([
  ['before its headers', () => {}],
  ['in mid-answer', (response) => response.write(events(delta({ content: 'I' })))],
])('a server that falls silent %s is an outage', async ([, respond]) => {
  const entry = scriptedAgent('openai-compatible', await rawServer(respond));
  const reply = await new Server(settingsOf(entry), entry.env, 300).ask({ messages: [] }, new AbortController().signal);
  expect(reply).toEqual({ fault: { kind: 'outage', message: expect.stringContaining('silent for 300ms') } });
});

test('it can be stopped in mid-answer', async () => {
  const stop = new AbortController();
  const respond: Respond = (response) => response.write(events(delta({ content: 'I' })), () => stop.abort());
  expect((await workWith([respond], { signal: stop.signal })).ending).toEqual({ kind: 'aborted' });
});

test('it follows a redirect, and keeps its key from another origin', async () => {
  const keys = [];
  const other = await rawServer((...given) => keys.push(given[2].headers.authorization) && done(...given));
  expect((await workWith([json(307, {}, { location: other.url })])).ending).toEqual({ kind: 'finished' });
  expect(keys).toEqual([undefined]);
});

test('a refusal after a redirect says where that led', async () => {
  const other = await rawServer(done);
  const { ending } = await workWith([json(301, {}, { location: other.url })]);
  expect(ending).toEqual({ kind: 'rejected', message: expect.stringMatching(/404.*moved to http.*`base_url`/s) });
});

/** Listens on one of the ports that the Fetch standard bars. */
async function barredPort() {
  for (const port of [6665, 6666, 6668, 6669, 10080]) {
    const listener = createServer((socket) => socket.destroy()).listen(port, '127.0.0.1');
    onTestFinished(() => void listener.close());
    if (await once(listener, 'listening').catch(() => false)) return port;
  }
  throw new Error('No barred port is free.');
}

test('a port that `fetch` never asks is no outage', async () => {
  const settings = { ...settingsOf(scriptedAgent('openai-compatible', await rawServer(done))), apiKeyEnv: undefined };
  const server = new Server({ ...settings, baseUrl: `http://127.0.0.1:${await barredPort()}/v1` }, {});
  expect(await server.ask({ messages: [] }, new AbortController().signal)).toEqual({
    fault: { kind: 'rejected', message: expect.stringContaining('another port') },
  });
});

test.for<[string, Respond, string]>([
  ['a body with no `error`', json(400, { object: 'error', message: 'Its words.' }), 'rejected'],
  ['a list', json(400, [{ error: { message: 'Its words.' } }]), 'rejected'],
  ['plain text', (response) => response.writeHead(404).end('Its words.'), 'rejected'],
  ['an error under 200', json(200, { error: { code: 429, message: 'Its words.' } }), 'limited'],
  [
    'an error in the stream',
    stream(delta({ content: 'I' }), { error: { code: 502, message: 'Its words.' } }),
    'outage',
  ],
  ['a web page', (response) => response.end('<p>Its words.</p>'), 'failed'],
])('the words of %s are kept', async ([, respond, kind]) => {
  const { ending, bodies } = await workWith([respond]);
  expect(ending).toEqual({ kind, message: expect.stringContaining('Its words.') });
  expect(bodies).toHaveLength(1);
});
