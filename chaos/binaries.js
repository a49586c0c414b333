import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import envPaths from 'env-paths';
import { globSync } from 'tinyglobby';
import which from 'which';

const cache = join(envPaths('troupe', { suffix: '' }).cache, `${process.platform}-${process.arch}`);

/** Where .ci/install-tools puts a current release. */
export const CURRENT_SERVER = join(
  process.env.XDG_CACHE_HOME || join(homedir(), '.cache'),
  'troupe-test-tools/current/nats-server',
);

/** The server to use when none is named: a current one if it is there, or else the one that Troupe would use. */
export function defaultServer() {
  const newest = globSync('[0-9]*/nats-server', {
    cwd: cache,
    absolute: true,
  })
    .sort(new Intl.Collator('en', { numeric: true }).compare)
    .at(-1);
  const found = [
    process.env.TROUPE_NATS_SERVER,
    CURRENT_SERVER,
    which.sync('nats-server', { nothrow: true }),
    newest,
    join(cache, 'nats-server'),
  ];
  const server = found.find((path) => path && existsSync(path));
  if (server) return server;
  throw new Error('No nats-server was found. Name one with --server, or run `npm run team` once to fetch one.');
}
