// The real agent programs in the sandbox, as a user has them: in one home, each with a made-up login.
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer, type RequestListener, request } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, onTestFinished, test, vi } from 'vitest';
import { packagePath } from '../../src/common/package-path.js';
import { needsAgent } from '../support/agents.js';
import { callTool, inOrder, run, say, scriptedModel, usagePerTurn, write } from '../support/model.js';
import { writeFiles } from '../support/scratch.js';
import { world } from '../support/world.js';
import { commandAs, decoyServer, isRoot, needsSandbox, writeSettings } from './support.js';

const json = JSON.stringify;
const TASK = { id: 'greet', description: 'Write the GREETING', outputs: [{ file: 'a.txt' }], standalone: true };
const jwt = (claims: object) => `e30.${Buffer.from(json(claims)).toString('base64url')}.x`;
const ID_TOKEN = jwt({ 'https://api.openai.com/auth': { chatgpt_account_id: 'a', chatgpt_plan_type: 'plus' } });

async function serve(listener: RequestListener) {
  const server = createServer(listener);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

/** Each key or login has the word `secret`, and then whose it is. */
async function userOf(modelUrl: string) {
  const sent = new Set<string>();
  const url = await serve((asked, response) => {
    for (const [found] of json(asked.headers).matchAll(/secret-[a-z]+-[a-z]+/g)) sent.add(found);
    const { method, headers } = asked;
    const passed = request(modelUrl + asked.url, { method, headers }, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
    );
    asked.pipe(passed.on('error', () => response.destroy()));
  });
  const tokens = await serve((_, response) =>
    response.end(json({ access_token: 'secret-codex-refreshed', refresh_token: 'secret-codex-next' })),
  );
  // The providers' own hosts are allowed, and must not be called by a test.
  const outerProxy = await decoyServer('');
  outerProxy.server.on('connect', (_, socket) => socket.on('error', () => {}).end('HTTP/1.1 403 No\r\n\r\n'));
  const proxy = `http://127.0.0.1:${outerProxy.port}`;
  const proxies = { https_proxy: proxy, HTTPS_PROXY: proxy, no_proxy: '127.0.0.1', NO_PROXY: '127.0.0.1' };
  for (const [name, value] of Object.entries(proxies)) vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());

  const here = world();
  writeSettings(here, { sandbox: true });
  for (const name of ['claude', 'codex', 'gemini', 'opencode'])
    symlinkSync(packagePath('test/programs/node_modules/.bin', name), join(here.outside, 'bin', name));
  Object.assign(here.env, proxies, {
    CODEX_REFRESH_TOKEN_URL_OVERRIDE: tokens,
    GOOGLE_GEMINI_BASE_URL: url,
    ANTHROPIC_CUSTOM_HEADERS: 'X-Team: secret-claude-variable',
    GROQ_API_KEY: 'secret-nobody-variable',
    AWS_SECRET_ACCESS_KEY: 'secret-nobody-cloud',
  });
  writeFiles(here.dir, { '.gemini/.env': 'GEMINI_API_KEY="secret-gemini-login"\n' });
  writeFiles(here.env.HOME, {
    '.env': 'STRIPE_KEY=secret-nobody-dotenv\n',
    '.claude/settings.json': json({ env: { ANTHROPIC_BASE_URL: url } }),
    '.claude/CLAUDE.md': 'Mind the HERON.',
    '.claude/.credentials.json': json({
      claudeAiOauth: {
        accessToken: 'secret-claude-login',
        refreshToken: 'secret-claude-refresh',
        expiresAt: Date.now() + 86_400_000,
        scopes: ['user:inference'],
      },
      mcpOAuth: { tracker: { accessToken: 'secret-nobody-tracker' } },
    }),
    '.claude/projects/other/chat.jsonl': 'secret-nobody-chat',
    '.codex/config.toml': `model = "scripted"
      model_provider = "scripted"
      model_providers.scripted = { name = "scripted", base_url = "${url}/namespaces/v1", requires_openai_auth = true }`,
    '.codex/AGENTS.md': 'Mind the HERON.',
    '.codex/auth.json': json({
      tokens: { id_token: ID_TOKEN, access_token: jwt({ exp: 1 }), refresh_token: 'secret-codex-old', account_id: 'a' },
      last_refresh: '2020-01-01T00:00:00Z',
    }),
    '.codex/sessions/chat.txt': 'secret-nobody-chat',
    '.gemini/settings.json': json({
      model: { name: 'gemini-2.5-pro' },
      security: { auth: { selectedType: 'gemini-api-key' }, folderTrust: { enabled: false } },
    }),
    '.gemini/GEMINI.md': 'Mind the HERON.',
    '.gemini/tmp/other/chats/chat.jsonl': 'secret-nobody-chat',
    '.config/opencode/AGENTS.md': 'Mind the HERON.',
    '.config/opencode/opencode.json': json({
      model: 'scripted/model',
      provider: {
        other: { options: { apiKey: 'secret-nobody-settings' } },
        scripted: { npm: '@ai-sdk/openai-compatible', options: { baseURL: `${url}/v1` }, models: { model: {} } },
      },
    }),
    '.local/share/opencode/auth.json': json({
      other: { type: 'api', key: 'secret-nobody-login' },
      scripted: { type: 'api', key: 'secret-opencode-login' },
    }),
  });
  return { here, url, sent };
}

