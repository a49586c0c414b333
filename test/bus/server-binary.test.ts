import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { chmodSync, existsSync, readdirSync } from 'node:fs';
import { createServer } from 'node:http';
import { dirname, join } from 'node:path';
import { create } from 'tar';
import { afterEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { findServer } from '../../src/bus/server/binary.js';
import * as release from '../../src/bus/server/release.js';
import { scratch } from '../support/scratch.js';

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
  const mirror = createServer((request, response) => {
    requests.push(request.url);
    response.end(archive);
  }).listen(0, '127.0.0.1');
  onTestFinished(() => void mirror.close());
  await once(mirror, 'listening');
  vi.stubEnv('TROUPE_NATS_MIRROR', `http://127.0.0.1:${mirror.address().port}/`);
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

  test('when no source works, the error gives the cause for each', async () => {
    await bareMachine();
    await expect(findServer()).rejects.toThrow(
      /release \(its checksum.*package \(there is no apt-get\).*TROUPE_NATS_SERVER/,
    );
  });

  test('a cache that cannot be written is named', async () => {
    await bareMachine();
    vi.stubEnv('TROUPE_CACHE_DIR', join(scratch({ file: '' }), 'file'));
    await expect(findServer()).rejects.toThrow(/ENOTDIR.*TROUPE_CACHE_DIR/);
  });
});
