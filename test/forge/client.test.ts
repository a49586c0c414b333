import type { IncomingMessage, RequestListener, ServerResponse } from 'node:http';
import { inspect } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { z } from 'zod';
import { Client, type ClientOptions } from '../../src/forge/client.js';
import { listen } from './proxy.js';

const TOKEN = 'made-up-token';

async function serve(listener: RequestListener, options: Partial<ClientOptions> = {}) {
  const seen: IncomingMessage[] = [];
  const { url, stop } = await listen((request, response) => {
    seen.push(request);
    listener(request, response);
  });
  onTestFinished(stop);
  return { url, seen, client: new Client({ api: url, token: TOKEN, env: {}, ...options }) };
}

test('a link to the next page takes the token nowhere else', async () => {
  const other = await serve((_, response) => response.end('[9]'));
  const { client, seen } = await serve(({ url }, response) => {
    if (url?.includes('page=2')) return void response.end('[2]');
    response.writeHead(200, { link: `<${other.url}/x?head=a:bc&page=2>; rel="next"` }).end('[1]');
  });
  expect(await client.list('/things', z.number(), { head: 'a:bc {d}' })).toEqual([1, 2]);
  expect(seen.map(({ url }) => url)).toEqual(['/things?head=a%3Abc+%7Bd%7D', '/things?head=a%3Abc&page=2']);
  expect(seen[0].headers.authorization).toBe(`token ${TOKEN}`);
  expect(other.seen).toEqual([]);
});

test('a write is sent once, with its body as it is', async () => {
  const { client, seen } = await serve((request, response) =>
    request.url === '/echo' ? request.pipe(response) : response.destroy(),
  );
  const body = { url: '{a}', method: 'b', headers: 'c' };
  expect(await client.send('POST', '/echo', body, z.unknown())).toEqual(body);
  await expect(client.send('POST', '/lost', body)).rejects.toMatchObject({ code: 'forge-down' });
  expect(seen).toHaveLength(2);
});

test('a redirect is followed only within the forge, but for a log, whose address gets no token', async () => {
  const other = await serve((_, response) => response.end(`${'x'.repeat(2 ** 21)}the end`));
  const { client } = await serve(({ url }, response) => {
    const location = { '/moved': '/here', '/away': `${other.url}/log?sig=a:bc%2B`, '/round': '/round' }[url ?? ''];
    response.writeHead(location ? 301 : 200, location ? { location } : {}).end('1');
  });
  expect(await client.get('/moved', z.number())).toBe(1);
  for (const ask of [
    () => client.get('/away', z.number()),
    () => client.get('/round', z.number()),
    () => client.send('POST', '/moved', {}),
  ])
    await expect(ask()).rejects.toMatchObject({ code: 'forge-down', message: expect.stringContaining('has moved') });
  expect(other.seen).toEqual([]);

  const log = await client.text('/away');
  expect([log.length, log.slice(-7)]).toEqual([2 ** 20, 'the end']);
  expect(other.seen.map(({ url, headers }) => [url, headers.authorization])).toEqual([['/log?sig=a:bc%2B', undefined]]);
});

test('an answer is kept by its ETag, until others crowd it out', async () => {
  const { client, seen } = await serve(({ url, headers }, response) => {
    const body = JSON.stringify(url === '/small' ? 'kept' : 'x'.repeat(9 * 2 ** 20));
    response.writeHead(headers['if-none-match'] ? 304 : 200, { etag: '"a"' }).end(body);
  });
  const lengths = [];
  for (const path of ['/small', '/small', '/big', '/bigger', '/small'])
    lengths.push((await client.get(path, z.string())).length);
  expect(lengths.slice(0, 2)).toEqual([4, 4]);
  expect(seen.map(({ headers }) => headers['if-none-match'])).toEqual([
    undefined,
    '"a"',
    undefined,
    undefined,
    undefined,
  ]);
});

test('a full last page is read again, since its ETag says nothing of a page after it', async () => {
  let hasMore = false;
  const { client } = await serve(({ url, headers }, response) => {
    if (url?.includes('&page=2')) return void response.end('[3]');
    if (headers['if-none-match']) return void response.writeHead(304).end();
    response.writeHead(200, { etag: '"a"', link: hasMore ? '</?per_page=2&page=2>; rel="next"' : '' }).end('[1,2]');
  });
  expect(await client.list('/', z.number(), { per_page: 2 })).toEqual([1, 2]);
  hasMore = true;
  expect(await client.list('/', z.number(), { per_page: 2 })).toEqual([1, 2, 3]);
});

