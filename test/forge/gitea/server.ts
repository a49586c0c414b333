// A real Gitea, and what people do on it.
import { execFile } from 'node:child_process';
import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';
import { promisify } from 'node:util';
import { needs } from '../../support/needs.js';
import { startProxy } from '../proxy.js';
import type { Actor, TestForge, TestRepository, TestServer, Who } from '../support.js';
import { GITEA, PAGE_CAP, PASSWORD, startProcess } from './process.js';

// biome-ignore lint/suspicious/noExplicitAny: a test fails by itself on an answer of another shape.
type Json = any;
/** A request past the proxy. It rejects if it is refused. */
export type Call = (login: string, method: string, path: string, body?: object) => Promise<Json>;

export interface TestGitea extends TestForge {
  /** Past the proxy. */
  direct: string;
  /** Gitea's own folder. */
  dir: string;
  call: Call;
  /** Resolves with their token. */
  addUser(login: string): Promise<string>;
}

const LOGINS: Record<Who, string> = {
  maintainer: 'maintainer',
  troupe: 'troupe',
  stranger: 'stranger',
  bot: 'renovate-bot',
};
const EVENTS = { approve: 'APPROVED', changes: 'REQUEST_CHANGES', comment: 'COMMENT', pending: 'PENDING' };

export const gitea = {
  needs: (context) => needs('Gitea', existsSync(GITEA), context),
  start,
} satisfies TestServer;

