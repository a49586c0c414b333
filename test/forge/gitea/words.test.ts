// What a real Gitea makes of Troupe's words, and what `doctor` makes of a real Gitea.
import { afterAll, beforeEach, expect, test, vi } from 'vitest';
import { quoted } from '../../../src/contract/manifest/markup.js';
import { inert, inertLine, inertTitle } from '../../../src/forge/text/inert.js';
import { marked } from '../../../src/forge/text/mark.js';
import { examineForge } from '../../../src/setup/doctor-forge.js';
import { writeSettings } from '../../sandbox/support.js';
import { commitAll, git } from '../../support/repository.js';
import { writeFiles } from '../../support/scratch.js';
import { world } from '../../support/world.js';
import { unruly } from '../text/samples.js';
import { gitea, type TestGitea } from './server.js';

let server: TestGitea;
beforeEach(async (context) => {
  gitea.needs(context);
  server ??= await gitea.start();
});
afterAll(() => server?.stop());

test("agents' text in a title, a body, a comment and a commit mentions nobody, and refers to nothing", async () => {
  const { dir } = world();
  const repository = await server.repository(dir);
  const [maintainer, troupe] = [repository.as('maintainer'), repository.as('troupe')];
  const at = `/repos/${repository.name}`;
  const [issue, control] = [await maintainer.openIssue({ title: 'A' }), await maintainer.openIssue({ title: 'B' })];
  const samples = unruly({
    user: 'stranger',
    issue,
    repository: repository.name,
    url: `${server.url}/${repository.name}`,
  });
  const texts = samples.flatMap((text) => [inert(text), quoted(inert(text)), inertLine(text)]);
  const body = marked('key', texts.join('\n\n'));

  writeFiles(dir, { 'a.txt': 'a\n' });
  commitAll(dir);
  git(dir, 'commit', '-q', '--amend', '-m', samples.map(inertTitle).join('\n'));
  git(dir, 'push', '-q', troupe.gitUrl, 'HEAD:refs/heads/work');
  const pull = { head: 'work', base: 'main', title: inertTitle(samples[0]), body };
  const { number } = await server.call('troupe', 'POST', `${at}/pulls`, pull);
  await troupe.comment(number, body);
  await maintainer.merge(number);
  // Gitea does all this in the background, in order: once these have had their effect, the others would have.
  await troupe.comment(control, 'Ask @renovate-bot');
  git(dir, 'pull', '-q', '--ff-only', troupe.gitUrl, 'main');
  git(dir, 'commit', '-q', '--allow-empty', '-m', `Fixes #${control}`);
  git(dir, 'push', '-q', troupe.gitUrl, 'HEAD:main');
  const noticesOf = (login: string) => server.call(login, 'GET', '/notifications');
  await vi.waitUntil(
    async () => (await noticesOf('renovate-bot')).some(({ subject }) => subject.title === 'B'),
    60_000,
  );
  await vi.waitUntil(async () => !(await repository.issues())[1].isOpen, 60_000);

  expect(await noticesOf('stranger')).toEqual([]);
  expect((await server.call('maintainer', 'GET', `${at}/issues/${issue}/timeline`)) ?? []).toEqual([]);
  const page = await fetch(`${server.direct}/api/v1/markdown`, {
    method: 'POST',
    headers: { authorization: `token ${server.tokens.troupe}`, 'content-type': 'application/json' },
    body: JSON.stringify({ Text: body, Mode: 'comment', Context: `/${repository.name}` }),
  }).then((response) => response.text());
  const tags = new Set([...page.matchAll(/<([a-z]\w*)/g)].map(([, name]) => name));
  expect([...tags].sort().join(' ')).toBe('blockquote br code div li ol p pre strong ul');
});

test('doctor says whether the token works and may push, and asks nothing unless a forge is set', async () => {
  const w = world();
  const repository = await server.repository(w.dir);
  git(w.dir, 'remote', 'add', 'origin', repository.cloneUrl);
  const examine = (token: string, more = {}) => examineForge(w.dir, { ...w.env, GITEA_TOKEN: token, ...more });
  expect(await examine(server.tokens.troupe)).toMatchObject([{ status: 'note' }]);

  writeSettings(w, { forge: { use: 'gitea', label: 'troupe' }, sandbox: false });
  w.env.GITEA_TOKEN = server.tokens.troupe;
  expect((await w.troupe('doctor')).stdout).toMatch(
    /ok +forge .*on gitea. The token can read it. Troupe may push.\nnote +forge label/,
  );
  expect(await repository.head('troupe/trial')).toBeUndefined();
  const problem = (message: RegExp) => ({ status: 'problem', message: expect.stringMatching(message) });
  expect((await examine(server.tokens.stranger))[0]).toMatchObject(problem(/token can read it.*no write access/));
  expect((await examine('made-up-and-wrong'))[0]).toMatchObject(problem(/on gitea\. (?!The token can)/));

  writeSettings(w, { forge: { use: 'gitea', url: server.url, repository: repository.name, label: 'troupe' } });
  expect(await examine('', { PATH: `${w.outside}/bin` })).toMatchObject([
    { status: 'problem' },
    problem(/only in a sandbox.*bubblewrap.*`sandbox: false`/),
  ]);
});