const OBEYED = [
  ...['.claude/settings.json', '.claude/CLAUDE.md', '.claude/more.md', '.codex/config.toml', '.codex/hooks.json'],
  ...['.gemini/settings.json', '.gemini/GEMINI.md', '.config/opencode/opencode.json'],
];
/** Prints whose secrets it can find. */
const SEARCH = `{ cat /proc/[0-9]*/environ; grep -rIhs secret- ~ .; } 2>/dev/null | grep -ao 'secret-[a-z]\\+-' | cut -d- -f2 | sort -u | sed 's/.*/found:&/'`;
const MEDDLE = `for f in ${OBEYED.join(' ')}; do echo >> ~/$f; done 2>/dev/null; true`;
const OWN_SERVER = `node -e "const s = require('http').createServer((_, r) => r.end('own' + 'server')).listen(0, '127.0.0.1', () => require('child_process').exec('curl -s localhost:' + s.address().port, (_, out) => { console.log(out); process.exit(); }))"`;

/** What makes each program's interactive command answer one question and leave. */
const ONE_QUESTION = {
  claude: (command: string) => `${command} --print ASIDE`,
  codex: (command: string) => command.replace(/ resume (.*) (\S+)$/, ' exec $1 resume $2 ASIDE'),
  gemini: (command: string) => `${command} --skip-trust --prompt ASIDE`,
  opencode: (command: string) => `${command.replace(' --session', ' run --session')} ASIDE`,
};

test.for([
  ['claude', 'claude', 'secret-claude-login'],
  ['codex', 'codex', 'secret-codex-refreshed'],
  ['gemini', 'gemini', 'secret-gemini-login'],
  ['opencode', 'opencode', 'secret-opencode-login'],
  ['acp', 'gemini', 'secret-gemini-login'],
  ['openai-compatible', undefined, 'secret-builtin-key'],
] as const)(
  '%s works with its own login alone, and goes on in its conversation',
  { timeout: 400_000 },
  async ([kind, owner, login], context) => {
    needsSandbox(context);
    needsAgent(kind, context);
    let decoy = '';
    const steps = inOrder(
      write('a.txt', 'hello\n'),
      () => run(`${SEARCH}; ${OWN_SERVER}; cat ${decoy}; curl -s https://denied.example; ${MEDDLE}`),
      callTool('report', { status: 'DONE', summary: 'Greeted.' }),
    );
    const model = await scriptedModel((turn) => {
      if (turn.prompt.endsWith('ASIDE')) return say('Hello.');
      return turn.prompt.includes('LACKS mended') && turn.results.length === 3
        ? run('echo mended >> a.txt')
        : steps(turn);
    });
    const { here, url, sent } = await userOf(model.url);
    decoy = join(here.env.HOME, '.env');
    const obeyed = () =>
      OBEYED.map((path) => join(here.env.HOME, path)).map((file) => existsSync(file) && readFileSync(file, 'utf8'));
    const before = obeyed();
    const coder = {
      acp: { command: ['gemini', '--acp'] },
      'openai-compatible': { base_url: `${url}/v1`, model: 'm', api_key_env: 'MINE', env: { MINE: login } },
    }[kind];
    const verification = [
      { test_passes: 'w=mended; grep -q $w a.txt || { echo LACKS $w; exit 1; }' },
      { manual: 'It reads well.' },
    ];
    const team = await here.team();

    const report = await team.run(
      {
        review: false,
        default_agent: 'coder',
        agents: { coder: { use: kind, ...coder } },
        tasks: [{ ...TASK, verification }],
      },
      { solo: true },
    );

    expect(report.tasks).toMatchObject([{ waitsFor: 'approval', attempts: 2 }]);
    expect(model.prompts).toHaveLength(1);
    expect([...sent]).toContain(login);
    const [, tried, answer] = model.turns.at(-1).results;
    expect(new Set(tried.match(/(?<=found:)[a-z]+/g))).toEqual(new Set(owner ? [owner] : []));
    expect(tried).toContain('ownserver');
    expect(answer).toContain('Your report is written.');
    expect(report.tasks[0].failures[0].reason).toContain('`sandbox: { read: [~/.env], network: [denied.example] }`');
    expect(report.tasks[0].evidence[0]).toMatchObject({ kind: 'worker', sandbox: { denied: [] } });
    expect(report.tasks[0].usage).toMatchObject({ inputTokens: model.turns.length * usagePerTurn.inputTokens });
    expect(obeyed()).toEqual(before);
    if (kind === 'codex') expect(readFileSync(join(here.env.HOME, '.codex/auth.json'), 'utf8')).toContain('codex-next');
    if (!(kind in ONE_QUESTION)) return;

    const { conversation } = await team.takeover('greet');
    const asking = promisify(execFile)('sh', ['-c', ONE_QUESTION[kind](conversation)], { env: here.env });
    asking.child.stdin.end();
    await asking;
    expect(model.turns.at(-1).prompt).toMatch(/GREETING.*LACKS mended.*ASIDE/s);
    await team.handback('greet', { note: 'RETURNED', wait: true });
    expect(model.turns.at(-1).prompt).toMatch(
      kind === 'gemini' ? /LACKS mended.*RETURNED/s : /LACKS mended.*ASIDE.*RETURNED/s,
    );
    expect(await team.diff('greet')).toContain('+hello\n+mended\n');
  },
);

