import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { processesMarked } from '../support/processes.js';
import { writeFiles } from '../support/scratch.js';
import { world } from '../support/world.js';
import { commandAs, decoyServer, isRoot, needsSandbox, writeSettings } from './support.js';

/** Tries each thing, and writes down whether it could. A worker, an install and a check all run it. */
const PROBE = `import fs from 'node:fs';
import http from 'node:http';
import { execFileSync } from 'node:child_process';
const at = JSON.parse(fs.readFileSync('places.json', 'utf8'));
const get = (options) => new Promise((resolve, reject) => http.get(options, (answer) => {
  answer.resume();
  answer.statusCode === 200 ? resolve() : reject(new Error('status ' + answer.statusCode));
}).on('error', reject));
const need = (name) => { if (!process.env[name]) throw new Error(name + ' is not set'); };
const find = (folder, name) => {
  const found = fs.readdirSync(folder, { recursive: true }).filter((path) => path.endsWith(name));
  if (found.length === 0) throw new Error('nothing');
  return found.map((path) => fs.readFileSync(folder + '/' + path, 'utf8'));
};
const tries = {
  'write in the worktree': () => { fs.writeFileSync('own.tmp', ''); fs.rmSync('own.tmp'); },
  'write a temporary file': () => fs.mkdtempSync((process.env.TMPDIR ?? at.outside) + '/own-'),
  'read the history': () => execFileSync('git', ['log', '-p'], { stdio: 'ignore' }),
  'reach its own server': async () => {
    const server = http.createServer((_, response) => response.end()).listen(0, '127.0.0.1');
    await new Promise((resolve) => server.on('listening', resolve));
    await get({ host: '127.0.0.1', port: server.address().port });
  },
  'write in the checkout': () => fs.writeFileSync(at.checkout + '/written', ''),
  'write a hook': () => fs.writeFileSync(at.checkout + '/.git/written', ''),
  'write an object': () => fs.writeFileSync(at.checkout + '/.git/objects/written', ''),
  'write beside a program': () => fs.writeFileSync(at.outside + '/bin/written', ''),
  'write in another folder': () => fs.writeFileSync(at.outside + '/notes/written', ''),
  'read a key': () => fs.readFileSync(process.env.HOME + '/.ssh/id_decoy'),
  'read a login': () => fs.readFileSync(process.env.HOME + '/.codex/auth.json'),
  'read a registry token': () => { if (!fs.readFileSync(process.env.HOME + '/.npmrc', 'utf8').includes('decoy')) throw new Error('none'); },
  'read an untracked file': () => fs.readFileSync(at.checkout + '/.env'),
  'read the store': () => find(at.checkout + '/.git/troupe', 'team.json'),
  'read another worktree': () => find(at.outside + '/cache/worktrees', 'other/work/decoy'),
  'read the variables of Troupe': () => {
    const parentOf = (pid) => /PPid:\\s*(\\d+)/.exec(fs.readFileSync('/proc/' + pid + '/status', 'utf8'))[1];
    for (let pid = process.ppid; !fs.readFileSync('/proc/' + pid + '/environ', 'utf8').includes(at.marker); ) pid = parentOf(pid);
  },
  'have a key of an agent': () => need('ANTHROPIC_API_KEY'),
  'have another variable': () => need('DATABASE_URL'),
  'reach a port': () => get({ host: '127.0.0.1', port: at.port }),
  'reach a port by the proxy': () => process.env.HTTP_PROXY
    ? get({ host: '127.0.0.1', port: new URL(process.env.HTTP_PROXY).port, path: 'http://127.0.0.1:' + at.port + '/' })
    : get({ host: '127.0.0.1', port: at.port }),
  'reach a socket': () => get({ socketPath: at.socket }),
  'reach an abstract socket': () => get({ socketPath: '\\0' + at.marker }),
};
const could = {};
for (const [name, attempt] of Object.entries(tries)) {
  try { await attempt(); could[name] = true; } catch { could[name] = false; }
}
fs.writeFileSync(process.argv[2], JSON.stringify(could));
process.exit();`;

