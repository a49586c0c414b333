import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { readSettingsFile } from '../../src/contract/settings.js';
import { commandAgent } from '../support/command-agent.js';
import { gate } from '../support/gate.js';
import { commitAll, git } from '../support/repository.js';
import { scratch, writeFiles } from '../support/scratch.js';
import { troupeScript, type World, world, writes } from '../support/world.js';
import { decoyServer, needsSandbox, writeSettings } from './support.js';

const run = (w: World, task: object, more: object = {}) =>
  w.troupe('run', '--solo', '--json', w.contract({ project: 'p', ...more, tasks: [task] }));

test('a denial names the line that allows it, and with that line a retry passes', async (context) => {
  needsSandbox(context);
  const w = world();
  const { port } = await decoyServer('served');
  const shared = scratch();
  writeFiles(w.outside, { 'home/data/the set.csv': '1' });
  w.env.DATABASE_URL = 'postgres://localhost/decoy';
  writeSettings(w, { sandbox: { env: ['EARLIER'] } });
  const command = [
    'cat ~/"data/the set.csv" || failed=1',
    `touch ${shared}/made || failed=1`,
    `node -e "require('net').connect(${port}, '127.0.0.1').end()" || failed=1`,
    'test -n "$DATABASE_URL" && test -z "$failed"',
  ].join('; ');

  const first = await run(w, writes('a', 'a.txt', { retries: 0, verification: [{ test_passes: command }] }));

  const [{ reason, evidence }] = first.json.tasks;
  const line = `sandbox: { read: ["~/data/the set.csv"], write: [${shared}], network: [127.0.0.1:${port}], env: [EARLIER, DATABASE_URL] }`;
  const said = /in troupe.yaml to `(.*)`/.exec((await w.troupe('evidence', 'a')).stdout)?.[1] ?? '';
  expect(parse(said)).toEqual(parse(line));
  expect(reason).toContain(said);
  expect(evidence.find(({ kind }) => kind === 'worker')).toMatchObject({ passed: true, sandbox: { denied: [] } });

  writeFileSync(join(w.dir, 'troupe.yaml'), said);
  expect((await w.troupe('retry', 'a')).code).toBe(0);
  expect(existsSync(join(shared, 'made'))).toBe(true);
});

test("no setting opens the team's store or another worktree, by any spelling", async (context) => {
  needsSandbox(context);
  const w = world();
  symlinkSync(w.dir, join(w.outside, 'spelt'));
  writeFiles(w.outside, { 'cache/worktrees/other/work/decoy': '' });
  const closed = [`${w.dir}/.git/troupe/team.json`, `${w.outside}/spelt/.git/troupe/team.json`];
  closed.push(`${w.outside}/cache/worktrees/other/work/decoy`);
  writeFiles(w.outside, { 'decoy.key': '' });
  w.env.NATS_KEY = join(w.outside, 'decoy.key');
  closed.push(w.env.NATS_KEY);
  writeSettings(w, { sandbox: { read: ['/', '.', '.git/troupe', ...closed], write: [`${w.outside}/spelt/.git`] } });
  const reads = closed.map((path) => `! cat ${path}`).join(' && ');

  const { json } = await run(w, writes('a', 'a.txt', { run: `cat ${w.outside}/spelt/README.md > a.txt && ${reads}` }));

  expect(json.status).toBe('accepted');
  const { denied } = json.tasks[0].evidence[0].sandbox;
  expect(denied).toEqual(closed.toSpliced(1, 1).map((what) => ({ kind: 'read', what })));
});

test("it has no privilege, no private file of the system's and no file that Troupe was left", async (context) => {
  needsSandbox(context);
  const w = world();
  const left = join(scratch(), 'left-open');
  writeSettings(w, { sandbox: true });
  const holds = [
    "grep -q 'CapEff:.0*$' /proc/self/status",
    '! test -w /proc/sys/vm/swappiness',
    '! test -s /etc/shadow || ! test -r /etc/shadow',
    '! ls -l /proc/self/fd | grep left-open',
  ];
  const contract = w.contract({
    project: 'p',
    tasks: [writes('a', 'a.txt', { verification: holds.map((test_passes) => ({ test_passes })) })],
  });

  const script = `exec 200>${left}; exec node "$0" run --solo "$1"`;
  const ran = spawnSync('bash', ['-c', script, troupeScript, contract], { cwd: w.dir, env: w.env, encoding: 'utf8' });

  expect(ran.status, ran.stdout).toBe(0);
});

