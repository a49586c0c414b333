import { execSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { commandAgent } from '../support/command-agent.js';
import { gate } from '../support/gate.js';
import { commitAll, git } from '../support/repository.js';
import { world } from '../support/world.js';
import { byId, checks, fileAt, guarded, task } from './support.js';

test('two tasks add a dependency at once, one claims an index file, and the lockfile installs', async () => {
  const here = world({
    '.gitignore': 'node_modules/\n',
    '.npmrc': 'offline=true\naudit=false\nfund=false\nupdate-notifier=false\n',
    'package.json': '{\n  "name": "app"\n}\n',
    'index.js': '',
    ...Object.fromEntries(
      ['left', 'right'].flatMap((name) => [
        [`vendor/${name}/package.json`, JSON.stringify({ name, version: '1.0.0' })],
        [`vendor/${name}/index.js`, ''],
      ]),
    ),
  });
  execSync('npm install', { cwd: here.dir, env: here.env });
  commitAll(here.dir);
  here.guardCheckout();
  const both = await gate();
  const agent = commandAgent(
    here,
    `sh(${JSON.stringify(both.wait)} + ' && npm install ./vendor/' + task);
    write('src/' + task + '.js', 'require("' + task + '");');
    if (task === 'right') return { status: 'DONE' };
    write('index.js', 'require("./src/left.js");');
    return { status: 'DONE', needs: ['index.js'] };`,
  );
  const running = (await here.team()).run({
    ...agent.settings,
    tasks: ['left', 'right'].map((id) => task(id, `src/${id}.js`, checks(`node src/${id}.js`))),
  });
  await both.reached(2).then(both.open);
  const report = await running;
  expect(report).toMatchObject({ status: 'accepted', tasks: [{ attempts: 1 }, { attempts: 1 }] });
  expect(report.claims).toMatchObject([{ task: 'left', paths: ['index.js'] }]);
  expect(fileAt(here, report.head, 'index.js')).toContain('left');

  git(here.outside, 'clone', '-q', '--branch', report.branch, here.dir, 'fresh');
  execSync('npm ci && node index.js && node src/right.js', { cwd: join(here.outside, 'fresh'), env: here.env });
});

test("checks see what `workspace.build` makes of the commit, not a worker's own ignored files", async () => {
  const here = guarded({ '.gitignore': 'built\n', source: 'old\n' });
  const run = 'if [ $TROUPE_ATTEMPT = 1 ]; then echo bad > source; echo good > built; else echo good > source; fi';
  const report = await (await here.team()).run(
    {
      workspace: { build: 'cp -n source built' },
      tasks: [task('source', 'source', { run, ...checks('grep good built') })],
    },
    { solo: true },
  );
  expect(byId(report).source).toMatchObject({ state: 'accepted', attempts: 2 });
});
