import { chmodSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import type { ForgeSettings } from '../../src/contract/schema/forge.js';
import { gitFault } from '../../src/forge/git-faults.js';
import { locateForge } from '../../src/forge/locate.js';
import { openForge } from '../../src/forge/open.js';
import { findToken } from '../../src/forge/token.js';
import { examineForge } from '../../src/setup/doctor-forge.js';
import { openRepository } from '../../src/workspace/repository.js';
import { git, makeRepository } from '../support/repository.js';
import { scratch, writeFiles } from '../support/scratch.js';
import { listen } from './proxy.js';

/** An environment whose `gh` and `ssh` are scripts. */
function standIns(scripts: { gh?: string; ssh?: string } = {}) {
  const all = Object.entries({ gh: 'exit 1', ssh: 'echo "hostname $2"', ...scripts });
  const bin = scratch(Object.fromEntries(all.map(([name, body]) => [name, `#!/bin/sh\n${body}\n`])));
  for (const [name] of all) chmodSync(join(bin, name), 0o755);
  return { HOME: bin, PATH: `${bin}:${process.env.PATH}`, GIT_CONFIG_GLOBAL: '/dev/null', GIT_CONFIG_NOSYSTEM: '1' };
}

function checkout(remotes: Record<string, string>, config: Record<string, string> = {}) {
  const dir = makeRepository();
  for (const [name, url] of Object.entries(remotes)) git(dir, 'remote', 'add', name, url);
  for (const [key, value] of Object.entries(config)) git(dir, 'config', key, value);
  return dir;
}

/** With a kind, so that no host is asked. */
const locate = (dir: string, settings: ForgeSettings = {}, env = standIns()) =>
  locateForge(dir, env, { use: 'gitea', ...settings });

async function serve(answers: Record<string, [status: number, body: string, headers?: Record<string, string>]>) {
  const authorizations: unknown[] = [];
  const { url, stop } = await listen((request, response) => {
    authorizations.push(request.headers.authorization);
    const [status, body, headers] = answers[request.url ?? ''] ?? [404, '<html>'];
    response.writeHead(status, headers).end(body);
  });
  onTestFinished(stop);
  return { url, authorizations };
}

test.for([
  ['https://git.test/o/r', 'https://git.test', 'https://git.test/o/r.git'],
  ['https://me:secret@Git.test:3000/code/o/r.git/', 'https://git.test:3000/code', 'https://git.test:3000/code/o/r.git'],
  ['git@git.test:o/r.git', 'https://git.test', 'git@git.test:o/r.git'],
  ['git.test:/o/r', 'https://git.test', 'git.test:/o/r.git'],
  ['ssh://git:secret@git.test:2222/o/r.git', 'https://git.test', 'ssh://git@git.test:2222/o/r.git'],
  ['git@[::1]:o/r', 'https://[::1]', 'git@[::1]:o/r.git'],
  ['git://git.test/o/r.git', 'https://git.test', 'https://git.test/o/r.git'],
  ['ssh://git@ssh.github.com:443/o/r.git', 'https://github.com', 'ssh://git@ssh.github.com:443/o/r.git'],
  ['http://www.github.com/o/r', 'https://github.com', 'https://github.com/o/r.git'],
])('the remote %s is read', async ([origin, url, gitUrl]) => {
  const place = await locate(checkout({ origin }));
  expect(place).toEqual({ use: 'gitea', url, repository: 'o/r', gitUrl, remotes: ['origin'] });
});

test("git's and ssh's own settings are followed", async () => {
  const short = checkout({ only: 'work:o/r' }, { 'url.https://git.test/.insteadOf': 'work:' });
  expect(await locate(short)).toMatchObject({ url: 'https://git.test', remotes: ['only'] });
  const mirrored = checkout(
    { origin: 'https://github.com/o/r' },
    { 'url.https://mirror.test/.insteadOf': 'https://github.com/' },
  );
  expect(await locate(mirrored)).toMatchObject({ url: 'https://github.com' });
  const pushed = checkout(
    { origin: 'https://git.test/o/r' },
    { 'url.git@git.test:.pushInsteadOf': 'https://git.test/' },
  );
  expect(await locate(pushed)).toMatchObject({ url: 'https://git.test', gitUrl: 'git@git.test:o/r.git' });
  const aliased = checkout({ origin: 'git@github.com-work:o/r' });
  expect(await locate(aliased, {}, standIns({ ssh: 'echo hostname ssh.github.com' }))).toMatchObject({
    url: 'https://github.com',
    gitUrl: 'git@github.com-work:o/r.git',
  });
});

test('the repository that the settings name is the one that is pushed to', async () => {
  const dir = checkout({ origin: 'git@git.test:me/r', upstream: 'https://git.test/o/r' });
  const cases: [ForgeSettings, string, string[]][] = [
    [{}, 'git@git.test:me/r.git', ['origin']],
    [{ repository: 'o/r' }, 'https://git.test/o/r.git', ['upstream']],
    [{ repository: 'third/r' }, 'git@git.test:third/r.git', []],
    [{ url: 'http://git.test:3000' }, 'git@git.test:me/r.git', ['origin']],
    [{ url: 'https://other.test' }, 'https://other.test/me/r.git', []],
  ];
  for (const [settings, gitUrl, remotes] of cases)
    expect(await locate(dir, settings)).toMatchObject({ gitUrl, remotes });
  expect(await locate(checkout({}), { url: 'https://git.test', repository: 'o/r' })).toMatchObject({
    gitUrl: 'https://git.test/o/r.git',
  });
});

test.for<[Record<string, string>, string]>([
  [{}, 'git remote add'],
  [{ a: 'https://git.test/o/a', b: 'https://git.test/o/b' }, 'none is called origin'],
  [{ origin: '/srv/o/r.git' }, 'not a repository on a forge'],
  [{ origin: 'ext::sh -c o/r' }, 'not a repository on a forge'],
  [{ origin: 'https://me:secret@git.test/r' }, 'not a repository on a forge'],
])('with the remotes %j the error says what to set', async ([remotes, advice]) => {
  const error = await locate(checkout(remotes)).catch((thrown) => thrown);
  expect(error).toMatchObject({ code: 'no-forge', message: expect.stringContaining(advice) });
  expect(error.message).toContain('forge.repository');
  expect(error.message).not.toContain('secret');
});

test.for<[string, Parameters<typeof serve>[0]]>([
  ['gitea', { '/api/v1/version': [200, '{"version":"1.25.5"}'] }],
  ['gitea', { '/api/v1/version': [403, '{"message":"Only signed in user is allowed to call APIs."}'] }],
  ['forgejo', { '/api/v1/version': [200, '{"version":"11.0.1+gitea-1.22.0"}'] }],
  ['github', { '/api/v3/meta': [401, '{}', { 'x-github-enterprise-version': '3.17.0' }] }],
])('a host that answers as %s is known, with no token sent', async ([use, answers]) => {
  const { url, authorizations } = await serve(answers);
  const repository = await openRepository(checkout({ origin: `${url.replace('//', '//me:secret@')}/o/r.git` }));
  const env = { ...standIns(), GITEA_TOKEN: 'made-up', GH_ENTERPRISE_TOKEN: 'made-up' };
  const opened = await openForge({ repository, env });
  expect(opened).toMatchObject({ use, name: `${new URL(url).host}/o/r` });
  expect(opened.hide('It is made-up.')).toBe('It is [hidden].');
  expect(new Set(authorizations)).toEqual(new Set([undefined]));
});

test('with no setting, doctor names the forge and the variable, and asks no host', async () => {
  const { url, authorizations } = await serve({});
  const said = async (origin: string, more = {}) =>
    (await examineForge(checkout({ origin }), { ...standIns(), ...more }))
      .map(({ status, message }) => `${status} ${message}`)
      .join();
  expect(await said(`${url}/o/r`, { GITEA_TOKEN: 'made-up' })).toMatch(/^note .*o\/r.* asked .*GITEA_TOKEN is set/);
  expect(authorizations).toEqual([]);
  expect(await said('https://github.com/o/r', { GITEA_TOKEN: 'made-up' })).toMatch(/on github.*No .*GH_TOKEN.*`gh`/);
  expect(await said('/some/folder')).toBe('');
});

test("git's words do not end a message, and a token that may not push is not called wrong", () => {
  const { code, message } = gitFault('A push', 'fatal: The requested URL returned error: 403');
  expect(code).toBe('forge-token');
  expect(message).toMatch(/403\n.*write access.*\.$/);
  expect(message).not.toContain('wrong');
});

test.for<[string, Parameters<typeof serve>[0], RegExp]>([
  ['no-forge', {}, /forge\.use/],
  ['forge-down', { '/api/v1/version': [502, ''] }, /502\. Check the network[^.]*\.$/],
])('a host that does not tell its kind gives %s, and advice that fits', async ([code, answers, advice]) => {
  const { url } = await serve(answers);
  await expect(locateForge(checkout({ origin: `${url}/o/r` }), standIns())).rejects.toMatchObject({
    code,
    message: expect.stringMatching(advice),
  });
});

test('a token goes only to the forge that it is for', async () => {
  const names = ['GH_TOKEN', 'GITHUB_TOKEN', 'GH_ENTERPRISE_TOKEN', 'GITEA_TOKEN', 'FORGEJO_TOKEN', 'MINE'];
  const env = { ...standIns(), ...Object.fromEntries(names.map((name) => [name, ` ${name}\r\n`])) };
  const [dotCom, own] = ['https://github.com', 'https://git.test'];
  expect(await findToken({ use: 'github', url: dotCom }, env)).toBe('GH_TOKEN');
  expect(await findToken({ use: 'github', url: 'https://a.ghe.com' }, { ...env, GH_TOKEN: ' ' })).toBe('GITHUB_TOKEN');
  expect(await findToken({ use: 'github', url: own }, env)).toBe('GH_ENTERPRISE_TOKEN');
  expect(await findToken({ use: 'gitea', url: own }, env)).toBe('GITEA_TOKEN');
  expect(await findToken({ use: 'forgejo', url: own }, env)).toBe('FORGEJO_TOKEN');
  expect(await findToken({ use: 'github', url: dotCom }, env, { tokenEnv: 'MINE' })).toBe('MINE');

  const others = { ...standIns(), GH_TOKEN: 'a', GITHUB_TOKEN: 'b' };
  expect(await findToken({ use: 'github', url: own }, others, { use: 'github' })).toBe('a');
  const missing = (advice: string) => ({ code: 'forge-token', message: expect.stringContaining(advice) });
  await expect(findToken({ use: 'gitea', url: own }, others)).rejects.toMatchObject(missing('GITEA_TOKEN'));
  await expect(findToken({ use: 'github', url: own }, others)).rejects.toMatchObject(missing('gh auth login'));
  await expect(findToken({ use: 'github', url: dotCom }, others, { tokenEnv: 'MINE' })).rejects.toMatchObject(
    missing('MINE'),
  );
  await expect(findToken({ use: 'gitea', url: own }, { GITEA_TOKEN: '“a”' })).rejects.toMatchObject(missing('Copy'));
});

test('gh is asked for the login of a GitHub host, and of no other', async () => {
  const env = { ...standIns({ gh: 'echo "$* $GH_TOKEN" > "$HOME/asked"; echo from-gh' }), GH_TOKEN: 'other' };
  await expect(findToken({ use: 'gitea', url: 'https://git.test' }, env)).rejects.toThrow('no token');
  expect(existsSync(join(env.HOME, 'asked'))).toBe(false);
  expect(await findToken({ use: 'github', url: 'https://git.test' }, env)).toBe('from-gh');
  expect(readFileSync(join(env.HOME, 'asked'), 'utf8').trim()).toBe('auth token --hostname git.test');
});

test('doctor offers no default forge in place of settings that cannot be read, and tries an empty one', async () => {
  const { url } = await serve({});
  const dir = checkout({ origin: `${url}/o/r` });
  writeFiles(dir, { 'troupe.yaml': 'forge:\n\tlabel: troupe\n' });
  expect(await examineForge(dir, standIns())).toEqual([]);
  writeFiles(dir, { 'troupe.yaml': 'forge: {}\n' });
  expect(await examineForge(dir, standIns())).toMatchObject([{ message: expect.stringContaining('does not answer') }]);
});
