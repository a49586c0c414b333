import { chmodSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeEach, expect, onTestFinished, test } from 'vitest';
import { gitRemote } from '../../../src/forge/git-remote.js';
import { openForge } from '../../../src/forge/open.js';
import { openRepository } from '../../../src/workspace/repository.js';
import { needs, succeeds } from '../../support/needs.js';
import { commitAll, fingerprint, git, makeRepository } from '../../support/repository.js';
import { scratch, writeFiles } from '../../support/scratch.js';
import { listen } from '../proxy.js';
import { gitea, type TestGitea } from './server.js';

let server: TestGitea;
beforeEach(async (context) => {
  gitea.needs(context);
  server ??= await gitea.start();
});
afterAll(() => server?.stop());

function script(dir: string, path: string, body: string) {
  writeFiles(dir, { [path]: `#!/bin/sh\n${body}\n` });
  chmodSync(join(dir, path), 0o755);
  return join(dir, path);
}

/** A private repository, and a checkout whose hook, credential helper and askpass each leave `called` behind. */
async function project() {
  const dir = makeRepository({ 'a.txt': 'one\n' });
  const repository = await server.repository(dir);
  await server.call('maintainer', 'PATCH', `/repos/${repository.name}`, { private: true });
  const home = scratch();
  const called = join(home, 'called');
  const telltale = script(dir, '.git/hooks/pre-push', `echo "$0 $*" >> ${called}`);
  git(dir, 'remote', 'add', 'origin', repository.cloneUrl.replace('//', '//me:old-secret@'));
  git(dir, 'config', 'credential.helper', telltale);
  const env = { HOME: home, GIT_CONFIG_GLOBAL: '/dev/null', GIT_CONFIG_NOSYSTEM: '1', GIT_ASKPASS: telltale };
  const open = async (token = server.tokens.troupe) =>
    (await openForge({ repository: await openRepository(dir), env: { ...env, GITEA_TOKEN: token } })).remote;
  const state = () => [fingerprint(dir), git(dir, 'for-each-ref'), existsSync(join(dir, '.git/FETCH_HEAD'))];
  return { dir, home, env, repository, called, open, state, remote: await open() };
}

test("pushing and fetching move nothing of the user's, and never force", async () => {
  const { dir, repository, called, state, remote } = await project();
  const start = git(dir, 'rev-parse', 'HEAD');
  const mine = commitAll(dir, 'Mine');
  git(dir, 'tag', '-am', 'Private', 'v1');
  git(dir, 'config', 'push.followTags', 'true');
  git(dir, 'config', 'push.gpgSign', 'true');
  const before = state();
  expect([await remote.push(mine, 'troupe/a'), await remote.push(mine, 'troupe/a')]).toEqual([true, true]);
  expect(await remote.heads(['main', 'troupe/a', 'a', 'troupe/*'])).toEqual(
    new Map(Object.entries({ main: start, 'troupe/a': mine })),
  );
  expect(await remote.push(start, 'troupe/a')).toBe(false);
  for (const source of ['', `+${start}`, '0'.repeat(40)])
    await expect(remote.push(source, 'troupe/a')).rejects.toMatchObject({ code: 'forge-refused' });

  const other = scratch();
  git(other, 'clone', '-q', '-b', 'troupe/a', repository.as('maintainer').gitUrl, '.');
  expect(git(other, 'tag')).toBe('');
  const theirs = commitAll(other, 'Theirs');
  git(other, 'tag', 'v2');
  git(other, 'push', '-q', 'origin', 'HEAD', 'v2');
  expect(await remote.push(mine, 'troupe/a')).toBe(false);
  const fetched = await Promise.all(['troupe/a', 'troupe/a', 'troupe/a', 'gone'].map((branch) => remote.fetch(branch)));
  expect(fetched).toEqual([theirs, theirs, theirs, undefined]);
  expect(git(dir, 'log', '-1', '--format=%s', theirs)).toBe('Theirs');
  expect(state()).toEqual(before);
  expect(existsSync(called)).toBe(false);

  expect(await remote.upstream()).toBeUndefined();
  git(dir, 'config', 'branch.main.merge', 'refs/heads/release/1');
  git(dir, 'config', 'branch.main.remote', '.');
  expect(await remote.upstream()).toBeUndefined();
  git(dir, 'config', 'branch.main.remote', 'origin');
  expect(await remote.upstream()).toBe('release/1');
});

