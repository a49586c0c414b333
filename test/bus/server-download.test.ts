import { get } from 'node:http';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { download } from '../../src/bus/server/download.js';
import { pinnedRelease, unpackRelease } from '../../src/bus/server/release.js';
import { slowTest } from '../support/needs.js';
import { scratch } from '../support/scratch.js';
import { listening, withoutProxies } from './loopback.js';

beforeEach(withoutProxies);
afterEach(() => {
  vi.unstubAllEnvs();
  vi.restoreAllMocks();
});

async function got(url: string, patience = {}, notices: string[] = []) {
  const limits = { tries: 3, silenceMs: 60_000, wholeMs: 100_000, ...patience };
  return String(await download(url, limits, (text) => notices.push(text)));
}

test('HTTP_PROXY is used, with its password and no warning, unless NO_PROXY names the mirror', async () => {
  const mirror = await listening((request, response) =>
    request.url === '/a' ? response.writeHead(302, { location: '/b' }).end() : response.end('archive'),
  );
  const seen = [];
  const proxy = await listening((request, response) => {
    seen.push([request.url, request.headers['proxy-authorization']]);
    get(mirror.url + new URL(request.url).pathname, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
    );
  });
  const warn = vi.spyOn(process, 'emitWarning');
  vi.stubEnv('HTTP_PROXY', `http://ann:pass@${proxy.host}`);
  expect(await got(`${mirror.url}/a`)).toBe('archive');
  vi.stubEnv('NO_PROXY', 'localhost,127.0.0.1');
  expect(await got(`${mirror.url}/a`)).toBe('archive');
  expect(seen).toEqual(['a', 'b'].map((path) => [`${mirror.url}/${path}`, `Basic ${btoa('ann:pass')}`]));
  expect(warn).not.toHaveBeenCalled();
});

test.each([
  ['HTTPS_PROXY', 'refuses', (socket) => socket.end('HTTP/1.1 403 Forbidden\r\n\r\n'), /Proxy response \(403\)/],
  ['HTTP_PROXY', 'hangs up', (socket) => socket.end(), /the proxy closed the connection/],
])('%s is asked for a tunnel, and one that %s ends the download', async (name, _, answer, cause) => {
  const [mirror, proxy] = [await listening(), await listening()];
  const tunnels = new Set();
  proxy.server.on('connect', (request, socket) => {
    tunnels.add(request.url);
    answer(socket.on('error', () => {}));
  });
  vi.stubEnv(name, proxy.url);
  await expect(got(`https://${mirror.host}/a`, { tries: 1 })).rejects.toThrow(cause);
  expect([...tunnels]).toEqual([mirror.host]);
});

test('a proxy that is no URL is named, but not shown', async () => {
  vi.stubEnv('HTTPS_PROXY', 'ann:pass@127.0.0.1');
  await expect(got((await listening()).url)).rejects.toThrow(/^HTTP_PROXY or HTTPS_PROXY is no URL like [^@]*$/);
});

test('a busy mirror and a broken line are tried again', async () => {
  const answers = [
    (response) => response.writeHead(503).end(),
    (response) => response.writeHead(200, { 'content-length': 7 }).write('arc', () => response.destroy()),
    (response) => response.end('archive'),
  ];
  const { url } = await listening((_, response) => answers.shift()(response));
  const notices = [];
  expect(await got(url, {}, notices)).toBe('archive');
  expect(notices).toEqual([expect.stringMatching(/answered 503.*2 of 3/), expect.stringContaining('3 of 3')]);
});

test.each([
  [503, 3],
  [404, 1],
])('an answer of %i is given up after try %i', async (status, tries) => {
  const answer = vi.fn((_, response) => response.writeHead(status).end());
  await expect(got((await listening(answer)).url)).rejects.toThrow(`answered ${status}`);
  expect(answer).toHaveBeenCalledTimes(tries);
});

test('silence has a ceiling, and so has a download that never ends', async () => {
  const { url } = await listening((_, response) => response.write('a'));
  await expect(got(url, { tries: 1, silenceMs: 50 })).rejects.toThrow('was silent for 0.05 seconds');
  await expect(got(url, { wholeMs: 50 })).rejects.toThrow('took more than 0.05 seconds');
});

slowTest('a mirror that takes seven seconds to answer is waited for', async () => {
  const answer = vi.fn((_, response) => setTimeout(() => response.end('another archive'), 7000));
  vi.stubEnv('TROUPE_NATS_MIRROR', (await listening(answer)).url);
  await expect(unpackRelease(pinnedRelease(), scratch())).rejects.toThrow('its checksum is');
  expect(answer).toHaveBeenCalledOnce();
});
