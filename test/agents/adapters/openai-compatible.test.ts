import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { HISTORY_LENGTH } from '../../../src/agents/built-in/conversation.js';
import { MOST_TURNS } from '../../../src/agents/built-in/loop.js';
import { loadAgent } from '../../../src/agents/registry.js';
import { madeUpKey, scriptedAgent } from '../../support/agents.js';
import {
  callTool,
  httpError,
  inOrder,
  run,
  type Script,
  type Step,
  say,
  scriptedModel,
  write,
} from '../../support/model.js';
import { scratch } from '../../support/scratch.js';
import { askPeer, bareEnvironment, callAgent, settingsOf } from '../call.js';
import { conforms } from './conformance.js';

conforms('openai-compatible');

async function work(script: Script, overrides = {}) {
  const model = await scriptedModel(script);
  const outcome = await callAgent(settingsOf(scriptedAgent('openai-compatible', model)), overrides);
  return { ...outcome, turns: model.turns, results: model.turns.at(-1).results };
}
const saying = (...texts: string[]) => texts.map((text) => expect.stringContaining(text));

test('it lists, searches, reads and edits, and keeps line ends and a byte-order mark', async () => {
  const cwd = scratch({
    'src/é.txt': '\ufeffone\r\ntwo\r\ntwo\r\n',
    'ignored.txt': 'one',
    '.gitignore': 'ignored.txt',
  });
  execFileSync('git', ['init', '-q'], { cwd, env: bareEnvironment });
  const edit = (old_text: string) => callTool('edit_file', { file_path: 'src/é.txt', old_text, new_text: '$&\n2' });
  const { results } = await work(
    inOrder(
      callTool('list_files'),
      callTool('search', { pattern: 'on[e]' }),
      callTool('read_file', { file_path: 'src/é.txt', from_line: 2 }),
      ...['two', 'three', 'one\ntwo'].map(edit),
    ),
    { cwd },
  );
  expect(results.slice(0, 3)).toEqual(['.gitignore\nsrc/é.txt\n', 'src/é.txt:1:\ufeffone\n', 'two\r\ntwo\r\n']);
  expect(results.slice(3)).toEqual(saying('2 times', 'not in the file', 'Edited'));
  expect(readFileSync(join(cwd, 'src/é.txt'), 'utf8')).toBe('\ufeff$&\r\n2\r\ntwo\r\n');
});

test('its file tools stay inside, whatever links there are', async () => {
  const [cwd, outside] = [scratch(), scratch({ file: 'private' })];
  symlinkSync(outside, join(cwd, 'link'));
  symlinkSync(join(outside, 'new'), join(cwd, 'dangling'));
  const steps = [
    ...[join(outside, 'new'), 'link/new', 'dangling'].map((path) => write(path, 'x')),
    callTool('read_file', { file_path: 'link/file' }),
    callTool('search', { pattern: 'private', path: outside }),
  ];
  const { results } = await work(inOrder(...steps), { cwd });
  expect(results).toEqual(saying(...steps.map(() => 'is outside')));
  expect(readdirSync(outside)).toEqual(['file']);
});

test('what is cut, stopped or refused says so', async () => {
  const { results } = await work(
    inOrder(
      run('seq 100000 | tee long.txt'),
      callTool('read_file', { file_path: 'long.txt' }),
      callTool('run_command', { command: 'sleep 600', timeout_seconds: 0.05 }),
      callTool('dispatch'),
    ),
  );
  expect(results).toEqual(saying('[Cut', 'Read on with from_line', 'Stopped after', 'a leaf may only call these'));
  const [, lastShown, next] = /(\d+)\n\[Cut.*from_line (\d+)/.exec(results[1]);
  expect(Number(next)).toBe(Number(lastShown) + 1);
});

test.for([
  ['cut off', { content: 'I will no', finishReason: 'length' }],
  ['empty', { content: '' }],
] as const)('an answer that is %s is told so and asked for again, within a limit', async ([fault, raw]) => {
  const mended = await work(({ prompt }): Step => (prompt.includes(fault) ? say('Better.') : { raw }));
  expect(mended).toMatchObject({ ending: { kind: 'finished' }, text: 'Better.' });
  const stubborn = await work(() => ({ raw }));
  expect(stubborn.ending).toEqual({ kind: 'failed', message: expect.stringContaining(fault) });
  expect(stubborn.turns).toHaveLength(3);
});

test('a malformed tool call is told so and asked for again', async () => {
  const raw = { toolCalls: [{ name: 'write_file', arguments: '{"file_path": "a' }] };
  const { text } = await work(({ prompt }) => (prompt.includes('not valid JSON') ? say('Better.') : { raw }));
  expect(text).toBe('Better.');
});

test('a model that never ends is stopped, and its conversation stays bounded', async () => {
  const tools = [{ ...askPeer, call: async () => 'x'.repeat(2000) }];
  const { ending, turns } = await work(() => callTool('ask', { question: 'More?' }), { tools });
  expect(ending.kind).toBe('failed');
  expect(turns).toHaveLength(MOST_TURNS);
  expect(Math.max(...turns.map(({ results }) => results.join('').length))).toBeLessThan(HISTORY_LENGTH);
  expect(turns.at(-1).prompt).toMatch(/^Do the task\..*left out/s);
});

test('a limit in mid-task keeps the edits and the usage, and says how long to wait', async () => {
  const { ending, usage, call } = await work(inOrder(write('kept.txt', 'x'), httpError(429)));
  expect(ending).toMatchObject({ kind: 'limited', retryAfterMs: 1000 });
  expect(usage.inputTokens).toBe(100);
  expect(readdirSync(call.cwd)).toEqual(['kept.txt']);
});

test('it can be stopped while a tool waits', async () => {
  const stop = new AbortController();
  const tools = [{ ...askPeer, call: () => new Promise(() => stop.abort()) }];
  const outcome = await work(inOrder(callTool('ask', { question: 'Hm?' })), { tools, signal: stop.signal });
  expect(outcome).toMatchObject({ ending: { kind: 'aborted' }, usage: { inputTokens: 100 } });
});

test('a server gets no header that is meant for OpenAI, and one that hangs up is an outage', async () => {
  vi.stubEnv('OPENAI_CUSTOM_HEADERS', 'X-Gateway: private\nAuthorization: Bearer other');
  onTestFinished(() => void vi.unstubAllEnvs());
  const server = createServer((request) => request.socket.destroy()).listen(0, '127.0.0.1');
  const asked = once(server, 'request');
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  expect((await callAgent(settingsOf(scriptedAgent('openai-compatible', { url })))).ending.kind).toBe('outage');
  const [{ headers }] = await asked;
  expect([headers.authorization, headers['x-gateway']]).toEqual([`Bearer ${madeUpKey}`, undefined]);
});

test.for([
  [{ env: {} }, 'SCRIPTED_API_KEY is not set'],
  [{ baseUrl: 'localhost:11434' }, '`base_url`'],
  [{ model: undefined }, '`model`'],
] as const)('its probe names what %o lacks', async ([change, problem]) => {
  const settings = { ...settingsOf(scriptedAgent('openai-compatible', await scriptedModel(inOrder()))), ...change };
  const readiness = await (await loadAgent('openai-compatible')).probe(settings, {});
  expect(readiness).toEqual({ ready: false, problem: expect.stringContaining(problem) });
});