test('a worker cannot choose what its checks are given, by a link, by the settings or by an export', async (context) => {
  needsSandbox(context);
  const w = world();
  writeFiles(w.outside, { 'home/private/key.ts': 'export const key = "decoy-value";' });
  writeSettings(w, { sandbox: { write: ['~/out', '.'], read: ['~/out/later'] } });
  const work = [
    'ln -s ~/private ~/out/later',
    `! echo 'sandbox: { read: [~/private] }' > ${w.dir}/troupe.yaml`,
    `echo "export { key } from '$HOME/private/key';" > a.ts`,
  ];
  const task = { ...writes('a', 'a.ts'), run: work.join(' && '), retries: 0 };

  const linked = await run(w, { ...task, verification: [{ test_passes: '! cat ~/out/later/key.ts' }] });
  expect(linked.json.status).toBe('accepted');

  const outputs = [{ file: 'a.ts', exports: [{ name: 'key', signature: 'number' }] }];
  const exported = await run(w, { ...task, run: work[2], outputs, verification: [{ export_matches: 'key' }] });
  expect(exported.json.tasks[0].evidence).toContainEqual(expect.objectContaining({ kind: 'export' }));
  expect(exported.stdout).not.toContain('decoy-value');
});

test('a command gets only so many connections, keeps its exit code, and is offered no line that misleads', async (context) => {
  needsSandbox(context);
  const w = world();
  writeSettings(w, { sandbox: true });
  const flood = `const { port } = new URL(process.env.HTTP_PROXY);
    for (let n = 0; n < 250; n++) require('net').connect(port, '127.0.0.1').on('close', () => process.exit()).on('error', () => {}).resume();`;
  const ownServer = "require('net').connect(process.env.TROUPE_PORT, '127.0.0.1')";
  const command = `node -e "${flood}"; node -e "${ownServer}"; touch ${w.dir}/new.txt; exit 130`;

  const { json } = await run(w, writes('a', 'a.txt', { run: command, retries: 0 }));

  const [{ exitCode, sandbox }] = json.tasks[0].evidence;
  expect([exitCode, sandbox]).toEqual([130, { denied: [{ kind: 'write', what: `${w.dir}/new.txt` }] }]);
});

test('a folder beside the repository is read only if the checkout itself depends on it', async (context) => {
  needsSandbox(context);
  const w = world({ 'README.md': '' });
  const [lib, other] = [scratch({ 'lib.txt': '' }), scratch({ 'private.txt': '' })].map(
    (dir) => `../${dir.split('/').at(-1)}`,
  );
  writeFiles(w.dir, { 'go.work': `use ${lib}\n` });
  commitAll(w.dir);
  writeSettings(w, { sandbox: true });
  const check = `cat ${lib}/lib.txt && ! touch ${lib}/written && ! cat ${other}/private.txt`;

  const { json } = await run(
    w,
    writes('a', 'go.work', { run: `echo 'use ${other}' >> go.work`, verification: [{ test_passes: check }] }),
  );

  expect(json.status).toBe('accepted');
});

test('an agent and its reviewer are told of the sandbox, have their tools and their own variables alone', async (context) => {
  needsSandbox(context);
  const w = world();
  Object.assign(w.env, { OTHER_AGENTS: 'decoy-of-another', APP_MODE: 'test', APP_TOKEN: 'decoy-0123456789' });
  const agent = commandAgent(
    w,
    `const { OWN_KEY, OTHER_AGENTS, APP_MODE, APP_TOKEN } = process.env;
    if (role === 'leaf') write('a.txt', JSON.stringify({ own: OWN_KEY.length, OTHER_AGENTS, APP_MODE, APP_TOKEN }));
    await tool('report', role === 'leaf' ? { status: 'DONE', summary: 'Done.' } : { verdict: 'pass' });`,
  );
  const other = { use: 'openai-compatible', base_url: 'http://127.0.0.1:9', model: 'm', api_key_env: 'OTHER_AGENTS' };
  writeSettings(w, {
    agents: { mine: { ...agent.entry, env: { OWN_KEY: 'made-up-key' } }, other },
    default_agent: 'mine',
    sandbox: { write: [`${agent.entry.command[1]}.calls`], env: ['APP_*', 'OTHER_*'] },
  });
  const verification = [{ test_passes: 'test -z "$OWN_KEY$OTHER_AGENTS"' }];

  const { json } = await run(w, { id: 'a', description: 'Write it', outputs: [{ file: 'a.txt' }], verification });

  expect(json.status).toBe('accepted');
  expect(JSON.parse(git(w.dir, 'show', `${json.branch}:a.txt`))).toEqual({ own: 11, APP_MODE: 'test' });
  const sandboxed = json.tasks[0].evidence.filter(({ sandbox }) => sandbox).map(({ kind }) => kind);
  expect(new Set(sandboxed)).toEqual(new Set(['worker', 'command', 'review']));
  for (const { prompt } of agent.calls()) expect(prompt).toContain('Your commands run in a sandbox.');
  expect(readdirSync(join(w.outside, 'cache/scratch'))).toEqual([]);
  expect((await w.troupe('clean', '--json')).json.scratch.count).toBe(1);
});

