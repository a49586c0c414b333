// A team in a sandbox, with decoys around it: files, variables and servers that the test made.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { copyFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { onTestFinished, type TestContext } from 'vitest';
import { stringify } from 'yaml';
import { packagePath } from '../../src/common/package-path.js';
import { needs, succeeds } from '../support/needs.js';
import { scratch } from '../support/scratch.js';
import type { World } from '../support/world.js';

export const isRoot = process.getuid?.() === 0;
const NOBODY = 65_534;

export function needsSandbox(context: Pick<TestContext, 'skip'>) {
  needs('a bubblewrap that starts', succeeds('bwrap', '--unshare-all', '--ro-bind', '/', '/', 'true'), context);
}

export function writeSettings({ dir }: World, settings: object) {
  writeFileSync(join(dir, 'troupe.yaml'), stringify(settings));
}

/** A web server that answers `text`, on a port of loopback or on a Unix socket. */
export async function decoyServer(text: string, path?: string) {
  const requests: string[] = [];
  const server = createServer((request, response) => {
    requests.push(request.url ?? '');
    response.end(text);
  });
  await once(
    server.listen(path ? { path, writableAll: path.startsWith('/') } : { host: '127.0.0.1', port: 0 }),
    'listening',
  );
  onTestFinished(() => void server.close().closeAllConnections());
  return { server, port: (server.address() as AddressInfo).port, requests };
}

/** The command, for a world whose files are all made. As root, `plain` hands them to a user with no rights. */
export function commandAs(user: 'root' | 'plain', { dir, outside, env }: World) {
  const isHandedOver = user === 'plain' && isRoot;
  const installed = isHandedOver ? join(scratch(), 'troupe') : packagePath();
  const server = isHandedOver ? join(installed, 'nats-server') : env.TROUPE_NATS_SERVER;
  const node = isHandedOver ? join(outside, 'bin/node') : process.execPath;
  if (isHandedOver) {
    // Root's own copies may lie in a folder that nobody else can enter.
    mkdirSync(installed);
    const parts = ['dist', 'node_modules', 'prompts', 'package.json', 'nats.conf'].map((name) => packagePath(name));
    if (!succeeds('cp', '-al', ...parts, installed)) execFileSync('cp', ['-an', ...parts, installed]);
    copyFileSync(env.TROUPE_NATS_SERVER, server);
    execFileSync('cp', ['--remove-destination', process.execPath, node]);
    execFileSync('chmod', ['755', join(installed, '..')]);
    execFileSync('chown', ['-hR', `${NOBODY}:${NOBODY}`, dir, outside]);
  }
  return async (...args: string[]) => {
    const child = spawn(node, [join(installed, 'dist/troupe.js'), ...args], {
      cwd: dir,
      env: { ...env, TROUPE_NATS_SERVER: server },
      stdio: ['ignore', 'pipe', 'pipe'],
      ...(isHandedOver && { uid: NOBODY, gid: NOBODY }),
    });
    const [stdout, stderr] = [child.stdout, child.stderr].map(async (each) => (await each.toArray()).join(''));
    const [code] = await once(child, 'close');
    return { code, stdout: await stdout, stderr: await stderr };
  };
}
