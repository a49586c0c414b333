import { once } from 'node:events';
import { get, request } from 'node:http';
import { type AddressInfo, connect } from 'node:net';
import { expect, onTestFinished, test, vi } from 'vitest';
import { hostRule } from '../../src/contract/hosts.js';
import { allowance, isNearby } from '../../src/sandbox/hosts.js';
import { createProxy } from '../../src/sandbox/proxy.js';
import { decoyServer } from './support.js';

async function proxyWith(...rules: string[]) {
  const denied: string[] = [];
  const proxy = createProxy(rules.map(hostRule), (rule) => denied.push(rule));
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void proxy.close().closeAllConnections());
  const at = { host: '127.0.0.1', port: (proxy.address() as AddressInfo).port, agent: false };
  const textOf = async (answer) => `${answer.statusCode} ${(await answer.toArray()).join('')}`;
  return {
    denied,
    plain: async (target: string) => textOf((await once(get({ ...at, path: `http://${target}/x` }), 'response'))[0]),
    async tunnelled(target: string) {
      const [{ statusCode }, socket] = await once(request({ ...at, method: 'CONNECT', path: target }).end(), 'connect');
      if (statusCode === 200) return textOf((await once(get({ createConnection: () => socket }), 'response'))[0]);
      socket.destroy();
      return `${statusCode}`;
    },
  };
}

test('the proxy passes on what a rule names, and tells of the rest', async () => {
  const [allowed, other] = [await decoyServer('allowed'), await decoyServer('other')];
  const { plain, tunnelled, denied } = await proxyWith(`localhost:${allowed.port}`);

  expect(await plain(`127.0.0.1:${allowed.port}`)).toBe('200 allowed');
  expect(await tunnelled(`localhost:${allowed.port}`)).toBe('200 allowed');
  expect(await plain(`127.0.0.1:${other.port}`)).toMatch(/^403 The sandbox does not allow/);
  expect(await tunnelled(`127.0.0.1:${other.port}`)).toBe('403');

  expect(other.requests).toEqual([]);
  expect(new Set(denied)).toEqual(new Set([`127.0.0.1:${other.port}`]));
});

test('a wildcard does not lead to this machine, however that is spelt', async () => {
  const { port, requests } = await decoyServer('near');
  const { tunnelled } = await proxyWith(`*:${port}`);

  for (const host of ['localhost', '127.0.0.1', '127.1', '0x7f.0.0.1', '0.0.0.0', '[::ffff:127.0.0.1]'])
    expect(await tunnelled(`${host}:${port}`), host).toBe('403');

  expect(requests).toEqual([]);
});

test("an allowed host is reached through the user's own proxy, with its login", async () => {
  const [site, outer] = [await decoyServer('site'), await decoyServer('by the outer proxy')];
  const asked: string[] = [];
  outer.server.on('connect', ({ url, headers }, client) => {
    asked.push(`${url} ${headers['proxy-authorization']}`);
    client.write('HTTP/1.1 200 OK\r\n\r\n');
    client.pipe(connect(site.port, '127.0.0.1')).pipe(client);
  });
  for (const name of ['http_proxy', 'https_proxy']) vi.stubEnv(name, `http://me:made%20up@127.0.0.1:${outer.port}`);
  for (const name of ['no_proxy', 'NO_PROXY']) vi.stubEnv(name, '');
  onTestFinished(() => void vi.unstubAllEnvs());
  const { plain, tunnelled } = await proxyWith('*.packages.test');

  expect(await tunnelled('a.packages.test:443')).toBe('200 site');
  expect(await plain('a.packages.test')).toBe('200 by the outer proxy');
  expect(await tunnelled('apackages.test:443')).toBe('403');

  expect(asked).toEqual([`a.packages.test:443 Basic ${btoa('me:made up')}`]);
  expect(outer.requests).toEqual(['http://a.packages.test/x']);
});

test.for([
  ['example.test', 'example.test', 443, 'named'],
  ['https://me@Example.TEST./path', 'example.test', 80, 'named'],
  ['example.test', 'example.test', 22, undefined],
  ['example.test', 'a.example.test', 443, undefined],
  ['example.test:8443', 'example.test', 443, undefined],
  ['*.example.test', 'a.b.example.test', 443, 'wildcard'],
  ['*.example.test', 'example.test.other.test', 443, undefined],
] as const)('the rule %s for %s:%d gives %s', ([rule, host, port, expected]) => {
  expect(allowance([hostRule(rule)], host, port)).toBe(expected);
});

test('private addresses are nearby', () => {
  expect(['10.1.2.3', '192.168.0.1', 'fd00::1', '203.0.113.1'].map(isNearby)).toEqual([true, true, true, false]);
});
