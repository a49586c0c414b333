// A GitHub for tests, and the people on it.
import { needs } from '../../support/needs.js';
import { startProxy } from '../proxy.js';
import type { Actor, TestForge, TestRepository, TestServer, Who } from '../support.js';
import { hasDescription } from './description.js';
import { type Json, LOGINS } from './emulator.js';
import { type Front, startFront } from './front.js';
import type { Repository } from './repository.js';

export interface TestGithub extends TestForge {
  repository(local: string): Promise<GithubRepository>;
  /** Where requests and answers have broken the description so far. */
  mismatches: string[];
}

export interface GithubRepository extends TestRepository {
  /** Any request, with a path that follows `/repos/owner/name`. */
  api(who: Who, method: string, path: string, body?: object): Promise<Json>;
  /** For what only Actions, or time, can do. */
  inside: Repository;
}

const EVENTS = { approve: 'APPROVE', changes: 'REQUEST_CHANGES', comment: 'COMMENT', pending: undefined };

export const github = {
  needs: (context) =>
    needs("GitHub's description of its API, which .ci/install-tools fetches", hasDescription, context),
  async start(): Promise<TestGithub> {
    const proxy = await startProxy(() => front.url);
    const front: Front = await startFront(() => proxy.url);
    return {
      use: 'github',
      url: proxy.url,
      proxy,
      hasBot: true,
      tokens: front.tokens,
      mismatches: front.mismatches,
      repository: async (local) => testRepository(front, await front.repository(local), proxy.url),
      async stop() {
        await proxy.stop();
        await front.stop();
        if (front.mismatches.length > 0)
          throw new Error(
            `This is not as GitHub describes it:\n${[...new Set(front.mismatches)].slice(0, 20).join('\n')}`,
          );
      },
    };
  },
} satisfies TestServer;

function testRepository(front: Front, inside: Repository, webUrl: string): GithubRepository {
  const { name } = inside;
  const api: GithubRepository['api'] = async (who, method, path, body) => {
    const response = await fetch(`${front.url}/api/v3/repos/${name}${path}`, {
      method,
      headers: { authorization: `Bearer ${front.tokens[who]}`, 'content-type': 'application/json' },
      body: JSON.stringify(body),
    });
    const text = await response.text();
    if (!response.ok) throw new Error(`${who}: ${method} ${path} was answered ${response.status}: ${text}`);
    return text && JSON.parse(text);
  };
  const all = async (path: string, query = '') => {
    const items: Json[] = [];
    for (let page = 1; items.length === (page - 1) * 100; page++)
      items.push(...(await api('maintainer', 'GET', `${path}?per_page=100&page=${page}${query}`)));
    return items;
  };
  const numbered = async (path: string) => (await all(path, '&state=all')).sort((a, b) => a.number - b.number);

  const as = (who: Who): Actor => {
    const act = async (method: string, path: string, body?: object) => void (await api(who, method, path, body));
    return {
      login: LOGINS[who],
      gitUrl: `${front.url.replace('//', `//${who}:${front.tokens[who]}@`)}/${name}.git`,
      openIssue: async (issue) => (await api(who, 'POST', '/issues', issue)).number,
      editIssue: (number, text) => act('PATCH', `/issues/${number}`, text),
      label: (number, label) => act('POST', `/issues/${number}/labels`, { labels: [label] }),
      unlabel: (number, label) => act('DELETE', `/issues/${number}/labels/${encodeURIComponent(label)}`),
      close: (number) => act('PATCH', `/issues/${number}`, { state: 'closed' }),
      comment: (number, body) => act('POST', `/issues/${number}/comments`, { body }),
      async openPull({ branch, title, base = 'main', fromFork }) {
        if (fromFork) await act('POST', '/forks', {});
        return (await api(who, 'POST', '/pulls', { title, base, head: fromFork ? `${LOGINS[who]}:${branch}` : branch }))
          .number;
      },
      review: async (number, { verdict, ...review }) =>
        (await api(who, 'POST', `/pulls/${number}/reviews`, { event: EVENTS[verdict], ...review })).id,
      dismiss: (number, review) => act('PUT', `/pulls/${number}/reviews/${review}/dismissals`, { message: 'Stale' }),
      merge: (number) => act('PUT', `/pulls/${number}/merge`, { merge_method: 'merge' }),
      status: (head_sha, { name, state, log }) =>
        inside.check(
          {
            name,
            head_sha,
            ...(state === 'pending' ? { status: 'in_progress' } : { status: 'completed', conclusion: state }),
          },
          { workflow: 1, log },
        ),
      async protect(branch, { approvals = 0 } = {}) {
        inside.bare.protect(branch);
        inside.approvals.set(branch, approvals);
      },
    };
  };

  return {
    name,
    cloneUrl: `${webUrl}/${name}.git`,
    as,
    api,
    inside,
    issues: async () =>
      (await numbered('/issues'))
        .filter((issue) => !issue.pull_request)
        .map(({ number, title, body, state, labels }) => ({
          number,
          title,
          body: body ?? '',
          isOpen: state === 'open',
          labels: labels.map((label: Json) => label.name),
        })),
    pulls: async () =>
      (await numbered('/pulls')).map(({ number, title, body, state, merged_at, head, base }) => ({
        number,
        title,
        body: body ?? '',
        state: merged_at ? 'merged' : state,
        branch: head.ref,
        head: head.sha,
        base: base.ref,
      })),
    comments: async (number) =>
      (await all(`/issues/${number}/comments`)).map(({ user, body }) => ({ author: user.login, body })),
    lineComments: async (number) =>
      (await all(`/pulls/${number}/comments`)).map(({ user, body, path }) => ({ author: user.login, body, path })),
    head: async (branch) => inside.bare.heads.get(branch),
  };
}
