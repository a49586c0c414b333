import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { madeUpKey, scriptedAgent } from '../../support/agents.js';
import { callTool, inOrder, scriptedModel, write } from '../../support/model.js';
import { scratch, writeFiles } from '../../support/scratch.js';
import { callAgent, settingsOf } from '../call.js';
import { json, type Respond, rawServer } from '../server.js';
import { conforms, probes } from './conformance.js';

conforms('claude');
probes('claude');

test('a person decides an edit outside the worktree, and is not asked about one inside', async () => {
  const outside = scratch();
  const cwd = join(scratch({ '.git/worktree/file': '' }), '.git/worktree');
  const paths = [join(cwd, '.vscode/settings.json'), join(outside, 'allowed'), join(outside, 'denied')];
  const model = await scriptedModel(inOrder(...paths.map((path) => write(path, '{}'))));
  const questions = [];
  const askPerson = async (question: string) => (questions.push(question) === 1 ? 'Yes' : 'No, leave it.');
  const { log } = await callAgent(settingsOf(scriptedAgent('claude', model)), { cwd, askPerson });

  expect(questions).toEqual([expect.stringContaining(paths[1]), expect.stringContaining(paths[2])]);
  expect(paths.map((path) => existsSync(path))).toEqual([true, true, false]);
  expect(model.turns.at(-1).results[2]).toContain('No, leave it.');
  expect(model.turns[0].tools.filter((name) => name.includes('permission'))).toEqual([]);
  // Its first line lists the tools that it loads on demand, too.
  const [offered] = /"tools":\[.*?\]/.exec(log);
  expect(offered).not.toMatch(/SendMessage|ListAgents|CronCreate/);
});

test.for([
  ['on extra usage, an outage sets no time to wait', 'allowed', 529, { kind: 'outage' }],
  ['on extra usage, nor does a passing limit', 'allowed', 429, { kind: 'limited' }],
  [
    "with none, the plan's limit lasts until it is reset",
    'rejected',
    429,
    { kind: 'limited', retryAfterMs: expect.any(Number) },
  ],
] as const)('%s', async ([, overage, status, expected]) => {
  const headers = {
    'anthropic-ratelimit-unified-status': 'rejected',
    'anthropic-ratelimit-unified-reset': String(Math.round(Date.now() / 1000) + 4 * 86_400),
    'anthropic-ratelimit-unified-representative-claim': 'seven_day',
    'anthropic-ratelimit-unified-overage-status': overage,
  };
  const model = await scriptedModel(inOrder(write('a.txt', 'a')));
  const succeed: Respond = async (response, body) => {
    const answer = await fetch(`${model.url}/v1/messages`, { method: 'POST', body: JSON.stringify(body) });
    response.writeHead(200, { 'content-type': 'text/event-stream', ...headers }).end(await answer.text());
  };
  const fail = json(
    status,
    { type: 'error', error: { type: 'api_error', message: 'Not now.' } },
    overage === 'rejected' ? headers : {},
  );
  const server = await rawServer(succeed, fail);
  const settings = settingsOf(scriptedAgent('claude', server));
  // It tells of limits only under a subscription, for which it would also call other hosts than the model's.
  const login = { CLAUDE_CODE_OAUTH_TOKEN: madeUpKey, HTTPS_PROXY: server.url, NO_PROXY: '127.0.0.1' };
  const { ending, log } = await callAgent({ ...settings, env: { ...settings.env, ANTHROPIC_API_KEY: '', ...login } });

  expect(log).toMatch(new RegExp(`"rate_limit_event".*"status":"rejected".*"isUsingOverage":${overage === 'allowed'}`));
  expect(ending).toEqual({ message: expect.any(String), ...expected });
});

test.for(['project', 'my project (old) [1], ü'])(
  "the user's deny rules hold for each copy of a file, in a folder named %s",
  async (name) => {
    const denied = ['here.txt', 'top.txt', 'deep/bare.key', 'by-home.txt', 'of-main.txt', 'folder/a.txt'];
    const home = scratch();
    const [cwd, checkout, main] = ['work', 'checkout', 'main'].map((each) => join(home, each, name));
    const files = Object.fromEntries([...denied, 'open.txt', 'deep/top.txt'].map((path) => [path, 'Its text.']));
    const deny = (...paths: string[]) =>
      JSON.stringify({ permissions: { deny: paths.map((path) => `Read(${path})`) } });
    for (const dir of [cwd, checkout]) writeFiles(dir, files);
    writeFiles(checkout, {
      '.claude/settings.local.json': `\uFEFF${deny('./here.txt', '/top.txt', '*.key', './folder/**')}`,
      '.claude/settings.json': '{ broken',
    });
    writeFiles(main, { '.claude/settings.local.json': deny('./of-main.txt') });
    writeFiles(home, { '.claude/settings.json': deny(`~/checkout/${name}/by-home.txt`, '/open.txt') });
    const paths = [cwd, checkout].flatMap((dir) => Object.keys(files).map((path) => join(dir, path)));
    const model = await scriptedModel(inOrder(...paths.map((file_path) => callTool('Read', { file_path }))));
    const settings = settingsOf(scriptedAgent('claude', model));
    await callAgent({ ...settings, env: { ...settings.env, HOME: home } }, { cwd, checkouts: [checkout, main] });

    const { results } = model.turns.at(-1);
    expect(paths.filter((_, at) => !results[at].includes('denied'))).toEqual(
      [cwd, checkout].flatMap((dir) => [join(dir, 'open.txt'), join(dir, 'deep/top.txt')]),
    );
  },
);
