import { chmodSync, existsSync, readFileSync, statSync } from 'node:fs';
import { delimiter, join, resolve } from 'node:path';
import { create } from 'tar';
import { expect, test } from 'vitest';
import { needs, slowTest } from '../../support/needs.js';
import { commitAll, git, makeRepository } from '../../support/repository.js';
import { scratch, writeFiles } from '../../support/scratch.js';
import { isolate, openPool, read, shell } from '../support.js';

const json = (value: unknown) => `${JSON.stringify(value, null, 2)}\n`;

/** A dependency on a package that exports its name. Its program prints what its argument exports. */
function published(name: string) {
  const dir = scratch({
    'package/package.json': json({ name, version: '1.0.0', bin: { [name]: 'cli.js' } }),
    'package/index.js': `module.exports = '${name}';`,
    'package/cli.js': "#!/usr/bin/env node\nconsole.log(require(require('path').resolve(process.argv[2])));",
  });
  create({ sync: true, gzip: true, cwd: dir, file: join(dir, `${name}.tgz`) }, ['package']);
  return { [name]: `file:${join(dir, `${name}.tgz`)}` };
}

function app(dependencies: object, prefix = '') {
  return {
    [`${prefix}package.json`]: json({ name: 'app', scripts: { test: 'tool index.js' }, dependencies }),
    [`${prefix}index.js`]: "module.exports = require('tool');",
  };
}

test("a project in a subfolder gets a copy of the user's install, mended after a worker and renewed after the user", async () => {
  const env = isolate();
  const root = makeRepository(app(published('tool'), 'web/'));
  shell(join(root, 'web'), 'npm install --no-package-lock', env);
  const { lease, run, changed, commit, log, allow } = await openPool(root, env);
  const worktree = await lease();
  const file = join(worktree.dir, 'web/node_modules/tool/index.js');
  expect(run(worktree, 'cd web && npm test --silent')).toBe('tool');

  const copiedAt = statSync(file).ctimeMs;
  writeFiles(worktree.dir, { 'web/node_modules/.cache/stale': '' });
  await worktree.prepareChecks(await commit(worktree));
  expect([statSync(file).ctimeMs, existsSync(join(worktree.dir, 'web/node_modules/.cache'))]).toEqual([
    copiedAt,
    false,
  ]);

  writeFiles(worktree.dir, { 'web/node_modules/tool/index.js': "module.exports = 'fake';" });
  expect(await changed(worktree)).toEqual([]);
  await worktree.prepareChecks(await commit(worktree));
  expect(read(file)).toContain('tool');
  await worktree.release();

  await allow(() => writeFiles(root, { 'web/node_modules/extra/index.js': 'extra' }));
  expect(read((await lease()).dir, 'web/node_modules/extra/index.js')).toBe('extra');
  expect(existsSync(log)).toBe(false);
});

test('a user without an install gets one, and a retry starts even from a broken manifest', async () => {
  const root = makeRepository(app(published('tool')));
  const { lease, run, changed, commit } = await openPool(root);
  const worktree = await lease();
  expect(run(worktree, 'node_modules/.bin/tool index.js')).toBe('tool');
  expect(await changed(worktree)).toEqual([]);
  expect(existsSync(join(root, 'node_modules'))).toBe(false);

  writeFiles(worktree.dir, app({ tool: 'file:absent.tgz' }));
  const broken = await commit(worktree);
  await expect(worktree.prepareChecks(broken)).rejects.toThrow(/npm install.*workspace\.setup/);
  expect(await changed(await lease({ files: broken }))).toEqual(['package.json']);
});

test('a dependency that the user has pulled but not installed is installed', async () => {
  const root = makeRepository({ ...app(published('tool'), 'app/'), 'package.json': json({ workspaces: ['app'] }) });
  writeFiles(root, { 'node_modules/.package-lock.json': '{}' });
  const { lease, run } = await openPool(root);
  expect(run(await lease(), 'node -p "require(\'app\')"')).toBe('tool');
});

const MONOREPOS = {
  npm: { top: { workspaces: ['packages/*'] }, link: '*', files: {}, strict: 'npm ci' },
  pnpm: {
    top: {},
    link: 'workspace:*',
    files: { 'pnpm-workspace.yaml': 'packages: [packages/*]\n' },
    strict: 'pnpm install --frozen-lockfile',
  },
};

