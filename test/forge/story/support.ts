// A repository on a forge, a clone of it with a team, and an agent that does what each issue spells out.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeEach, onTestFailed, vi } from 'vitest';
import { stringify } from 'yaml';
import { commandAgent } from '../../support/command-agent.js';
import { git } from '../../support/repository.js';
import { scratch } from '../../support/scratch.js';
import { world } from '../../support/world.js';
import type { TestForge, TestServer } from '../support.js';

/**
 * A goal or a remark says `Add TEXT to FILE.`, and a log may. A goal with `Ask first.` gets a question, whose answer
 * takes the place of `WHAT`. Any other remark is only answered.
 */
const AGENT = `
const orders = (text) => [...text.matchAll(/Add (\\w+) to ([\\w./-]+\\w)\\./g)].map(([, text, file]) => ({ text, file }));
const add = ({ text, file }) => {
  const old = fs.existsSync(file) ? fs.readFileSync(file, 'utf8').split('\\n') : [];
  write(file, [...new Set([...old, text])].filter((line) => line && !/^[<=>|]{7}/.test(line)).join('\\n') + '\\n');
};
if (role === 'planner') {
  const answer = /Use (\\w+), please/.exec(prompt)?.[1];
  if (prompt.includes('Ask first.') && !answer) return { question: 'Which word, @maintainer? It fixes #1.' };
  const wanted = orders(prompt).map(({ text, file }) => ({ text: text === 'WHAT' ? answer : text, file }));
  if (wanted.length === 0) return { level: 'L1', reason: 'It is a question.', answer: 'There is nothing to add.' };
  const description = wanted.map(({ text, file }) => 'Add ' + text + ' to ' + file + '.').join(' ');
  const outputs = [...new Set(wanted.map(({ file }) => file))].map((file) => ({ file }));
  const intent = { kind: 'feature', scope: 'text', risk: 'low', ambiguities: [] };
  return { level: 'L1', reason: 'It is small.', intent, contract: { tasks: [{ id: 'add', description, outputs }] } };
}
const remarks = prompt.split('\\n## The remarks\\n')[1]?.split('\\n## Your replies')[0].split(/^### /m).slice(1);
if (!remarks) return orders(pack.goal).forEach(add), { status: 'DONE' };
const replies = remarks.map((remark, index) => {
  const wanted = orders(remark);
  wanted.forEach(add);
  const refused = /as they were before it: (\\S+)\\./.exec(remark)?.[1];
  if (refused) write(refused, sh('git show $(git rev-list --max-parents=0 HEAD):' + refused));
  const changed = wanted.length > 0 || refused !== undefined;
  return { remark: index + 1, changed, text: changed ? 'Added.' : 'It is as asked, @maintainer. Closes #1. ' + process.env.DB_PASSWORD, lesson: /Always [^.]*\\./.exec(remark)?.[0] ?? '' };
});
return { status: 'DONE', replies };`;

// Each story is many commands and passes long.
vi.setConfig({ testTimeout: 400_000 });

/** One forge for a file's tests, started by the first that needs it. */
export function sharedForge(server: TestServer) {
  let started: Promise<TestForge> | undefined;
  beforeEach((context) => server.needs(context));
  afterAll(async () => (await started)?.stop());
  return () => {
    started ??= server.start();
    return started;
  };
}

export async function stage(
  forge: TestForge,
  { forge: more = {}, files = {}, ...settings }: Record<string, object | boolean | number> = {},
) {
  const place = world({ 'README.md': 'A project.\n', ...(files as object) });
  git(place.dir, 'branch', '-M', 'main');
  const repository = await forge.repository(place.dir);
  git(place.dir, 'remote', 'add', 'origin', repository.cloneUrl);
  const agent = commandAgent(place, AGENT);
  const configure = (edits: object = {}, others: object = {}) => {
    const ofForge = { use: forge.use, token_env: 'FORGE_KEY', poll: '1s', ...(more as object), ...edits };
    writeFileSync(
      join(place.dir, 'troupe.yaml'),
      stringify({ ...agent.settings, sandbox: false, ...settings, ...others, forge: ofForge }),
    );
  };
  configure();
  place.env.FORGE_KEY = forge.tokens.troupe;
  place.env.DB_PASSWORD = 'p*ss_#1&@word[9]';
  forge.proxy.requests.length = 0;
  onTestFailed(async () => console.log(place.notices.join('\n')));
  const maintainer = repository.as('maintainer');

  return {
    ...place,
    repository,
    agent,
    configure,
    maintainer,
    stranger: repository.as('stranger'),
    /** What Troupe has posted there, with no marks. */
    async posts(number: number) {
      const all = await repository.comments(number);
      return all.flatMap(({ body }) => (body.startsWith('<!-- troupe:') ? body.slice(body.indexOf('\n') + 1) : []));
    },
    /** A fresh clone of a branch, in which the maintainer works. */
    clone(branch = 'main') {
      const dir = scratch();
      git(dir, 'clone', '-q', '--branch', branch, maintainer.gitUrl, '.');
      return dir;
    },
    /** Resolves once the forge has been polled so many more times. */
    async passes(count = 2) {
      const polls = () => forge.proxy.requests.filter(({ path }) => isPoll(path)).length;
      const goal = polls() + count;
      await eventually(() => polls() >= goal);
    },
  };
}

export function isPoll(path: string) {
  return /\/issues\?.*state=all/.test(path);
}

/** A forge tells of nothing by itself, so it is asked until it has what is waited for. */
export function eventually<T>(look: () => T | Promise<T>) {
  return vi.waitUntil(look, { timeout: 300_000, interval: 200 });
}
