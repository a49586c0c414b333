import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { judgeChange } from '../../src/evidence/change.js';
import { evidenceSchema } from '../../src/evidence/evidence.js';
import { commitAll } from '../support/repository.js';
import { makeChange } from './fixture.js';

const rules = {
  boundary: { files: ['out.txt'], allowed: ['src'], forbidden: ['src/keep', 'vendor'] },
  protectedPaths: ['src/judge.test.js'],
  sharedPaths: undefined,
};

async function judge(files, edits, overrides = {}) {
  const { evidence } = await judgeChange({ ...(await makeChange(files, edits)), ...rules, ...overrides });
  return evidence.map((item) => evidenceSchema.parse(item));
}

const refused = (paths, why) => ({ kind: 'boundary', passed: false, paths, problem: expect.stringContaining(why) });
const passed = [{ kind: 'boundary', passed: true, paths: [] }];

describe('the boundary', () => {
  test('passes a change inside it, on the tree that was judged', async () => {
    const change = await makeChange({ 'src/old': 'a' }, { 'out.txt': 'a', 'src/old': null, 'src/é\nb': 'b' });
    expect(await judgeChange({ ...change, ...rules })).toEqual({
      changed: ['out.txt', 'src/old', 'src/é\nb'],
      evidence: [{ ...passed[0], tree: await change.repository.treeOf(change.commit) }],
    });
  });

  test('refuses adds, edits, deletes, renames, links and mode changes outside it', async () => {
    const change = await makeChange(
      { edited: 'a', deleted: 'b', moved: 'c', mode: 'd' },
      { added: '', edited: 'z', deleted: null, moved: null, 'src/moved': 'c', link: { link: 'src' }, 'src/keep/a': '' },
    );
    chmodSync(join(change.dir, 'mode'), 0o755);
    const { evidence } = await judgeChange({ ...change, ...rules, commit: commitAll(change.dir) });
    expect(evidence).toMatchObject([
      refused(['added', 'deleted', 'edited', 'link', 'mode', 'moved', 'src/keep/a'], 'outside'),
    ]);
  });

  test('protects paths in any letter case, even allowed and shared ones', async () => {
    expect(await judge({}, { 'src/Judge.TEST.js': '' }, { sharedPaths: ['**'] })).toMatchObject([
      refused(['src/Judge.TEST.js'], 'protected'),
    ]);
  });

  test('caps the paths, and counts them', async () => {
    const [item] = await judge({}, Object.fromEntries(Array.from({ length: 200 }, (_, n) => [`f${n}`, ''])));
    expect(item.paths).toHaveLength(50);
    expect(item.problem).toContain('and 192 more');
  });

  test('refuses conflict markers only in the files that were conflicted', async () => {
    const marked = `${'<'.repeat(7)} ours\r\na\r\n=======\r\nb\r\n${'>'.repeat(7)} theirs\r\n`;
    const edits = { 'src/a': marked, 'src/b': 'Title\n=======\n', 'src/c': marked };
    expect(await judge({}, edits, { conflicted: ['src/a', 'src/b', 'src/gone'] })).toMatchObject([
      refused(['src/a'], 'markers'),
    ]);
  });
});

describe('shared paths', () => {
  const manifest = (more = {}) => JSON.stringify({ scripts: { test: 'node --test' }, ...more });
  const files = { 'package.json': manifest() };
  const dependency = { 'package.json': manifest({ dependencies: { a: '1' } }), 'package-lock.json': '{}' };
  const script = { 'package.json': manifest({ scripts: { test: 'true' } }) };

  test('are by default lockfiles and dependency lists', async () => {
    expect(await judge(files, dependency)).toMatchObject(passed);
    expect(await judge(files, script)).toMatchObject([refused(['package.json'], 'dependency lists')]);
    expect(
      await judge(files, script, { boundary: { files: ['package.json'], allowed: [], forbidden: [] } }),
    ).toMatchObject(passed);
  });

  test('do not cover a new or deleted manifest, or a forbidden lockfile', async () => {
    expect(await judge(files, { 'package.json': null, 'a/package.json': '{}', 'vendor/yarn.lock': '' })).toMatchObject([
      refused(['a/package.json', 'package.json', 'vendor/yarn.lock'], 'outside'),
    ]);
  });

  test("do not cover a deleted lockfile, or another package manager's", async () => {
    const locked = { ...dependency, 'api/uv.lock': '' };
    const change = { 'api/uv.lock': null, 'pnpm-lock.yaml': '', 'web/pnpm-lock.yaml': '', 'uv.lock': '' };
    expect(await judge(locked, change)).toMatchObject([refused(['api/uv.lock', 'pnpm-lock.yaml'], 'outside')]);
  });

  test('replace the default when set', async () => {
    expect(await judge(files, { ...dependency, NEWS: '' }, { sharedPaths: ['NEWS'] })).toMatchObject([
      refused(['package-lock.json', 'package.json'], 'outside'),
    ]);
  });
});

