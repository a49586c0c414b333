import { readFileSync } from 'node:fs';
import { isIP } from 'node:net';
import {
  type ConnectionOptions,
  connect,
  credsAuthenticator,
  type NatsConnection,
  nkeyAuthenticator,
  type TlsOptions,
} from 'nats';
import { codeOf, messageOf, TroupeError } from '../common/errors.js';
import type { Environment } from '../system/process.js';

const ADVICE: [cause: RegExp, advice: string][] = [
  [
    /^Invalid URL/,
    'Check the URL: it is nats://HOST:PORT, with commas between several and any password percent-encoded',
  ],
  [
    /authoriz|authentic/i,
    'Give its credentials in the URL, or in NATS_USER and NATS_PASSWORD, NATS_TOKEN, NATS_CREDS or NATS_NKEY',
  ],
  [/ENOENT|EACCES|EISDIR|doesn't exist|credentials|nkeys/i, 'Check the files that the NATS_ variables name'],
  [
    /certificate|ssl|tls/i,
    "Check the server's TLS against NATS_CA, and against NATS_CERT and NATS_KEY if it asks for them",
  ],
];
const OTHER_ADVICE =
  'Check the URL and that the server is running, or leave out --nats and TROUPE_NATS_URL to let Troupe start its own';

/** Connects to any of the servers in a URL. Throws a TroupeError that names the cause. */
export async function dial(url: string, env: Environment): Promise<NatsConnection> {
  try {
    const urls = urlsIn(url);
    return await connectToAny(urls, {
      name: 'troupe',
      timeout: 5000,
      maxReconnectAttempts: -1,
      reconnectTimeWait: 200,
      // A server that stalls keeps its sockets open; this is how a client of a cluster comes to try another.
      ...(urls.length > 1 && { pingInterval: 1500 }),
      noAsyncTraces: true,
      ...credentials(urls[0], env),
      tls: await encryption(urls, env),
    });
  } catch (error) {
    const cause = messageOf(error);
    const advice = ADVICE.find(([pattern]) => pattern.test(cause))?.[1] ?? OTHER_ADVICE;
    const message = `Cannot connect to NATS at ${withoutSecrets(url)} (${cause}). ${advice}.`;
    throw new TroupeError('nats-unreachable', message, { cause: error });
  }
}

/** The release of each server that answers within a second: those in the URL, and those that the cluster names. */
export async function versionsAround(nc: NatsConnection, url: string, env: Environment): Promise<string[]> {
  const urls = urlsIn(url);
  const options = { timeout: 1000, reconnect: false, ...credentials(urls[0], env), tls: await encryption(urls, env) };
  const hosts = new Set([...urls.map(({ host }) => host), ...(nc.info?.connect_urls ?? [])]);
  hosts.delete(nc.getServer());
  const answers = await Promise.allSettled(
    [...hosts].map(async (servers) => {
      const other = await connect({ ...options, servers, ignoreClusterUpdates: true });
      const { info } = other;
      await other.close();
      return info;
    }),
  );
  const others = answers.map((answer) => (answer.status === 'fulfilled' ? answer.value : undefined));
  return [nc.info, ...others].flatMap((info) => info?.version ?? []);
}

function urlsIn(url: string): URL[] {
  return url.split(',').map((each) => new URL(each.includes('://') ? each.trim() : `nats://${each.trim()}`));
}

export function withoutSecrets(url: string): string {
  return url.replace(/((?:^|,)\s*(?:\w+:\/\/)?)[^,]*@/g, '$1');
}

/** The library reports only its last try, so a server that is down would hide why the others said no. */
async function connectToAny(urls: URL[], options: ConnectionOptions): Promise<NatsConnection> {
  const servers = urls.map(({ host }) => host);
  const isSilence = (error: unknown): boolean => /^(CONNECTION_REFUSED|TIMEOUT)$/.test(codeOf(error) ?? '');
  try {
    return await connect({ ...options, servers });
  } catch (error) {
    if (servers.length === 1 || !isSilence(error)) throw error;
    const tries = await Promise.allSettled(
      servers.map(async (one) => (await connect({ ...options, servers: one })).close()),
    );
    throw (
      tries.flatMap((each) => (each.status === 'rejected' && !isSilence(each.reason) ? each.reason : []))[0] ?? error
    );
  }
}

function credentials(url: URL | undefined, env: Environment): ConnectionOptions {
  const user = url?.username ? decodeURIComponent(url.username) : env.NATS_USER;
  const pass = url?.username ? decodeURIComponent(url.password) : env.NATS_PASSWORD;
  if (user) return pass ? { user, pass } : { token: user };
  if (env.NATS_CREDS) return { authenticator: credsAuthenticator(readFileSync(env.NATS_CREDS)) };
  if (env.NATS_NKEY)
    return { authenticator: nkeyAuthenticator(Buffer.from(readFileSync(env.NATS_NKEY, 'utf8').trim())) };
  return { token: env.NATS_TOKEN };
}

async function encryption(urls: URL[], env: Environment): Promise<TlsOptions | undefined> {
  if (urls[0]?.protocol !== 'tls:' && !env.NATS_CA && !env.NATS_CERT) return undefined;
  const { checkServerIdentity } = await import('node:tls');
  const addresses = urls.map(({ hostname }) => hostname.replace(/^\[|\]$/g, '')).filter((name) => isIP(name));
  // Where it dialled an IP address, the library has the certificate checked against "localhost".
  const check: typeof checkServerIdentity = (name, certificate) => {
    const names = name === 'localhost' ? [...addresses, name] : [name];
    const faults = names.map((each) => checkServerIdentity(each, certificate));
    return faults.includes(undefined) ? undefined : faults[0];
  };
  const files = { caFile: env.NATS_CA, certFile: env.NATS_CERT, keyFile: env.NATS_KEY };
  return Object.assign(files, { checkServerIdentity: check });
}