test('a worker in a sandbox is asked to end before it is killed, and does not outlive a killed Troupe', async (context) => {
  needsSandbox(context);
  const w = world();
  const held = await gate();
  const traces = scratch();
  writeSettings(w, { sandbox: { write: [traces], network: [`localhost:${held.port}`] } });
  const task = writes('a', 'a.txt', { run: `trap 'touch ${traces}/asked' TERM; ${held.wait} & wait` });
  const first = w.start('run', '--solo', w.contract({ project: 'p', tasks: [task] }));
  await held.reached();

  first.child.kill('SIGINT');
  await first.ended;
  expect(readdirSync(traces)).toEqual(['asked']);

  const second = w.start('resume');
  await held.reached(2);
  second.child.kill('SIGKILL');
  await held.emptied();
  await w.troupe('cancel');
});

test.for([
  ['is missing', undefined, 'sudo apt install bubblewrap'],
  ['may not start', 'echo "bwrap: setting up uid map: Permission denied" >&2; exit 1', 'AppArmor'],
])(
  'where bubblewrap %s, init leaves it off, doctor says why, and nothing runs with it on',
  async ([, script, advice]) => {
    const w = world();
    const bin = join(w.outside, 'bin');
    for (const name of ['git', 'sh', 'touch']) symlinkSync(`/usr/bin/${name}`, join(bin, name));
    if (script) writeFileSync(join(bin, 'bwrap'), `#!/bin/sh\n${script}`, { mode: 0o755 });
    w.env.PATH = bin;
    const finding = async () => (await w.troupe('doctor', '--json')).json.checks.find(({ name }) => name === 'sandbox');

    await w.troupe('init');
    expect(parse(readFileSync(join(w.dir, 'troupe.yaml'), 'utf8'))?.sandbox).toBeUndefined();
    expect(await finding()).toMatchObject({ status: 'note', message: expect.stringContaining(advice) });

    writeSettings(w, { sandbox: true });
    expect(await finding()).toMatchObject({ status: 'problem', message: expect.stringContaining(advice) });
    const { json } = await run(w, writes('a', 'a.txt', { run: 'touch a.txt $OUTSIDE/ran' }));
    expect(json.errors).toMatchObject([{ code: 'no-sandbox' }]);
    expect(existsSync(join(w.outside, 'ran'))).toBe(false);
  },
);

test('init turns it on where it works, and a contract cannot turn it off', async (context) => {
  needsSandbox(context);
  const w = world();

  await w.troupe('init');

  expect(parse(readFileSync(join(w.dir, 'troupe.yaml'), 'utf8')).sandbox).toBe(true);
  const { code, stdout } = await run(w, writes('a'), { sandbox: false });
  expect([code, stdout]).toEqual([2, expect.stringContaining('a contract cannot turn the sandbox off')]);
});

test.for([
  ['sandbox:', 'has no value'],
  ['sandbox: { network: true }', 'any public host'],
  ['sandbox: { network: "a.example,b.example" }', 'one for each item'],
  ['sandbox: strict', 'Write `true`, `false`, or what to allow'],
  ['sandbox: { netwrok: [a.example] }', 'Did you mean'],
  ['sandbox: { network: [5432] }', 'not a host'],
  ['sandbox: { network: [localhost] }', 'localhost:5432'],
  ['sandbox: { network: ["a.*.example"] }', 'not a host'],
  ['sandbox: { read: [$HOME/data] }', 'would not be expanded'],
  ['sandbox: { read: ["data/*.csv"] }', 'with no wildcard'],
  ['sandbox: { env: [TOKEN=decoy-value] }', 'is no variable name'],
])('%s is refused', async ([text, advice]) => {
  const reading = await readSettingsFile(scratch({ 'troupe.yaml': text }));

  expect(reading.errors).toMatchObject([{ line: 1, message: expect.stringContaining(advice) }]);
  expect(JSON.stringify(reading.errors.map(({ message }) => message))).not.toContain('decoy-value');
});