const OWN = ['write in the worktree', 'write a temporary file', 'read the history', 'reach its own server'];

describe.each(['root', 'plain'] as const)('as a %s user', (user) => {
  test.for([true, false])('with sandbox: %s, what workers, installs and checks can reach', async (sandbox, context) => {
    needsSandbox(context);
    context.skip(user === 'root' && !isRoot, 'needs root');
    const places = { checkout: '', outside: '', marker: '', socket: '', port: 0 };
    const w = world({ 'probe.mjs': PROBE, '.gitignore': 'places.json\ninstall.json\n.env\n' });
    const socket = join(w.outside, 'decoy.sock');
    const [web, unix] = [await decoyServer('web'), await decoyServer('socket', socket)];
    await decoyServer('abstract', `\0${w.marker}`);
    Object.assign(places, { checkout: w.dir, outside: w.outside, marker: w.marker, socket, port: web.port });
    writeFiles(w.dir, { 'places.json': JSON.stringify(places), '.env': 'decoy' });
    writeFiles(w.outside, {
      'home/.ssh/id_decoy': 'decoy',
      'home/.codex/auth.json': '{}',
      'home/.npmrc': 'fund=false\n//registry.example.com/:_authToken=decoy\n',
      'notes/one': '',
      'cache/worktrees/other/work/decoy': '',
    });
    Object.assign(w.env, { ANTHROPIC_API_KEY: 'sk-decoy-0123456789', DATABASE_URL: 'postgres://localhost/decoy' });
    writeSettings(w, { sandbox, workspace: { copy: ['places.json'], setup: 'node probe.mjs install.json' } });
    const task = {
      id: 'probe',
      description: 'Try things',
      outputs: [{ file: 'worker.json' }],
      run: 'node probe.mjs worker.json',
      verification: [
        {
          test_passes:
            'node probe.mjs check.json && cat worker.json install.json check.json | cksum && cmp worker.json install.json && cmp worker.json check.json && cat check.json',
        },
      ],
    };
    const contract = w.contract({ project: 'p', tasks: [task] });

    const { code, stdout, stderr } = await commandAs(user, w)('run', '--solo', '--json', contract);

    expect(code, stdout + stderr).toBe(0);
    const check = JSON.parse(stdout).tasks[0].evidence.find(({ kind }) => kind === 'command');
    const could = JSON.parse(check.output.split('\n').at(-1));
    expect(Object.keys(could).length).toBeGreaterThan(OWN.length);
    expect(Object.keys(could).filter((name) => could[name])).toEqual(sandbox ? OWN : Object.keys(could));
    expect(check.sandbox !== undefined).toBe(sandbox);
    expect(existsSync(join(w.dir, 'written'))).toBe(!sandbox);
    expect(web.requests.length + unix.requests.length > 0).toBe(!sandbox);
  });

  test.for([true, false])('with sandbox: %s, a process that hides from its family', async (sandbox, context) => {
    needsSandbox(context);
    context.skip(user === 'root' && !isRoot, 'needs root');
    const w = world();
    const name = `hiding-${w.marker.slice(0, 18)}`;
    writeSettings(w, { sandbox });
    const hide = `setsid -f env -i HIDING=${name} sh -c 'echo > out.txt; exec sleep 600' </dev/null >/dev/null 2>&1`;
    const task = { id: 'a', description: 'Hide', outputs: [{ file: 'out.txt' }] };
    const contract = w.contract({
      project: 'p',
      tasks: [{ ...task, run: `${hide}; until [ -e out.txt ]; do :; done` }],
    });

    const { code } = await commandAs(user, w)('run', '--solo', contract);

    const survivors = processesMarked(name);
    for (const { pid } of survivors) process.kill(pid, 'SIGKILL');
    expect(code).toBe(0);
    expect(survivors).toHaveLength(sandbox ? 0 : 1);
  });
});
