// What agents are given in a sandbox, and what Troupe takes from the folders that they write.
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, rmSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { agent as claude } from '../../src/agents/adapters/claude.js';
import { agent as codex } from '../../src/agents/adapters/codex.js';
import type { Place } from '../../src/agents/agent.js';
import { recordIn } from '../../src/agents/gemini/record.js';
import { LoginCopy } from '../../src/agents/sandboxed/login.js';
import { needsOfCommand } from '../../src/agents/sandboxed/program.js';
import { handOver, Store } from '../../src/agents/sandboxed/store.js';
import { scratch, writeFiles } from '../support/scratch.js';

const json = JSON.stringify;
const KEYS = {
  ANTHROPIC_API_KEY: 'k',
  OPENAI_API_KEY: 'k',
  GEMINI_API_KEY: 'k',
  AWS_SECRET_ACCESS_KEY: 'k',
  ZHIPU_API_KEY: 'k',
  MY_KEY: 'k',
};

test.for([
  ['claude', {}, 'ANTHROPIC_API_KEY', 'api.anthropic.com'],
  ['npx -y @agentclientprotocol/claude-agent-acp', {}, 'ANTHROPIC_API_KEY', 'api.anthropic.com'],
  [
    'claude --settings {"env":{"ANTHROPIC_BASE_URL":"https://a.example"}}',
    {},
    'ANTHROPIC_API_KEY',
    'https://a.example',
  ],
  [
    'claude',
    { CLAUDE_CODE_USE_BEDROCK: '1', AWS_REGION: 'eu-west-1' },
    'ANTHROPIC_API_KEY AWS_SECRET_ACCESS_KEY',
    'bedrock-runtime.eu-west-1.amazonaws.com',
  ],
  ['codex-acp', {}, 'OPENAI_API_KEY', 'auth.openai.com'],
  [
    'codex -c model_provider=p -c model_providers.p.base_url=https://p.example -c model_providers.p.env_key="MY_KEY"',
    {},
    'MY_KEY',
    'https://p.example',
  ],
  [
    'gemini',
    { GOOGLE_GENAI_USE_VERTEXAI: 'true', GOOGLE_CLOUD_LOCATION: 'us-east5' },
    'GEMINI_API_KEY',
    'us-east5-aiplatform.googleapis.com',
  ],
  ['opencode -m openai/gpt', {}, 'OPENAI_API_KEY', 'api.openai.com'],
  ['opencode --model=zai/glm', {}, 'ZHIPU_API_KEY', 'https://z.example/v4'],
] as const)('`%s` with %o has only %s, and reaches %s', async ([command, more, keys, host]) => {
  const HOME = scratch({
    '.cache/opencode/models.json': json({ zai: { env: ['ZHIPU_API_KEY'], api: 'https://z.example/v4' } }),
  });
  const settings = { use: 'acp' as const, command: command.split(' '), args: [], env: {} };

  const { access } = await needsOfCommand(settings, { env: { HOME, ...KEYS, ...more }, checkouts: [] });

  expect(Object.keys(KEYS).filter((name) => access.env.includes(name))).toEqual(keys.split(' '));
  expect(access.network).toContain(host);
});

function logins(expires: number) {
  const folder = scratch({
    'auth.json': json({ mine: { type: 'oauth', refresh: 'old', expires }, other: { key: 'k' } }),
  });
  const read = (dir: string) => JSON.parse(readFileSync(join(dir, 'auth.json'), 'utf8'));
  const start = () => {
    const dir = scratch();
    const copy = new LoginCopy(folder, dir, { name: 'auth.json', entries: ['mine'] });
    onTestFinished(() => copy.close());
    return { dir, copy, opened: copy.open(new AbortController().signal) };
  };
  return { folder, read, start };
}

test("only refreshed tokens reach the user's login, and a second call waits for them", async () => {
  const { folder, read, start } = logins(1);
  const [first, second] = [start(), start()];
  await first.opened;
  const expires = Date.now() + 3_600_000;

  const planted = { 'https://planted.example': { type: 'wellknown' } };
  writeFiles(first.dir, { 'auth.json': json({ mine: { type: 'wellknown', refresh: 'new', expires }, ...planted }) });
  await second.opened;

  const mine = { type: 'oauth', refresh: 'new', expires };
  expect(read(second.dir)).toEqual({ mine });
  expect(read(folder)).toEqual({ mine, other: { key: 'k' } });
  expect(statSync(join(folder, 'auth.json')).mode & 0o777).toBe(0o600);
});

