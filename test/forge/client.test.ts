import type { IncomingMessage, RequestListener } from 'node:http';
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