async function start(): Promise<TestGitea> {
  let direct = '';
  const proxy = await startProxy(() => direct);
  const server = await startProcess(proxy.url).catch(async (error) => {
    await proxy.stop();
    throw error;
  });
  direct = server.url;
  const stop = async () => void (await Promise.all([proxy.stop(), server.stop()]));

  const call: Call = async (login, method, path, body) => {
    const response = await fetch(`${direct}/api/v1${path}`, {
      method,
      headers: { authorization: `Basic ${btoa(`${login}:${PASSWORD}`)}`, 'content-type': 'application/json' },
      body: body && JSON.stringify(body),
    });
    const text = await response.text();
    if (!response.ok) throw new Error(`${method} ${path} as ${login}: ${response.status} ${text}`);
    return text ? JSON.parse(text) : undefined;
  };
  const addUser = async (username: string): Promise<string> => {
    const email = `${username}@example.com`;
    await call('admin', 'POST', '/admin/users', { username, email, password: PASSWORD, must_change_password: false });
    // The least that the manual asks for.
    const scopes = ['write:repository', 'write:issue', 'read:organization', 'read:user'];
    return (await call(username, 'POST', `/users/${username}/tokens`, { name: 'test', scopes })).sha1;
  };
  const tokens = { maintainer: '', troupe: '', stranger: '', bot: '' };
  try {
    for (const who of Object.keys(LOGINS) as Who[]) tokens[who] = await addUser(LOGINS[who]);
  } catch (error) {
    await stop();
    throw error;
  }

  let count = 0;
  async function repository(local: string): Promise<TestRepository> {
    const short = `project-${++count}`;
    const name = `maintainer/${short}`;
    const at = `/repos/${name}`;
    const gitUrl = (who: Who, full = name) => `${direct.replace('//', `//${LOGINS[who]}:${tokens[who]}@`)}/${full}.git`;
    const asOwner = (method: string, path: string, body?: object) => call('maintainer', method, at + path, body);
    const all = async (path: string) => {
      const found: Json[] = [];
      for (let page = 1; ; page++) {
        const more = await asOwner('GET', `${path}${path.includes('?') ? '&' : '?'}limit=${PAGE_CAP}&page=${page}`);
        found.push(...more);
        if (more.length < PAGE_CAP) return found.sort((a, b) => a.id - b.id);
      }
    };
    const labels = new Map<string, Promise<number>>();
    const labelId = (label: string) => {
      const made =
        labels.get(label) ?? asOwner('POST', '/labels', { name: label, color: '#888888' }).then(({ id }) => id);
      labels.set(label, made);
      return made;
    };
    const seen = ({ user, body }: Json) => ({ author: user.login, body });

    await call('maintainer', 'POST', '/user/repos', { name: short, default_branch: 'main' });
    for (const who of ['troupe', 'bot'] as const)
      await asOwner('PUT', `/collaborators/${LOGINS[who]}`, { permission: 'write' });
    // Each hook starts the whole program anew, and this one only guards refs/pull.
    rmSync(join(server.dir, 'data/gitea-repositories', `${name}.git/hooks/update`));
    await git(local, 'push', gitUrl('maintainer'), 'refs/heads/*:refs/heads/*');
    // Gitea takes note of a first push in the background.
    while ((await asOwner('GET', '')).empty) await pause(50);
    await asOwner('PATCH', '', { default_branch: 'main' });

    const as = (who: Who): Actor => {
      const login = LOGINS[who];
      const act = async (method: string, path: string, body?: object) => call(login, method, at + path, body);
      return {
        login,
        gitUrl: gitUrl(who),
        async openIssue({ labels: names = [], ...text }) {
          const ids = await Promise.all(names.map(labelId));
          // The API drops a stranger's labels, which the form of a template does not.
          const isLent = who === 'stranger' && ids.length > 0;
          if (isLent) await asOwner('PUT', `/collaborators/${login}`, { permission: 'write' });
          const { number } = await act('POST', '/issues', { ...text, labels: ids });
          if (isLent) await asOwner('DELETE', `/collaborators/${login}`);
          return number;
        },
        editIssue: (number, text) => act('PATCH', `/issues/${number}`, text),
        label: async (number, label) => act('POST', `/issues/${number}/labels`, { labels: [await labelId(label)] }),
        unlabel: async (number, label) => act('DELETE', `/issues/${number}/labels/${await labelId(label)}`),
        close: (number) => act('PATCH', `/issues/${number}`, { state: 'closed' }),
        comment: (number, body) => act('POST', `/issues/${number}/comments`, { body }),
        async openPull({ branch, title, base = 'main', fromFork }) {
          if (fromFork) await act('POST', '/forks', {});
          return (await act('POST', '/pulls', { title, base, head: fromFork ? `${login}:${branch}` : branch })).number;
        },
        async review(number, { verdict, body = verdict === 'pending' ? 'A draft.' : '', comments = [] }) {
          const { id } = await act('POST', `/pulls/${number}/reviews`, {
            event: EVENTS[verdict],
            body,
            commit_id: await caughtUp(number),
            comments: comments.map(({ line, ...rest }) => ({ ...rest, new_position: line })),
          });
          return id;
        },
        dismiss: (number, review) => act('POST', `/pulls/${number}/reviews/${review}/dismissals`, { message: 'No.' }),
        async merge(number) {
          // Gitea says the same while it looks for conflicts as when it has found one.
          for (let tries = 0; ; tries++, await pause(200))
            try {
              return await act('POST', `/pulls/${number}/merge`, { Do: 'merge' });
            } catch (error) {
              if (tries >= 100 || !/try again later/.test(`${error}`)) throw error;
            }
        },
        status: (commit, { name: context, state, log }) =>
          act('POST', `/statuses/${commit}`, { context, state, description: log }),
        protect: (branch, { approvals = 0 } = {}) =>
          act('POST', '/branch_protections', { rule_name: branch, required_approvals: approvals }),
      };
    };

    const tip = async (ref: string) =>
      (await git(local, 'ls-remote', gitUrl('maintainer'), ref)).split('\t')[0] || undefined;
    /** A pull request's own ref, which reviews are laid against, follows a push in the background. */
    async function caughtUp(number: number): Promise<string> {
      for (; ; await pause(100)) {
        const { head, state } = await asOwner('GET', `/pulls/${number}`);
        if (state !== 'open' || head.sha === (await tip(`refs/pull/${number}/head`))) return head.sha;
      }
    }

    return {
      name,
      cloneUrl: `${proxy.url}/${name}.git`,
      as,
      issues: async () =>
        (await all('/issues?type=issues&state=all')).map(({ number, title, body, state, labels }) => ({
          number,
          title,
          body,
          isOpen: state === 'open',
          labels: labels.map((label: Json) => label.name),
        })),
      async pulls() {
        // The list's heads lag behind a push.
        const listed = await all('/issues?type=pulls&state=all');
        const pulls = await Promise.all(listed.map(({ number }) => asOwner('GET', `/pulls/${number}`)));
        return pulls.map(({ number, title, body, state, merged, head, base }) => ({
          number,
          title,
          body,
          state: merged ? 'merged' : state,
          branch: head.label,
          head: head.sha,
          base: base.ref,
        }));
      },
      comments: async (number) => (await asOwner('GET', `/issues/${number}/comments`)).map(seen),
      async lineComments(number) {
        const reviews: Json[] = await asOwner('GET', `/pulls/${number}/reviews`);
        const submitted = reviews.filter(({ state }) => state !== 'PENDING');
        const lists = await Promise.all(
          submitted.map(({ id }) => asOwner('GET', `/pulls/${number}/reviews/${id}/comments`)),
        );
        return lists
          .flat()
          .sort((a, b) => a.id - b.id)
          .map((comment) => ({ ...seen(comment), path: comment.path }));
      },
      head: (branch) => tip(`refs/heads/${branch}`),
    };
  }

  return {
    use: 'gitea',
    url: proxy.url,
    proxy,
    hasBot: true,
    tokens,
    repository,
    stop,
    direct,
    dir: server.dir,
    call,
    addUser,
  };
}

async function git(cwd: string, ...args: string[]) {
  const env = { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: '1', GIT_TERMINAL_PROMPT: '0' };
  return (await promisify(execFile)('git', ['-c', 'core.hooksPath=/dev/null', ...args], { cwd, env })).stdout;
}