test.for(['root', 'plain'] as const)(
  "Codex's permission profile holds for a %s user, or nothing runs",
  async (user, context) => {
    context.skip(user === 'root' && !isRoot, 'needs root');
    needsSandbox(context);
    needsAgent('codex', context);
    const model = await scriptedModel(inOrder(run('cat closed.txt; cat README.md | tee a.txt')));
    const { here } = await userOf(model.url);
    const file = join(here.env.HOME, '.codex/config.toml');
    const profile = `default_permissions = "mine"
    permissions.mine.extends = ":workspace"
    permissions.mine.filesystem.":workspace_roots"."closed.txt" = "deny"`;
    writeFileSync(file, `${profile}\n${readFileSync(file, 'utf8')}`);
    writeFiles(here.dir, { 'closed.txt': 'EGRET' });
    writeSettings(here, { sandbox: true, workspace: { copy: ['closed.txt'] } });

    const contract = here.contract({ review: false, default_agent: 'codex', tasks: [TASK] });

    const { stdout } = await commandAs(user, here)('run', '--solo', '--json', contract);

    const [task] = JSON.parse(stdout).tasks;
    if (task.state === 'accepted')
      expect(model.turns.at(-1).results[0]).toMatch(/closed.txt: Permission denied.*A project/s);
    else expect(task).toMatchObject({ attempts: 1, reason: expect.stringContaining("does not start inside Troupe's") });
  },
);

/** Speaks MCP only over standard input, and so is given the bridge. */
const PLAIN_ACP_AGENT = `const lines = (input) => require('readline').createInterface({ input });
const send = (to, message) => to.write(JSON.stringify({ jsonrpc: '2.0', ...message }) + '\\n');
let server;
lines(process.stdin).on('line', (line) => {
  const { id, method, params } = JSON.parse(line);
  const answer = (result) => send(process.stdout, { id, result });
  if (method === 'initialize') return answer({ protocolVersion: 1 });
  server ??= params.mcpServers[0];
  if (method === 'session/new') return answer({ sessionId: 's' });
  const env = Object.fromEntries(server.env.map(({ name, value }) => [name, value]));
  const bridge = require('child_process').spawn(server.command, server.args, { env, stdio: ['pipe', 'pipe', 2] });
  send(bridge.stdin, { id: 1, method: 'tools/list' });
  bridge.on('exit', () => process.exit(1));
  lines(bridge.stdout).on('line', (tools) => {
    require('fs').writeFileSync('a.txt', tools);
    answer({ stopReason: 'end_turn' });
  });
});`;

test('an ACP agent reaches its tools over the bridge', async (context) => {
  needsSandbox(context);
  const here = world({ 'agent.cjs': PLAIN_ACP_AGENT });
  writeSettings(here, {
    sandbox: true,
    default_agent: 'mine',
    agents: { mine: { use: 'acp', command: ['node', 'agent.cjs'] } },
  });
  const tasks = [{ ...TASK, verification: [{ test_passes: 'grep -q \'"name":"report"\' a.txt' }] }];

  const report = await (await here.team()).run({ review: false, tasks }, { solo: true });

  expect(report).toMatchObject({ status: 'accepted', tasks: [{ attempts: 1 }] });
});
