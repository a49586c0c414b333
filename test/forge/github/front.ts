// An Enterprise server's front: tokens, ETags, the rate limit, git, and holding each exchange to GitHub's description.
import { createHash, randomBytes } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import type { IncomingMessage } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { listen } from '../proxy.js';
import type { Who } from '../support.js';
import { Bare } from './bare.js';
import { Description, runQuery } from './description.js';
import { type Answer, LOGINS, startEmulator } from './emulator.js';
import { Repository, refuse } from './repository.js';

const LIMIT = 5000;
let description: Description | undefined;

export type Front = Awaited<ReturnType<typeof startFront>>;

export async function startFront(webUrl: () => string) {
  description ??= new Description();
  const described = description;
  const dir = mkdtempSync(join(tmpdir(), 'troupe-test-github-'));
  const emulator = await startEmulator(webUrl);
  const people = Object.keys(LOGINS) as Who[];
  const tokens = Object.fromEntries(people.map((who) => [who, `ghp_${randomBytes(18).toString('hex')}`])) as Record<
    Who,
    string
  >;
  const repositories = new Map<string, Repository>();
  const mismatches: string[] = [];
  const used = new Map<Who, number>();
  const reset = Math.ceil(Date.now() / 1000) + 3600;
  let made = 0;

  const logs = await listen(({ url = '', headers }, response) => {
    if (headers.authorization) mismatches.push('A token was sent to the signed address of a log.');
    const [, name = '', id] = /^\/(.+)\/(\d+)\?expires=12:ab&signature=a%2Bb$/.exec(url) ?? [];
    const lines = repositories.get(name)?.logs.get(Number(id))?.split('\n');
    response.writeHead(lines ? 200 : 403, { 'content-type': 'text/plain' });
    response.end(lines?.map((line) => `2026-01-02T03:04:05.0000000Z ${line}`).join('\n'));
  });

  function whoSent({ headers }: IncomingMessage) {
    const [scheme, value = ''] = (headers.authorization ?? '').split(' ');
    const given = /^basic$/i.test(scheme) ? Buffer.from(value, 'base64').toString().split(':') : [value];
    return people.find((who) => given.includes(tokens[who]));
  }

  async function graphql(body: object): Promise<Answer> {
    const result = await runQuery(body, {
      repository: ({ owner, name }: Record<string, string>) => ({
        issue: ({ number }: { number: number }) => repositories.get(`${owner}/${name}`)?.edits(number),
      }),
    });
    mismatches.push(...(result.errors ?? []).map(({ message }) => `GraphQL: ${message}`));
    return { status: 200, body: result };
  }

  async function rest(request: IncomingMessage, url: URL, body: unknown): Promise<Answer> {
    const { method = 'GET', headers } = request;
    const note = (faults: string[]) =>
      mismatches.push(...faults.map((fault) => `${method} ${url.pathname}${url.search}: ${fault}`));
    note(described.request(method, url, body));
    const who = whoSent(request);
    if (!who) return refuse(401, 'Bad credentials');
    const [, name = '', path = ''] = /^\/repos\/([^/]+\/[^/]+)(.*)$/.exec(url.pathname) ?? [];
    const answer = (await repositories.get(name)?.answer({ who, method, path, url, body })) ?? refuse(404, 'Not Found');
    // Of what is set up for a test, only the requests are checked.
    if (headers['user-agent']?.startsWith('troupe')) note(described.answer(method, url, answer.status, answer.body));

    const etag =
      method === 'GET' &&
      answer.status === 200 &&
      `W/"${createHash('sha1').update(JSON.stringify(answer.body)).digest('hex')}"`;
    const isSame = headers['if-none-match'] === etag;
    const count = (used.get(who) ?? 0) + (isSame ? 0 : 1);
    used.set(who, count);
    const limit = {
      'x-ratelimit-limit': `${LIMIT}`,
      'x-ratelimit-remaining': `${Math.max(0, LIMIT - count)}`,
      'x-ratelimit-reset': `${reset}`,
    };
    const common = { ...limit, ...(etag && { etag }) };
    return isSame ? { status: 304, headers: common } : { ...answer, headers: { ...answer.headers, ...common } };
  }

  async function serve(request: IncomingMessage, sent: Buffer): Promise<Answer> {
    const url = new URL(request.url ?? '', `http://${request.headers.host}`);
    const who = whoSent(request);
    if (url.pathname.startsWith('/api/')) {
      const body = sent.length > 0 ? JSON.parse(sent.toString()) : undefined;
      if (url.pathname === '/api/graphql') return who ? graphql(body) : refuse(401, 'Bad credentials');
      if (!url.pathname.startsWith('/api/v3/')) return refuse(404, 'Not Found');
      url.pathname = url.pathname.slice('/api/v3'.length);
      return rest(request, url, body);
    }
    const [, name = '', path] = /^\/([^/]+\/[^/]+?)(?:\.git)?(\/info\/refs|\/git-\w+-pack)$/.exec(url.pathname) ?? [];
    const repository = repositories.get(name);
    if (!repository) return { status: 404 };
    if (!who) return { status: 401, headers: { 'www-authenticate': 'Basic realm="GitHub"' } };
    if (who === 'stranger' && url.href.endsWith('git-receive-pack')) return { status: 403 };
    const answer = await repository.bare.serve(request, path, url.search.slice(1), sent, who);
    repository.followBranches();
    return answer;
  }

  // One at a time, so that the emulator, the front and git never disagree in an answer.
  let turn: Promise<unknown> = Promise.resolve();
  const server = await listen(async (request, response) => {
    const sent = await buffer(request).catch(() => undefined);
    if (!sent) return;
    const answered = turn
      .then(() => serve(request, sent))
      .catch((error): Answer => {
        mismatches.push(`${request.method} ${request.url} broke the front: ${error.stack}`);
        return { status: 500 };
      });
    turn = answered;
    const { status, headers, body } = await answered;
    if (Buffer.isBuffer(body) || body === undefined) response.writeHead(status, headers).end(body);
    else
      response
        .writeHead(status, { 'content-type': 'application/json; charset=utf-8', ...headers })
        .end(JSON.stringify(body));
  });

  return {
    url: server.url,
    tokens,
    mismatches,
    async repository(local: string) {
      const short = `project-${++made}`;
      const name = `${LOGINS.maintainer}/${short}`;
      await emulator.ask('maintainer', 'POST', '/user/repos', { name: short, auto_init: true });
      for (const login of [LOGINS.troupe, LOGINS.bot])
        await emulator.ask('maintainer', 'PUT', `/repos/${name}/collaborators/${encodeURIComponent(login)}`, {
          permission: 'push',
        });
      const repository = new Repository(name, new Bare(join(dir, short), local), emulator, logs.url);
      repositories.set(name, repository);
      return repository;
    },
    async stop() {
      await Promise.all([server.stop(), logs.stop()]);
      await turn;
      await emulator.close();
      rmSync(dir, { recursive: true, force: true });
    },
  };
}
