// A registry on loopback, with the package `dep` for npm, Go and Cargo, and `extra` for pip.
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { strToU8, zipSync } from 'fflate';
import { create } from 'tar';
import { onTestFinished } from 'vitest';
import { scratch } from '../support/scratch.js';
import { wheelhouse } from '../workspace/ecosystems/python-project.js';

const WHEEL = 'extra-1-py3-none-any.whl';
const GO_MOD = 'module example.test/dep\n';

function tarball(top: string, files: Record<string, string>) {
  const dir = scratch(Object.fromEntries(Object.entries(files).map(([name, text]) => [`${top}/${name}`, text])));
  create({ sync: true, gzip: true, cwd: dir, file: join(dir, 'packed') }, [top]);
  return readFileSync(join(dir, 'packed'));
}

/** With a `key`, it answers only those who send it. */
export async function registry(key?: string) {
  const server = createServer(({ url = '', headers }, response) => {
    const body = served[url];
    const status = key && !headers.authorization?.endsWith(key) ? 401 : body === undefined ? 404 : 200;
    response.writeHead(status, { 'content-type': url.startsWith('/simple') ? 'text/html' : 'application/json' });
    response.end(status === 200 ? body : '{}');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const close = () => void server.close().closeAllConnections();
  onTestFinished(close);
  const host = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  const url = `http://${host}`;
  const npm = tarball('package', { 'package.json': '{ "name": "dep", "version": "1.0.0" }', 'index.js': '' });
  const dist = { tarball: `${url}/dep/-/dep-1.0.0.tgz`, integrity: `sha512-${hash('sha512', npm, 'base64')}` };
  const crate = tarball('dep-1.0.0', {
    'Cargo.toml': '[package]\nname = "dep"\nversion = "1.0.0"\n',
    'src/lib.rs': '',
  });
  const served: Record<string, string | Uint8Array> = {
    '/dep': JSON.stringify({
      name: 'dep',
      'dist-tags': { latest: '1.0.0' },
      versions: { '1.0.0': { name: 'dep', version: '1.0.0', dist } },
    }),
    '/dep/-/dep-1.0.0.tgz': npm,
    '/simple/extra/': `<!DOCTYPE html><a href="/${WHEEL}">${WHEEL}</a>`,
    [`/${WHEEL}`]: readFileSync(join(wheelhouse(), WHEEL)),
    '/example.test/dep/@v/v1.0.0.info': '{ "Version": "v1.0.0" }',
    '/example.test/dep/@v/v1.0.0.mod': GO_MOD,
    '/example.test/dep/@v/v1.0.0.zip': zipSync({
      'example.test/dep@v1.0.0/go.mod': strToU8(GO_MOD),
      'example.test/dep@v1.0.0/dep.go': strToU8('package dep\n'),
    }),
    '/config.json': JSON.stringify({ dl: `${url}/crates` }),
    '/3/d/dep': JSON.stringify({
      name: 'dep',
      vers: '1.0.0',
      deps: [],
      features: {},
      cksum: hash('sha256', crate, 'hex'),
    }),
    '/crates/dep/1.0.0/download': crate,
  };
  return { host, url, close };
}

function hash(kind: string, bytes: Buffer, as: 'hex' | 'base64') {
  return createHash(kind).update(bytes).digest(as);
}