test.for([
  [401, { message: `Bad credentials ${TOKEN}` }, 'forge-token', /GET http:.*\/a was answered 401.*new one/],
  [403, { message: 'Resource not accessible by integration' }, 'forge-token', /one with issues=write/],
  [403, { message: 'Issue is locked\u001b[2J' }, 'forge-refused', /\(Issue is locked\)/],
  [403, '<html>Blocked</html>', 'forge-down', /the proxy/],
  [404, { message: 'Not Found' }, 'forge-token', /forge\.repository/],
  [
    422,
    { message: 'Invalid', errors: [{ message: 'Too long' }, { code: 'x' }] },
    'forge-refused',
    /Invalid: Too long\)/,
  ],
  [503, '<html>Unicorn</html>', 'forge-down', /503\. .*later/],
  [200, { number: 'one' }, 'forge-down', /cannot read \(number: /],
] as const)('an answer of %d, %j, is %s', async ([status, body, code, message]) => {
  const { client } = await serve((_, response) => {
    response.writeHead(status, { 'x-accepted-github-permissions': 'issues=write' });
    response.end(typeof body === 'string' ? body : JSON.stringify(body));
  });
  const error = await client.get('/a', z.object({ number: z.number() })).catch((thrown) => thrown);
  expect(error).toMatchObject({ code, message: expect.stringMatching(message) });
  expect(inspect(error)).not.toContain(TOKEN);
});

test('a token with a line break in it is neither sent nor shown', async () => {
  const { client, seen } = await serve((_, response) => response.end('1'), { token: 'made\nup' });
  await expect(client.get('/', z.number())).rejects.toMatchObject({
    code: 'forge-token',
    message: expect.not.stringContaining('made'),
  });
  expect(seen).toEqual([]);
});

test("the last requests are left to the token's owner, until the reset by the forge's clock", async () => {
  const headers = { date: new Date(1e12).toUTCString(), 'x-ratelimit-limit': 5000, 'x-ratelimit-reset': 1e9 + 600 };
  const { client, seen } = await serve(({ url = '' }, response) =>
    response.writeHead(200, { ...headers, 'x-ratelimit-remaining': url.slice(1) }).end('1'),
  );
  for (const left of [101, 100]) await client.get(`/${left}`, z.number());
  await expect(client.get('/99', z.number())).rejects.toMatchObject({
    code: 'forge-limit',
    waitMs: expect.closeTo(600_000, -5),
  });
  expect(seen).toHaveLength(2);
});

test('a limit that names no time is a minute, however many requests met it together', async () => {
  const waiting: ServerResponse[] = [];
  const { client } = await serve((_, response) => {
    if (waiting.push(response) === 5) for (const each of waiting) each.writeHead(429).end();
  });
  const errors = await Promise.all([1, 2, 3, 4, 5].map(() => client.get('/', z.number()).catch((error) => error)));
  for (const error of errors) expect(error).toMatchObject({ code: 'forge-limit', waitMs: expect.closeTo(60_000, -4) });
});

test('an answer that stops or breaks off halfway is not taken for a whole one', async () => {
  const { client } = await serve(
    ({ url }, response) => response.write('12', () => url === '/broken' && response.destroy()),
    { timeoutMs: 500 },
  );
  await expect(client.get('/slow', z.number())).rejects.toThrow('no answer in 0.5 seconds');
  await expect(client.get('/broken', z.number())).rejects.toMatchObject({ code: 'forge-down' });
});

test("the user's proxy is used, unless NO_PROXY names the forge", async () => {
  const proxy = await serve((_, response) => response.end('"proxy"'));
  const { url } = await serve((_, response) => response.end('"forge"'));
  const ask = (env: NodeJS.ProcessEnv) => new Client({ api: url, token: TOKEN, env }).get('/a', z.string());
  expect(await ask({ HTTP_PROXY: proxy.url })).toBe('proxy');
  expect(await ask({ HTTP_PROXY: proxy.url, NO_PROXY: '127.0.0.1' })).toBe('forge');
  await expect(ask({ HTTPS_PROXY: 'no url' })).rejects.toThrow('HTTPS_PROXY is no URL');
});
