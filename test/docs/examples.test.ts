import { existsSync, readFileSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import stripJsonComments from 'strip-json-comments';
import { describe, expect, it } from 'vitest';
import { createMachine } from 'xstate';
import { parseMail } from '../../src/bus/envelope.js';
import { sandboxedWith, withDenials } from '../../src/common/access.js';
import { readContractText } from '../../src/contract/read.js';
import { readSettings, readSettingsFile } from '../../src/contract/settings.js';
import { findExport } from '../../src/evidence/exports/find-export.js';
import { reply } from '../../src/index.js';
import { accepted } from '../contract/support.js';
import { commandAgent } from '../support/command-agent.js';
import { slowTest } from '../support/needs.js';
import { git } from '../support/repository.js';
import { scratch, writeFiles } from '../support/scratch.js';
import { cloneOf, sharedServer } from '../support/shared-server.js';
import { libraryUrl, troupeScript, type World, world, worldIn, writes } from '../support/world.js';
import { blocks, PROJECT, pages, staff } from './manual.js';

const ELSEWHERE = {
  'README js': 'test/package runs it, installed',
  'README sh': 'test/cli runs the example, and the other line is this suite',
  'README sh 2': 'test/package installs the package',
  'README console': 'test/forge/story gives these commands a forge',
  'forges sh': 'test/forge/story gives these commands a forge',
  ...Object.fromEntries(
    ['', ' 2', ' 3', ' 4', ' 5', ' 6', ' 7'].map((n) => [`guide console${n}`, 'test/docs/guide replays it on a Gitea']),
  ),
  'cluster sh 2': 'test/cluster sets up a cluster with it',
  'cluster sh 3': 'test/chaos runs a seed',
  'dashboard sh': 'test/package serves the dashboard',
  'protocol sh': 'test/team/wire gives these commands to the NATS CLI, for a team of its own',
  'protocol sh 2': 'test/team/wire runs the Python member',
  'unattended yaml': 'test/team/notices runs it',
  'unattended yaml 2': 'test/team/notices runs it',
  'unattended yaml 3': 'test/team/notices runs it',
  'sandbox text 2': "it changes the system's settings",
  'mcp sh': "it changes the settings of the user's agent",
};
// These pages show a diagram, and how to run the project's own tools.
const NOT_EXAMPLES = /^(CONTRIBUTING|performance|architecture) /;

const untried = new Set(blocks.keys());
const members = [{ name: 'api' }, { name: 'db' }];

/** A test of the blocks of these names, which gets their texts. */
function example(names: string[], check: (...texts: string[]) => Promise<unknown>, test = it) {
  for (const name of names) untried.delete(name);
  test(names.join(', '), () => check(...names.map((name) => blocks.get(name))));
}

/** Runs a fragment that has these names in scope. */
function evaluate(code: string, scope: object) {
  return new Function(...Object.keys(scope), `return (async () => { ${code} })()`)(...Object.values(scope));
}

/** Runs a block in a shell, where `--yes` stands in for the person at the terminal. */
async function type({ dir, env }: World, script: string) {
  const troupe = `troupe() { node '${troupeScript}' --yes "$@"; }`;
  return (await execa('sh', ['-ec', `${troupe}\n${script}`], { cwd: dir, env, extendEnv: false, stdin: 'ignore' }))
    .stdout;
}

function staffed(settings = {}) {
  const here = world(PROJECT);
  staff(here, settings);
  return here;
}

/** The paths of a document's keys, as the first entry of each list has them. */
function keysOf(value, path = '') {
  if (Array.isArray(value)) return keysOf(value[0], path);
  if (!(value instanceof Object)) return [];
  return Object.entries(value).flatMap(([key, inner]) => [`${path}.${key}`, ...keysOf(inner, `${path}.${key}`)]);
}

const keysIn = (jsonc: string) => keysOf(JSON.parse(stripJsonComments(jsonc)));

describe('files', () => {
  example(['README yaml', 'commands jsonc'], async (contract, report) => {
    const here = world({ 'plan.yaml': contract });
    const { json, stderr } = await here.troupe('run', 'plan.yaml', '--json');
    expect(stderr).not.toContain('warning');
    expect(git(here.dir, 'show', `${json.branch}:shout.txt`)).toBe('HELLO');
    json.tasks[0].evidence = json.tasks[0].evidence.filter(({ kind }) => kind === 'command');
    expect(keysOf(json)).toEqual(expect.arrayContaining(keysIn(report)));
  });

  example(['contract yaml'], async (text) => {
    expect(accepted(await readContractText(text, 'plan.yaml')).warnings).toEqual([]);
  });

  example(['imports markdown', 'imports yaml'], async (plan, contract) => {
    expect(accepted(await readContractText(plan, 'tasks.md')).imported.yaml).toBe(contract);
  });

  example(['members yaml 2'], async (text) => {
    const { remotes, errors } = await readSettingsFile(scratch({ 'troupe.yaml': text }));
    expect([remotes, errors]).toMatchObject([[{ name: 'billing', tokenEnv: 'BILLING_TOKEN' }], []]);
  });

  for (const page of ['agents', 'members', 'evidence', 'worktrees'])
    example([`${page} yaml`], async (text) => {
      expect(await readSettings(scratch({ 'troupe.yaml': text }))).not.toEqual(await readSettings(scratch()));
    });

  example(['forges yaml', 'operations yaml'], async (text, ownToken) => {
    expect((await readSettingsFile(scratch({ 'troupe.yaml': ownToken }))).forge).toEqual({
      tokenEnv: 'TROUPE_FORGE_TOKEN',
    });
    const { forge } = await readSettingsFile(scratch({ 'troupe.yaml': text }));
    expect(forge).toEqual({ label: 'troupe', merge: 'when-approved' });
  });

  example(['sandbox yaml', 'sandbox yaml 2', 'sandbox text'], async (plain, widened, denial) => {
    const [none, some] = await Promise.all(
      [plain, widened].map((text) => readSettings(scratch({ 'troupe.yaml': text }))),
    );
    expect(Object.values(some.sandbox).map(({ length }) => length)).toEqual([2, 1, 3, 2]);
    const denied = [{ kind: 'network' as const, what: '127.0.0.1:5432', allow: '127.0.0.1:5432' }];
    expect(denial).toContain(withDenials('`npm test` exited with 1.', sandboxedWith(denied, none.sandbox)));
  });

  example(['protocol json'], async (text) => expect(parseMail(text)).toEqual({ envelope: JSON.parse(text) }));

  example(['evidence ts'], async (signatures) => {
    const root = scratch({
      'tsconfig.json': '{ "compilerOptions": { "lib": ["es5"] } }',
      'money.ts': 'export type Money = number; export const add = (a: Money, b: Money) => a + b;',
    });
    const find = (signature) => findExport({ root, file: 'money.ts', name: 'add', signature, others: [] });
    const same = await find('function add(a: number, b: number): number');
    expect(await find('function add(a: number): number')).not.toEqual(same);
    for (const signature of signatures.trim().split('\n')) expect(await find(signature)).toEqual(same);
  });
});

describe('programs', () => {
  example(['library js'], async (code) => {
    const here = worldIn(scratch({ 'example.mjs': code.replace("'troupe'", `'${libraryUrl}'`) }));
    expect(await here.startNode(['example.mjs']).ended).toMatchObject({ code: 0, stdout: '42\n' });
  });

  example(['library ts'], async (code) => {
    const here = worldIn(scratch());
    const first = await here.team({ machines: { tally: createMachine({ context: { total: 2 } }) } });
    await first.spawnMember({ name: 'ledger', machine: 'tally' });
    await first.idle().then(() => first.close());
    const scope = { createTeam: here.team, tally: createMachine({ context: { sum: 0 } }) };
    expect((await evaluate(`${code} return team.snapshot('ledger');`, scope)).context).toEqual({ sum: 2 });
  });

  example(['members ts', 'members ts 2'], async (talk, machine) => {
    const echo = await evaluate(`return ${machine}`, { createMachine, reply });
    const team = await staffed({ members }).team({ machines: { echo } });
    expect(await evaluate(`${talk} return text;`, { team })).toBe('Noted.');
    await team.spawnMember({ name: 'echo', machine: 'echo' });
    expect((await team.ask('echo', 'Why?')).text).toBe('You asked: Why?');
  });

  example(['map ts', 'map jsonc'], async (code, report) => {
    const team = await staffed().team();
    expect(await evaluate(`${code} return results;`, { team })).toMatchObject([{ task_id: 'docs/guide.md' }]);
    const real = keysOf(await team.map('Read {}', ['src/db.ts', 'src/old.ts']));
    expect(real).toEqual(expect.arrayContaining(keysIn(report).filter((key) => !key.includes('.sides'))));
  });
});

// These start the command many times, or need curl, so they are left to `.ci/run`.
describe('sessions', () => {
  const session = (names: string[], check) => example(names, check, slowTest);

  for (const [name, delivered] of [
    ['README sh 3', 'Write export'],
    ['goals sh', 'Use semicolons'],
  ])
    session([name], async (script) => {
      const [init, ...rest] = script.split('\n');
      const here = world(PROJECT);
      expect(await type(here, init)).toContain('npm test');
      staff(here);
      await type(here, rest.join('\n'));
      expect(readFileSync(join(here.dir, 'export.txt'), 'utf8')).toBe(delivered);
    });

  session(['members sh'], async (script) => {
    expect(await type(staffed({ members }), script)).toMatch(/Noted\.[\s\S]*db has forgotten/);
  });

  session(['map sh'], async (script) => {
    const here = staffed();
    writeFiles(here.dir, { 'src/db.ts': 'Changed.\n' });
    expect((await type(here, script)).match(/^Map \S+ is accepted/gm)).toHaveLength(3);
  });

  session(['delegate sh', 'delegate ts'], async (script, code) => {
    const here = staffed();
    expect((await type(here, script)).match(/^Run \S+ is accepted/gm)).toHaveLength(2);
    const team = await here.team();
    await evaluate(code, { team });
    expect(await team.status()).toMatchObject({ status: 'accepted', answer: 'It rounds.' });
  });

  session(['imports sh', 'imports markdown'], async (script, plan) => {
    const titles = ['Add loans', 'Add fines'];
    const here = world({
      'specs/001-loans/tasks.md': plan,
      '.taskmaster/tasks/tasks.json': JSON.stringify({
        tasks: titles.map((title, index) => ({ id: index + 1, title, status: 'pending', dependencies: [] })),
      }),
      '.beads/issues.jsonl': titles
        .map((title, index) => JSON.stringify({ id: `bd-${index}`, title, status: 'open', issue_type: 'task' }))
        .join('\n'),
    });
    const agent = commandAgent(
      here,
      `if (role === 'leaf') write(owner + '.txt', task);
       return { status: 'DONE', summary: 'One leaf.', needs: role === 'member' ? [owner + '.txt'] : [] };`,
    );
    writeFiles(here.dir, { 'troupe.yaml': JSON.stringify(agent.settings) });
    expect(await type(here, script)).toContain('2 of 2 tasks accepted');
  });

  session(['operations sh'], async (script) => {
    const here = world();
    const task = writes('a', 'a.txt', { verification: [{ test_passes: 'grep -q mended a.txt' }] });
    const { json } = await here.troupe('run', here.contract({ tasks: [task] }), '--solo', '--json');
    const [branch, ...rest] = script.replace('RUN', json.run).replaceAll('TASK', 'a').split('\n');
    const edit = 'echo mended > a.txt; git config user.name Tester; git config user.email tester@localhost';
    expect(await type(here, [branch, edit, ...rest].join('\n'))).toContain('1 of 1 task accepted');
  });

  session(['agents json', 'agents sh'], async (fault, call) => {
    const here = world();
    const agent = commandAgent(
      here,
      `write(process.env.OUTSIDE + '/tools', sh(${JSON.stringify(call)})); return ${fault}`,
    );
    const team = await here.team();
    const contract = { ...agent.settings, tasks: [writes('a', undefined, { run: undefined })] };
    const events = team.events();
    await team.run(contract, { solo: true, wait: false });
    for await (const { body } of events) if (body.waitsFor === 'provider') break;
    expect((await team.status()).tasks[0].reason).toContain('Daily quota used up.');
    expect(readFileSync(join(here.outside, 'tools'), 'utf8')).toContain('"name":"report"');
  });

  session(['cluster sh'], async (script) => {
    const { url } = await sharedServer();
    const [reach, host, run] = script.replace(/tls:\S+/, url).split('\n');
    const user = world({ 'plan.yaml': blocks.get('README yaml') });
    const hostWords = host.replace(/ *#.*/, '').split(' ').slice(1);
    await cloneOf(user.dir)
      .startNode([troupeScript, ...hostWords], { env: { TROUPE_NATS_URL: url } })
      .printed('Serving');
    expect(await type(user, [reach, run, 'troupe status --team shop --watch'].join('\n'))).toContain(
      '2 of 2 tasks accepted',
    );
  });

  session(['mcp json'], async (settings) => {
    const here = world({ 'plan.yaml': blocks.get('README yaml') });
    symlinkSync(troupeScript, join(here.outside, 'bin/troupe'));
    const { Client } = await import('@modelcontextprotocol/sdk/client/index.js');
    const { StdioClientTransport } = await import('@modelcontextprotocol/sdk/client/stdio.js');
    const server = JSON.parse(settings.replace('/path/to/repository', here.dir)).mcpServers.troupe;
    const client = new Client({ name: 'editor', version: '1' });
    await client.connect(new StdioClientTransport({ ...server, env: here.env, cwd: here.outside }));
    const checked = client.callTool({ name: 'check_contract', arguments: { file: 'plan.yaml' } });
    expect(await checked.finally(() => client.close())).toMatchObject({ structuredContent: { ok: true } });
  });
});

it('leaves no example untried', () => {
  expect([...untried].filter((name) => !NOT_EXAMPLES.test(name)).sort()).toEqual(Object.keys(ELSEWHERE).sort());
});

it('links only to files that exist', () => {
  const links = pages.flatMap((page) =>
    [...readFileSync(page, 'utf8').matchAll(/\]\((?!https?:)([^)#]+)[^)]*\)/g)].map(([, path]) =>
      join(dirname(page), path),
    ),
  );
  expect(links.length).toBeGreaterThan(pages.length);
  expect(links.filter((path) => !existsSync(path))).toEqual([]);
});

it('links only to headings that exist', () => {
  const anchorsOf = (page: string) =>
    [...readFileSync(page, 'utf8').matchAll(/^#+ (.+)$/gm)].map(([, heading]) =>
      heading
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    );
  const links = pages.flatMap((page) =>
    [...readFileSync(page, 'utf8').matchAll(/\]\((?!https?:)([^)#]*)#([^)]+)\)/g)].map(([, path, anchor]) => ({
      from: page,
      to: path ? join(dirname(page), path) : page,
      anchor,
    })),
  );
  expect(links.length).toBeGreaterThan(pages.length);
  expect(links.filter(({ to, anchor }) => !anchorsOf(to).includes(anchor))).toEqual([]);
});