test('a refusal, a bad token and a forge that is down are told apart, and show no secret', async () => {
  const { dir, repository, called, open, remote } = await project();
  await repository.as('maintainer').protect('main');
  const commit = commitAll(dir);
  const expectFault = async (asked: Promise<unknown>, code: string, words: RegExp) => {
    const error = await asked.catch((thrown) => thrown);
    expect(error).toMatchObject({ code, message: expect.stringMatching(words) });
    expect(error.message).not.toMatch(new RegExp(`old-secret|made-up|${server.tokens.troupe}`));
  };
  await expectFault(remote.push(commit, 'main'), 'forge-refused', /protected branch main/);
  await expectFault((await open('made-up')).heads(['main']), 'forge-token', /Authentication failed/);
  await expectFault((await open(server.tokens.stranger)).push(commit, 'work'), 'forge-token', /not found/);
  await expectFault(remote.push(commit, 'work').finally(server.proxy.fail()), 'forge-down', /502/);
  await expectFault(remote.fetch('main').finally(server.proxy.fail('hang-up')), 'forge-down', /Empty reply/);
  await expectFault(remote.fetch('main').finally(server.proxy.fail({ status: 429 })), 'forge-limit', /429/);
  expect(existsSync(called)).toBe(false);
});

test('a forge that never answers is given up, and the token does not follow a redirect', async () => {
  const { dir, env, repository, remote } = await project();
  const place = { url: server.url, gitUrl: repository.cloneUrl, remotes: [] };
  const hasty = gitRemote({ location: await openRepository(dir), place, token: 'made-up', env, timeoutMs: 500 });
  await expect(hasty.heads(['main']).finally(server.proxy.fail('silence'))).rejects.toMatchObject({
    code: 'forge-down',
  });

  const shown: unknown[] = [];
  const elsewhere = await listen((request, response) => {
    shown.push(request.headers.authorization);
    response.writeHead(401, { 'www-authenticate': 'Basic realm="elsewhere"' }).end();
  });
  onTestFinished(elsewhere.stop);
  onTestFinished(server.proxy.before(({ path }) => ({ status: 302, headers: { location: elsewhere.url + path } })));
  await expect(remote.heads(['main'])).rejects.toMatchObject({ code: 'forge-token' });
  expect(new Set(shown)).toEqual(new Set([undefined]));
});

test('Git LFS files are pushed, though no hook runs', async (context) => {
  needs('git-lfs', succeeds('git', 'lfs', 'version'), context);
  const { dir, repository, called, state, remote } = await project();
  git(dir, 'lfs', 'install', '--local', '--skip-repo');
  writeFiles(dir, { '.gitattributes': '*.bin filter=lfs -text\n', 'big.bin': 'The content.\n' });
  const commit = commitAll(dir);
  expect(git(dir, 'show', 'HEAD:big.bin')).toContain('oid sha256:');
  const before = state();
  expect(await remote.push(commit, 'work')).toBe(true);
  expect(state()).toEqual(before);
  expect(existsSync(called)).toBe(false);
  const headers = { authorization: `token ${server.tokens.maintainer}` };
  const stored = await fetch(`${server.direct}/api/v1/repos/${repository.name}/media/big.bin?ref=work`, { headers });
  expect(await stored.text()).toBe('The content.\n');

  writeFiles(dir, { 'lost.bin': `version https://git-lfs.github.com/spec/v1\noid sha256:${'a'.repeat(64)}\nsize 9\n` });
  await expect(remote.push(commitAll(dir), 'work')).rejects.toMatchObject({ code: 'forge-refused' });
  expect(await repository.head('work')).toBe(commit);
});

test("an ssh remote goes through the user's ssh, and a hook's refusal comes in its words", async () => {
  const [dir, host] = [makeRepository(), scratch()];
  git(host, 'init', '-q', '--bare', 'o/r.git');
  git(dir, 'remote', 'add', 'origin', 'git@git.test:o/r.git');
  const ssh = script(
    host,
    'ssh',
    `for last; do :; done; [ "$1" = -G ] || { cd ${host}; echo "$*" >> asked; sh -c "$last"; }`,
  );
  const env = { PATH: `${host}:${process.env.PATH}`, GIT_SSH_COMMAND: ssh, GITEA_TOKEN: 'made-up' };
  const { remote } = await openForge({ repository: await openRepository(dir), env, settings: { use: 'gitea' } });
  expect(await remote.push(commitAll(dir), 'work')).toBe(true);
  expect(readFileSync(join(host, 'asked'), 'utf8')).toContain('git@git.test');

  const words = 'refusing to allow an OAuth App to create or update workflow `ci.yml` without `workflow` scope';
  script(host, 'o/r.git/hooks/pre-receive', `echo '${words}'; exit 1`);
  git(join(host, 'o/r.git'), 'config', 'core.hooksPath', 'hooks');
  const error = await remote.push(commitAll(dir), 'work').catch((thrown) => thrown);
  expect(error).toMatchObject({ code: 'forge-refused', message: expect.stringContaining(words) });
  expect(error.message).toContain('right to change workflows');
});
