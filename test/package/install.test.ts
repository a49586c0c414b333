import { cpSync, existsSync, readdirSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { describe, expect } from 'vitest';
import { slowTest } from '../support/needs.js';
import { commitAll, git } from '../support/repository.js';
import { scratch, writeFiles } from '../support/scratch.js';
import { states, world, writes } from '../support/world.js';

const root = fileURLToPath(new URL('../..', import.meta.url));

const CONSUMER = `import { createTeam, type RunReport, tell } from 'troupe';
import { createMachine } from 'xstate';

const relay = createMachine({ on: { pass: { actions: tell('ledger', { type: 'add' }) } } });
const team = await createTeam({ dir: '.', machines: { relay } });
const report: RunReport = await team.run('plan.yaml');
export const states: string[] = report.tasks.map((task) => task.state);
// @ts-expect-error A report has a type, and is not \`any\`.
report.nothing;
`;

const sources = {
  async 'npm pack'() {
    const copy = copyOfCheckout();
    symlinkSync(join(root, 'node_modules'), join(copy, 'node_modules'));
    writeFiles(copy, { 'dist/chunks/stale.js': '' });
    return join(copy, (await npm(copy, 'pack', '--silent')).stdout);
  },
  async 'a git URL'() {
    const copy = copyOfCheckout();
    git(copy, 'init', '--quiet');
    commitAll(copy);
    return `git+file://${copy}`;
  },
};

describe.for(Object.entries(sources))('installed from %s', ([way, source]) => {
  slowTest('the package holds what users need, and all of it works', { timeout: 900_000 }, async () => {
    const app = scratch({ 'package.json': '{ "type": "module" }', 'consumer.ts': CONSUMER });
    await npm(app, 'install', await source(), 'xstate');

    const installed = join(app, 'node_modules/troupe');
    const files = filesUnder(installed);
    expect(files).toEqual(
      expect.arrayContaining(['nats.conf', 'prompts/work.md', 'schemas/contract.schema.json', 'dist/types/index.d.ts']),
    );
    expect(files).toContain('examples/invoices/contract.yaml');
    expect(files.filter((file) => /^(src|test|scripts|\.)|stale|__pycache__|\.map$/.test(file))).toEqual([]);

    // The declarations are the same either way, and the compiler is slow.
    if (way === 'npm pack') {
      const strict = ['--noEmit', '--strict', '--module', 'nodenext', '--target', 'es2022', 'consumer.ts'];
      const checked = await execa(join(app, 'node_modules/.bin/tsc'), strict, { cwd: app, reject: false });
      expect(checked).toMatchObject({ stdout: '', exitCode: 0 });
    }

    const { startNode, contract } = world();
    const readme = readFileSync(join(root, 'README.md'), 'utf8');
    const [, example = ''] = /^## Library\n[\s\S]*?^```[jt]s\n([\s\S]*?)^```/m.exec(readme) ?? [];
    writeFiles(app, { 'example.js': example });
    expect(await startNode(['example.js'], { cwd: app }).ended).toMatchObject({ code: 0, stdout: '2\n' });

    const troupe = join(app, 'node_modules/.bin/troupe');
    expect(statSync(troupe).mode & 0o111).not.toBe(0);
    const ran = await startNode([troupe, 'run', contract({ tasks: [writes('a'), writes('b')] }), '--json']).ended;
    expect(ran.code, ran.stderr).toBe(0);
    expect(states(ran.json)).toEqual({ a: 'accepted', b: 'accepted' });

    const ui = startNode([troupe, 'ui', '--json']);
    await ui.printed('\n}\n');
    const url = new URL(JSON.parse(ui.output.stdout).url);
    const page = await (await fetch(url)).text();
    const linked = [...page.matchAll(/(?:src|href)="([^"#]+)"/g)].map(([, path]) => new URL(path, url));
    expect(linked.map(({ pathname }) => pathname)).toEqual(expect.arrayContaining(['/main.js', '/style.css']));
    for (const file of linked) expect((await fetch(file)).status, file.pathname).toBe(200);
  });
});

/** The checkout's files, elsewhere: packing rebuilds dist/, which other tests are using. */
function copyOfCheckout() {
  const copy = scratch();
  for (const file of git(root, 'ls-files', '-z', '--cached', '--others', '--exclude-standard').split('\0'))
    if (file && existsSync(join(root, file))) cpSync(join(root, file), join(copy, file));
  return copy;
}

function npm(cwd: string, ...args: string[]) {
  // Without what `npm test` set for its own package.
  const own = Object.entries(process.env).filter(([name]) => !/^npm_(?!config_(registry|cache)$)/.test(name));
  const env = { ...Object.fromEntries(own), npm_config_prefer_offline: 'true', npm_config_audit: 'false' };
  return execa('npm', args, { cwd, env, extendEnv: false });
}

function filesUnder(dir: string) {
  return readdirSync(dir, { recursive: true, encoding: 'utf8' }).filter((path) => !path.startsWith('node_modules'));
}