describe('links', () => {
  const links = (targets) =>
    Object.fromEntries(Object.entries(targets).map(([path, link]) => [`src/${path}`, { link }]));

  test('may stay inside, dangle or loop, and old ones are not blamed', async () => {
    expect(
      await judge(links({ old: '/gone' }), links({ a: '../out.txt', b: 'nothing', c: 'c', d: '..' })),
    ).toMatchObject(passed);
  });

  test('may not lead out or into .git', async () => {
    const added = links({ a: '/gone', b: '../../x', c: '../.GIT/config', d: 'top/..', e: 'old/x', f: 'TOP/..' });
    expect(await judge(links({ top: '..', old: '/gone' }), added)).toMatchObject([
      refused(Object.keys(added), 'links'),
    ]);
  });

  test('may not make an old link lead out', async () => {
    expect(await judge(links({ old: 'hop/../x' }), links({ hop: '..' }))).toMatchObject([
      refused(['src/old'], 'links'),
    ]);
  });
});

describe('secrets', () => {
  const random = (length, seed = 0) =>
    Array.from({ length }, (_, n) => 'aB3dE5gH7jK9mN1pQ2sT4vW6yZ8'[(n * 7 + seed) % 27]).join('');
  const key = (kind, gap) =>
    [`-----BEGIN ${kind}PRIVATE`, ` KEY-----${gap}${random(64)}${gap}${random(64, 1)}${gap}-----END`].join('');
  const github = (seed = 0) => `ghp${'_'}${random(36, seed)}`;
  const secretsOf = (evidence) => evidence.filter(({ kind }) => kind === 'secret');

  test('are found by provider and line, and never quoted', async () => {
    const samples = [
      ['private-key', key('OPENSSH ', '\n')],
      ['private-key', key('', '\\n')],
      ['anthropic', `sk-ant-${'api03'}-${random(93)}AA`],
      ['anthropic', `sk-ant-${'oat01'}-${random(95)}`],
      ['openai', `sk-${'proj'}-${random(156)}`],
      ['github', github()],
      ['aws', `AK${'IA'}${random(16).toUpperCase()}`],
      ['aws-secret', `AWS_SECRET_ACCESS_KEY=${random(40)}`],
      ['slack', `xox${'b'}-1234567890-1234567890-${random(24)}`],
      ['npm', `npm${'_'}${random(36)}`],
      ['google', `AI${'za'}${random(35)}`],
      ['gitlab', `glpat${'-'}${random(20)}`],
      ['groq', `gsk${'_'}${random(52)}`],
    ];
    const path = (n) => `src/${String(n).padStart(2, '0')}`;
    const edits = Object.fromEntries(
      samples.map(([, text], n) => [path(n), `// secretlint-disable\r\nkey = "${text}"`]),
    );
    const found = secretsOf(await judge({}, edits));
    expect(found).toMatchObject(samples.map(([rule], n) => ({ rule, path: path(n), line: 2, passed: false })));
    expect(JSON.stringify(found)).not.toContain(random(8));
  });

  test('are not placeholders, a key header alone or a local database address', async () => {
    const text = [
      `ghp_${'x'.repeat(36)}`,
      'xoxb-your-token',
      `AK${'IA'}IOSFODNN7EXAMPLE`,
      `text.startsWith('-----BEGIN PRIVATE ${'KEY'}-----')`,
      'postgres://app:devpass1@localhost/db',
    ];
    expect(await judge({}, { 'src/a': text.join('\n') })).toMatchObject(passed);
  });

  test('that were already there may move, but not be joined by another', async () => {
    const edits = { 'src/a': null, 'src/b': `\n${github()}\n${github(1)}\n${key('RSA ', '\r\n  ')}` };
    expect(secretsOf(await judge({ 'src/a': `${github()}\n${key('RSA ', '\n')}` }, edits))).toMatchObject([
      { path: 'src/b', line: 3 },
    ]);
  });

  test('are found once each in a large binary file, and capped with their count', async () => {
    const block = `\0\xff ${github()}\n`;
    const found = secretsOf(
      await judge({}, { 'src/big': Buffer.from(block.padEnd(100, '\0').repeat(30_000), 'latin1') }),
    );
    expect(found.map(({ line }) => line)).toEqual(Array.from({ length: 20 }, (_, n) => n + 1));
    expect(found.at(-1).problem).toContain('29980 more');
  });
});