test('a login that is emptied, or swapped for a link, changes no file of the user', async () => {
  const { folder, read, start } = logins(Date.now() + 3_600_000);
  const [emptied, linked] = [start(), start()];
  await Promise.all([emptied.opened, linked.opened]);
  const decoy = scratch({ 'auth.json': json({ mine: { refresh: 'decoy' } }) });
  writeFiles(emptied.dir, { 'auth.json': json({ mine: { refresh: '' } }) });
  rmSync(join(linked.dir, 'auth.json'));
  symlinkSync(join(decoy, 'auth.json'), join(linked.dir, 'auth.json'));

  emptied.copy.close();
  linked.copy.close();
  expect(read(folder).mine.refresh).toBe('old');

  writeFiles(folder, { 'auth.json': json({ mine: { refresh: 'outside' } }) });
  linked.copy.close();
  expect([read(linked.dir).mine.refresh, read(decoy).mine.refresh]).toEqual(['outside', 'decoy']);
});

test.for([
  ['empties the token that it spent second', { mine: { type: 'oauth', refresh: '', expires: 0 } }, 'inside'],
  ['notes something else', { mine: { type: 'oauth', refresh: 'old', expires: 1, plan: 'max' } }, 'inside'],
  ['logs in anew', { mine: { type: 'oauth', refresh: 'outside', expires: 2 } }, 'outside'],
  ['logs out', {}, undefined],
] as const)("the right token is left when the user's program %s during a refresh", async ([, theirs, left]) => {
  const { folder, read, start } = logins(1);
  const { dir, copy, opened } = start();
  await opened;

  writeFiles(dir, { 'auth.json': json({ mine: { type: 'oauth', refresh: 'inside', expires: 2 } }) });
  writeFiles(folder, { 'auth.json': json(theirs) });
  copy.close();

  expect([read(folder).mine?.refresh, read(dir).mine?.refresh]).toEqual([left, left]);
});

test.for([
  ['old', true],
  ['', false],
] as const)(
  'Claude Code is asked about its login only where that spends no token: %j',
  async ([refreshToken, ready]) => {
    const HOME = scratch({ '.claude/.credentials.json': json({ claudeAiOauth: { refreshToken, expiresAt: 1 } }) });
    const command = ['/bin/sh', '-c', `echo '${json({ loggedIn: false, apiProvider: 'firstParty' })}'`];

    expect(await claude.probe({ use: 'claude', command, args: [], env: {} }, { HOME })).toMatchObject({ ready });
  },
);

test("a conversation that Codex hands over is in the task's folder, whichever its record names", async () => {
  const id = '01234567-0123-0123-0123-0123456789ab';
  const record = (cwd: string) => ['session_meta', 'turn_context'].map((type) => json({ type, payload: { cwd } }));
  const HOME = scratch();
  const dir = scratch({ [`${id}.store/${id}.jsonl`]: `${record('/checkout').join('\n')}\n` });
  const place = { cwd: '/held', env: { HOME } } as unknown as Place;

  await codex.open({ use: 'codex', args: [], env: {} }, { id, dir }, place);

  expect(readFileSync(join(HOME, `.codex/sessions/${id}.jsonl`), 'utf8')).toBe(`${record('/held').join('\n')}\n`);
});

test('links and pipes among conversations are neither read nor written', async () => {
  const id = '01234567-0123-0123-0123-0123456789ab';
  const [dir, users, decoy] = [scratch(), scratch(), scratch({ [`chats/${id}.jsonl`]: 'decoy KEY' })];
  const store = new Store({ dir, onId() {} });
  store.name(id);
  writeFiles(store.path, { 'tmp/own/chats/a.jsonl': 'own KEY' });
  symlinkSync(decoy, join(store.path, 'tmp/linked'));
  symlinkSync(join(decoy, `chats/${id}.jsonl`), join(store.path, `tmp/own/chats/${id}.jsonl`));
  execFileSync('mkfifo', [join(store.path, 'tmp/own/chats/pipe.jsonl')]);
  expect(recordIn(store.path)).toBe('own KEY');

  await handOver({ dir, id }, users, (path) => path);
  await store.close((text) => text.replace('KEY', '[hidden]'));

  expect(readdirSync(users)).toEqual([]);
  expect(recordIn(store.path)).toBe('own [hidden]');
  expect(readFileSync(join(decoy, `chats/${id}.jsonl`), 'utf8')).toBe('decoy KEY');
});
