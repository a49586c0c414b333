import { once } from 'node:events';
import { request } from 'node:http';
import { expect, test, vi } from 'vitest';
import { WebSocket } from 'ws';
import { serveDashboard } from '../../src/web/server.js';
import { world, writes } from '../support/world.js';
import { served } from './browser.js';

/** As `fetch`, which would not let a test choose the Host. */
async function ask(url: URL, path: string, headers = {}, body?: string) {
  const sent = request({
    host: url.hostname,
    port: url.port,
    path,
    headers,
    method: body === undefined ? 'GET' : 'POST',
    agent: false,
  });
  const [response] = await once(sent.end(body), 'response');
  return { status: response.statusCode, headers: response.headers, text: (await response.toArray()).join('') };
}

async function* changes(url: URL) {
  const [response] = await once(request(new URL(`/api/feed${url.search}`, url), { agent: false }).end(), 'response');
  let text = '';
  for await (const chunk of response.setEncoding('utf8')) {
    const events = (text + chunk).split('\n\n');
    text = events.pop() ?? '';
    for (const event of events) yield JSON.parse(event.slice('data: '.length));
  }
}

test('answers only its own name, its own page and its token, and explains bad requests', async () => {
  const team = await world().team();
  const { run } = await team.run(
    { tasks: [writes('secret-plan', 'a.txt', { verification: [{ manual: 'Look.' }] })] },
    { solo: true },
  );
  const url = await served(team);
  const token = url.searchParams.get('token');
  const bearer = { authorization: `Bearer ${token}` };
  const approve = JSON.stringify({ act: 'approve', run });
  expect(url.hostname).toBe('127.0.0.1');

  const reads = ['/', '/main.js', '/style.css', '/icon.svg', '/api/runs', '/api/members', '/api/cost', '/api/checks'];
  const ofTask = ['/api/task', '/api/task/diff', '/api/task/output'].map((path) => `${path}?run=${run}&id=secret-plan`);
  for (const path of [...reads, ...ofTask]) expect((await ask(url, path, bearer)).status, path).toBe(200);
  const refusals = [
    [401, {}],
    [401, { authorization: 'Bearer wrong' }],
    [403, { ...bearer, host: `example.test:${url.port}` }],
    [403, { ...bearer, host: '127.0.0.1' }],
    [403, { ...bearer, origin: 'http://example.test' }],
    [403, { ...bearer, origin: 'http://127.0.0.1:1' }],
    [403, { ...bearer, origin: 'null' }],
  ] as const;
  for (const [status, headers] of refusals) {
    for (const path of [...reads, ...ofTask, '/api/feed', '/api/act', '/nothing']) {
      const refused = await ask(url, path, headers, path === '/api/act' ? approve : undefined);
      expect(refused.status, path).toBe(status);
      expect(refused.text).not.toMatch(new RegExp(`secret-plan|${token}`));
    }
  }

  const upgrade = {
    connection: 'Upgrade',
    upgrade: 'websocket',
    'sec-websocket-version': 13,
    'sec-websocket-key': btoa('sixteen letters.'),
  };
  for (const [status, headers] of refusals)
    expect((await ask(url, '/api/feed/socket', { ...headers, ...upgrade })).status).toBe(status);

  const page = await ask(url, `/${url.search}`, { host: `localhost:${url.port}` });
  expect(page.status).toBe(200);
  expect(page.headers['content-security-policy']).toMatch(/^default-src 'none'; script-src 'self'; style-src 'self';/);
  expect(page.headers['set-cookie']).toBeUndefined();
  expect((await ask(url, '/../package.json', bearer)).status).toBe(404);

  const faults = [
    ['/api/act', '{', 400, 'not JSON'],
    ['/api/act', '{"act":"explode"}', 400, 'act'],
    ['/api/act', JSON.stringify({ act: 'answer', run, text: ' ' }), 400, '"The text is empty."'],
    ['/api/runs?limit=many', undefined, 400, '"The limit must be a number."'],
    ['/api/act', JSON.stringify({ act: 'resume', run, budget: 'plenty' }), 400, 'plenty'],
    ['/api/act', JSON.stringify({ act: 'retry', run, task: 'secret-plan' }), 400, 'is waiting'],
    ['/api/act', JSON.stringify({ act: 'send', member: 'nobody', text: 'hi' }), 404, 'no member named'],
    ['/api/feed?run=gone', undefined, 404, 'no run'],
    [`/api/task/output?run=${run}&id=../..`, undefined, 404, 'no task'],
    [`/api/task/diff?run=${run}&id=secret-plan&attempt=7`, undefined, 404, 'no failed attempt'],
  ] as const;
  for (const [path, body, status, words] of faults)
    expect(await ask(url, path, bearer, body)).toMatchObject({ status, text: expect.stringContaining(words) });
  expect((await ask(url, '/api/act', { ...bearer, 'content-length': 300_000 }, '')).text).toContain('256 KB');
  expect((await team.status()).status).toBe('waiting');
});

test('sends everything once, and then only the tasks that change', async () => {
  const team = await world().team();
  let isMended = false;
  const tasks = [
    { id: 'fine', description: 'Works', run: () => 1 },
    {
      id: 'frail',
      description: 'Fails at first',
      retries: 0,
      run: () => (isMended ? 1 : Promise.reject(new Error('no'))),
    },
  ];
  await team.run({ tasks });
  const feed = changes(await served(team));
  const { value: first } = await feed.next();
  expect(first).toMatchObject({ team: team.name, keys: ['fine', 'frail'], run: { status: 'failed' } });
  expect(first.tasks).toHaveLength(2);

  isMended = true;
  await team.retry('frail', { wait: false });
  const told = new Set();
  for await (const change of feed) {
    expect(change.keys).toBeUndefined();
    for (const { id } of change.tasks ?? []) told.add(id);
    if (change.run?.status === 'accepted') break;
  }
  expect([...told]).toEqual(['frail']);
});

test('troupe ui prints its address, refuses a port that is taken, and stops with a page open', async () => {
  const { start, troupe } = world();
  const ui = start('ui', '--json');
  await ui.printed('}');
  const url = new URL(JSON.parse(ui.output.stdout).url);
  expect((await ask(url, `/${url.search}`)).text).toContain('main.js');
  expect((await changes(url).next()).value.run).toBeNull();

  expect(await troupe('ui', '--port', url.port)).toMatchObject({ code: 2, stderr: expect.stringContaining('in use') });
  expect(await troupe('ui', '--port', '70000')).toMatchObject({ code: 2, stderr: expect.stringContaining('65535') });
  ui.child.kill('SIGINT');
  expect((await ui.ended).code).toBe(130);
});

test('stops though a socket is still being opened', async () => {
  const team = await world().team();
  const { url, close } = await serveDashboard(team);
  const view = vi.spyOn(team, 'view').mockReturnValue(new Promise(() => {}));
  const socket = new WebSocket(`${url.replace('/?', '/api/feed/socket?')}&run=any`);
  const broken = once(socket, 'error');
  await vi.waitUntil(() => view.mock.calls.length > 0, { timeout: 100_000 });
  await close();
  expect((await broken)[0].message).toMatch(/hang up|ECONNRESET/);
});