test.for(['npm', 'pnpm'])(
  'in a monorepo of %s, siblings are those of the worktree, and two new dependencies both land',
  async (manager, context) => {
    needs('pnpm', manager === 'npm' || existsSync('node_modules/.bin/pnpm'), context);
    const env = isolate();
    const { top, link, files, strict } = MONOREPOS[manager];
    const dependencies = { lib: link, ...published('tool') };
    const root = makeRepository({
      ...files,
      ...app(dependencies, 'packages/app/'),
      '.gitignore': 'node_modules/\n',
      'package.json': json({ name: 'top', private: true, ...top }),
      'packages/app/index.js': "module.exports = require('lib');",
      'packages/lib/package.json': json({ name: 'lib', version: '1.0.0' }),
      'packages/lib/index.js': "module.exports = 'old';",
    });
    shell(root, `${manager} install`, env);
    const base = commitAll(root);
    const { repository, lease, run, changed, commit } = await openPool(root, env);

    const worktree = await lease();
    writeFiles(worktree.dir, { 'packages/lib/index.js': "module.exports = 'new';" });
    expect(run(worktree, `cd packages/app && ${manager} --silent test`)).toBe('new');
    expect(run(worktree, `grep -rlF '${root}' node_modules packages || true`)).toBe('');

    const adding = async (name: string) => {
      writeFiles(worktree.dir, app({ ...dependencies, ...published(name) }, 'packages/app/'));
      return commit(worktree);
    };
    const { tree, conflicts } = await repository.combine(await adding('x'), await adding('y'));
    expect(conflicts).toEqual([]);
    await worktree.release();
    const merged = await lease({ base, files: tree });
    run(
      merged,
      `cd packages/app && node -e "require('x'); require('y')" && find ../.. -path '*node_modules*' -name index.js -exec sh -c 'echo >> "$0"' {} \\;`,
    );
    expect((await changed(merged)).filter((path) => path.includes('lock'))).toEqual([]);
    await merged.settleLockfiles();
    expect((await changed(merged)).filter((path) => path.includes('lock'))).toHaveLength(1);
    run(merged, strict);
  },
);

const YARNS = {
  'Yarn 1': { script: 'yarn/bin/yarn.js', files: { '.yarnrc': 'disable-self-update-check true\n' } },
  "Yarn with Plug'n'Play": { script: '@yarnpkg/cli-dist/bin/yarn.js', files: { '.yarnrc.yml': 'nodeLinker: pnp\n' } },
  'Yarn with node_modules': {
    script: '@yarnpkg/cli-dist/bin/yarn.js',
    files: { '.yarnrc.yml': 'nodeLinker: node-modules\n' },
  },
};

slowTest.for(Object.keys(YARNS))(
  '%s works in a worktree and a clean room, and adds nothing to a result',
  async (name, context) => {
    const { script, files } = YARNS[name];
    const program = resolve('node_modules', script);
    needs(name, existsSync(program), context);
    const bin = scratch({ yarn: `#!/bin/sh\nexec node '${program}' "$@"\n` });
    chmodSync(join(bin, 'yarn'), 0o755);
    const isolated = isolate();
    const env = { ...isolated, PATH: bin + delimiter + isolated.PATH, YARN_ENABLE_TELEMETRY: '0' };
    // Yarn 1 locks a file by its path from the project, so it must lie within.
    const tarball = readFileSync(published('tool').tool.replace('file:', ''));
    const tool = { tool: 'file:./tool.tgz' };
    const root = makeRepository({ ...files, ...app(tool), 'tool.tgz': tarball });
    shell(root, 'yarn install && git add yarn.lock', env);
    git(root, 'commit', '--quiet', '--all', '--message', 'Lock');
    const head = git(root, 'rev-parse', 'HEAD');
    const { lease, run, changed, commit } = await openPool(root, env);

    const worktree = await lease();
    writeFiles(worktree.dir, { 'index.js': "module.exports = 'new ' + require('tool');" });
    expect([run(worktree, 'yarn run --silent test'), await changed(worktree)]).toEqual(['new tool', ['index.js']]);
    const work = await commit(worktree);
    const clean = await lease({ cleanSince: head });
    expect(await clean.install(work)).toEqual({ commands: ['yarn install --frozen-lockfile'], instead: [] });
    for (const each of [worktree, clean]) {
      await each.prepareChecks(work);
      expect(run(each, 'yarn run --silent test')).toBe('new tool');
    }
    writeFiles(worktree.dir, app({ ...tool, ...published('more') }));
    await expect(clean.install(await commit(worktree))).rejects.toThrow(/lockfile|yarn\.lock/);
  },
);
