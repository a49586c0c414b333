import { createHash } from 'node:crypto';
import { chmodSync, cpSync, existsSync, readdirSync, utimesSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { create } from 'tar';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { findServer } from '../../src/bus/server/binary.js';
import { inCache } from '../../src/bus/server/cache.js';
import { joinLocalServer } from '../../src/bus/server/local.js';
import * as release from '../../src/bus/server/release.js';
import { renewed } from '../../src/bus/server/renew.js';
import { scratch } from '../support/scratch.js';
import { world } from '../support/world.js';
import { listening, withoutProxies } from './loopback.js';

afterEach(() => {
  vi.unstubAllEnvs();
  vi.restoreAllMocks();
});

/** A folder with a program that only tells a version. */
function folderWith(version) {
  const dir = scratch({ 'nats-server': `#!/bin/sh\necho "nats-server: v${version}"\n` });
  chmodSync(join(dir, 'nats-server'), 0o755);
  return dir;
}

/** An empty PATH and cache, and a mirror on loopback that serves one archive under every name. */
async function bareMachine() {
  const archive = await create({ gzip: true, cwd: folderWith('2.14.5'), prefix: 'release' }, ['nats-server']).concat();
  const requests = [];
  const mirror = await listening((request, response) => {
    requests.push(request.url);
    response.end(archive);
  });
  withoutProxies();
  vi.stubEnv('TROUPE_NATS_MIRROR', `${mirror.url}/`);
  vi.stubEnv('TROUPE_NATS_SERVER', '');
  vi.stubEnv('TROUPE_CACHE_DIR', scratch());
  vi.stubEnv('PATH', scratch());
  return { requests, sha256: createHash('sha256').update(archive).digest('hex') };
}

test('TROUPE_NATS_SERVER comes before the PATH, where an old server is passed over', async () => {
  await bareMachine();
  vi.stubEnv('PATH', [folderWith('2.9.9'), folderWith('2.10.0-beta.1'), folderWith('2.11.0')].join(':'));
  expect((await findServer()).version).toBe('2.10.0-beta.1');
  const path = join(folderWith('2.9.10'), 'nats-server');
  vi.stubEnv('TROUPE_NATS_SERVER', path);
  expect(await findServer()).toEqual({ path, version: '2.9.10' });
});

test('a named server that is old or missing is refused', async () => {
  vi.stubEnv('TROUPE_NATS_SERVER', join(folderWith('2.9.9'), 'nats-server'));
  await expect(findServer()).rejects.toThrow(/is version 2\.9\.9; name a nats-server 2\.9\.10 or later/);
  vi.stubEnv('TROUPE_NATS_SERVER', join(scratch(), 'missing'));
  await expect(findServer()).rejects.toThrow(/missing, which does not run/);
});

test('an archive with the wrong checksum is never unpacked', async () => {
  await bareMachine();
  const dir = scratch();
  await expect(release.unpackRelease(release.pinnedRelease(), dir)).rejects.toThrow('not the pinned');
  expect(readdirSync(dir)).toEqual([]);
});

test.each([
  ['2.9.10', '', 'note', /power cut can lose.*cannot flush.*2\.10\.0 or later/],
  ['2.14.5', 'lazy', 'note', /power cut can lose.*TROUPE_SYNC/],
  ['2.10.0', '', 'ok', /survives a killed process and a power cut/],
])('doctor says what %s survives, with TROUPE_SYNC=%s', async (version, sync, status, message) => {
  const place = world();
  Object.assign(place.env, { TROUPE_NATS_SERVER: join(folderWith(version), 'nats-server'), TROUPE_SYNC: sync });
  const { json } = await place.troupe('doctor', '--json');
  expect(json.checks).toContainEqual({ name: 'server', status, message: expect.stringMatching(message) });
});

describe.skipIf(existsSync('/usr/sbin/nats-server'))('with no server installed', () => {
  test('callers at once fetch the release once, into the cache', async () => {
    const { requests, sha256 } = await bareMachine();
    const pinned = { ...release.pinnedRelease(), sha256 };
    vi.spyOn(release, 'pinnedRelease').mockReturnValue(pinned);
    const [first, second] = await Promise.all([findServer(), findServer()]);
    expect(first.version).toBe('2.14.5');
    expect([second, await findServer()]).toEqual([first, first]);
    expect(requests).toEqual([expect.stringMatching(/^\/(v[\d.]+)\/nats-server-\1-\w+-\w+\.tar\.gz$/)]);
    expect(readdirSync(dirname(first.path))).toEqual(['nats-server']);
  });

  test('the newest in the cache is taken, be it one that lies under no version', async () => {
    const { requests } = await bareMachine();
    for (const version of ['2.9.10', '2.11.0']) cpSync(folderWith(version), inCache(version), { recursive: true });
    cpSync(folderWith('2.10.0'), inCache(), { recursive: true });
    expect((await findServer()).path).toBe(inCache('2.11.0', 'nats-server'));
    cpSync(folderWith('2.14.5'), inCache(), { recursive: true });
    expect(await renewed(await findServer())).toEqual({ path: inCache('nats-server'), version: '2.14.5' });
    expect(requests).toEqual([]);
  });

  test('an old server in the cache is replaced, with one try a day for each mirror', async () => {
    const { requests, sha256 } = await bareMachine();
    cpSync(folderWith('2.9.10'), inCache(), { recursive: true });
    const start = async () => [(await renewed(await findServer())).version, requests.length];
    expect([await start(), await start()]).toEqual([
      ['2.9.10', 1],
      ['2.9.10', 1],
    ]);
    vi.stubEnv('TROUPE_NATS_MIRROR', `${process.env.TROUPE_NATS_MIRROR}other`);
    expect(await start()).toEqual(['2.9.10', 2]);

    const pinned = { ...release.pinnedRelease(), sha256 };
    vi.spyOn(release, 'pinnedRelease').mockReturnValue(pinned);
    const yesterday = new Date(Date.now() - 25 * 3_600_000);
    for (const name of readdirSync(inCache())) utimesSync(inCache(name), yesterday, yesterday);
    expect(await start()).toEqual(['2.14.5', 3]);
    expect(await findServer()).toEqual({ path: inCache('2.14.5', 'nats-server'), version: '2.14.5' });
  });

  test("an old server of the user's own is left alone", async () => {
    const { requests } = await bareMachine();
    vi.stubEnv('PATH', folderWith('2.9.10'));
    expect((await renewed(await findServer())).version).toBe('2.9.10');
    expect(requests).toEqual([]);
  });

  test('a team starts on the old server when the release cannot be had', async () => {
    const { PATH, TROUPE_TEST_SERVER: real } = process.env;
    const { requests } = await bareMachine();
    const script = `#!/bin/sh\n[ "$1" = --version ] && exec echo 'nats-server: v2.9.10'\nexec '${real}' "$@"\n`;
    cpSync(scratch({ 'nats-server': script }), inCache(), { recursive: true });
    chmodSync(inCache('nats-server'), 0o755);
    const withoutServer = PATH.split(':').filter((folder) => !existsSync(join(folder, 'nats-server')));
    vi.stubEnv('PATH', withoutServer.join(':'));
    const notices = [];
    const server = await joinLocalServer(scratch(), { notify: (text) => notices.push(text) });
    await server.leave();
    expect([server.version, requests.length]).toEqual(['2.9.10', 1]);
    expect(notices.at(-1)).toMatch(/checksum.*Going on with 2\.9\.10/);
  });

  test('when no source works, the error gives the cause for each', async () => {
    await bareMachine();
    await expect(findServer()).rejects.toThrow(
      /release \(its checksum.*package \(there is no apt-get\).*TROUPE_NATS_MIRROR.*Homebrew.*TROUPE_NATS_SERVER/,
    );
  });

  test('a cache that cannot be written is named', async () => {
    await bareMachine();
    vi.stubEnv('TROUPE_CACHE_DIR', join(scratch({ file: '' }), 'file'));
    await expect(findServer()).rejects.toThrow(/ENOTDIR.*TROUPE_CACHE_DIR/);
  });
});
