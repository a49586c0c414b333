import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { describe, expect, onTestFinished, test } from 'vitest';
import { limits } from '../../src/common/limits.js';
import { identify } from '../../src/system/identity.js';
import { createSupervisor } from '../../src/system/supervisor.js';
import { isRunning, processesMarked } from '../support/processes.js';
import { scratch } from '../support/scratch.js';
import { program, start } from './program.js';

/** A process shows no environment while it changes its program, so a count of the living may take several looks. */
const PATIENTLY = { timeout: 100_000 };
const OWN_SESSION = `"$NODE" -e "child_process.spawn('sleep', ['600'], { detached: true, stdio: 'inherit' }).unref()"`;

function setUp() {
  const cwd = scratch();
  const ledger = join(cwd, 'ledger');
  const supervisor = createSupervisor(ledger);
  onTestFinished(() => supervisor.close());
  const env = { PATH: process.env.PATH, NODE: process.execPath, TAG: randomUUID() };
  const run = (command, more = {}) => supervisor.run({ command, cwd, env, ...more });
  return { cwd, ledger, supervisor, env, run, log: join(cwd, 'logs/out.log'), left: () => processesMarked(env.TAG) };
}

/** Runs a command under a supervisor in another process, which exits without `close` when its input ends. */
function host() {
  return program(`
    import { createSupervisor } from './src/system/supervisor.ts';
    const [ledger, command, TAG] = process.argv.slice(2);
    const env = { PATH: process.env.PATH, NODE: process.execPath, TAG };
    createSupervisor(ledger).run({ command, cwd: '/', env, onLine: console.log });
    if (!process.env.STAY) process.stdin.resume().on('end', () => process.exit(0));`);
}

describe('running', () => {
  test('gives the exit code and both outputs, and inherits no variable', async () => {
    const { run, log, ledger } = setUp();
    const result = await run('echo "out$HOME"; echo err >&2; cat; exit 3', { log });
    expect(result).toMatchObject({ ended: 'exited', exitCode: 3 });
    expect(result.output.split('\n').sort()).toEqual(['', 'err', 'out']);
    expect(readFileSync(log, 'utf8')).toBe(result.output);
    expect(readdirSync(ledger)).toEqual([]);
  });

  test('passes a list without a shell', async () => {
    expect((await setUp().run(['printf', '%s', '$(id); *'])).output).toBe('$(id); *');
  });

  test.each([
    [['no-such-program'], {}, /no-such-program: no such program/],
    ['true', { cwd: '/no/such/folder' }, /folder \/no\/such\/folder does not exist/],
    [['/dev/null'], {}, /EACCES/],
    [['echo', 'a\0b'], {}, /null bytes/],
    [['echo', 'x'.repeat(3_000_000)], {}, /E2BIG/],
    [[], {}, /Cannot start/],
  ])('says why command %# cannot start', async (command, more, cause) => {
    const result = await setUp().run(command, more);
    expect(result).toMatchObject({ ended: 'unstartable', exitCode: null, output: expect.stringMatching(cause) });
  });

  test('a large input arrives whole, and need not be read', async () => {
    const { run, cwd } = setUp();
    const input = 'é漢'.repeat(60_000);
    await run('cat > copy', { input });
    expect(readFileSync(join(cwd, 'copy'), 'utf8')).toBe(input);
    expect(await run('exit 0', { input })).toMatchObject({ ended: 'exited', exitCode: 0 });
  });

  test('starts nothing once aborted or closed', async () => {
    const { run, supervisor, cwd } = setUp();
    expect((await run('touch ran', { signal: AbortSignal.abort() })).ended).toBe('aborted');
    await supervisor.close();
    expect((await run('touch ran')).ended).toBe('aborted');
    expect(existsSync(join(cwd, 'ran'))).toBe(false);
  });

  test('a conversation logs only standard error, and keeps output that is read late', async () => {
    const { supervisor, cwd, env } = setUp();
    const { stdin, stdout, result } = supervisor.converse({ command: 'echo err >&2; cat', cwd, env });
    stdin.write('ping\n');
    await once(stdout, 'readable');
    expect(String(stdout.read())).toBe('ping\n');
    stdin.end('x'.repeat(40_000));
    expect(await result).toMatchObject({ exitCode: 0, output: 'err\n' });
    expect(await text(stdout)).toHaveLength(40_000);
  });

  test.each([[['no-such-program']], ['exit 0']])(
    'a conversation with %s ends, and takes late input',
    async (command) => {
      const { supervisor, cwd, env } = setUp();
      const { stdin, stdout, result } = supervisor.converse({ command, cwd, env });
      await result;
      expect(await text(stdout)).toBe('');
      await new Promise((resolve) => stdin.write('x'.repeat(300_000), resolve));
    },
  );
});

describe('output', () => {
  test('hides a key that arrives in pieces', async () => {
    const { run, env, log, cwd } = setUp();
    const command = `printf 'go\\nmade-up'; until [ -e seen ]; do sleep 0.01; done; printf -- '-value made'`;
    const onLine = () => writeFileSync(join(cwd, 'seen'), '');
    const { output } = await run(command, { log, onLine, env: { ...env, API_KEY: 'made-up-value' } });
    expect(output).toBe('go\n[hidden] made');
    expect(readFileSync(log, 'utf8')).toBe(output);
  });

  test('caps the log, keeps its end, and drops an endless line', async () => {
    const { run, log } = setUp();
    const lines = [];
    const command = `printf 'first\\r\\n'; head -c 40000000 /dev/zero; printf '\\nlast'`;
    const { output } = await run(command, { log, onLine: (line) => lines.push(line) });
    expect(lines).toEqual(['first', 'last']);
    expect(output).toHaveLength(limits.outputTailBytes);
    expect(statSync(log).size).toBe(limits.logBytes);
    expect(readFileSync(log, 'utf8').replaceAll('\0', '')).toMatch(/^first\r\n\n\[Output is cut.*\]\n\nlast$/);
  });

  test.runIf(existsSync('/dev/full'))('a full disk under the log loses only the log', async () => {
    const result = await setUp().run('echo fine', { log: '/dev/full' });
    expect(result).toMatchObject({ exitCode: 0, output: expect.stringMatching(/^fine\n.*incomplete: ENOSPC/s) });
  });

  test('a listener that throws ends the process and rejects', async () => {
    const { run, left } = setUp();
    await expect(run('echo {; sleep 600', { onLine: JSON.parse })).rejects.toThrow(SyntaxError);
    expect(left()).toEqual([]);
  });
});

describe('descendants', () => {
  test('all end with the process, and a stranger of the same name does not', async () => {
    const { run, left, cwd } = setUp();
    let stranger;
    const onLine = () => {
      stranger = spawn('sleep', ['600']);
    };
    onTestFinished(() => void stranger?.kill());
    const unmarked = 'env -i TAG=$TAG sleep 600 &';
    const command = `trap '' TERM; sleep 600 & ${unmarked} ${OWN_SESSION}; echo up; until [ -e seen ]; do :; done`;
    const running = run(command, { onLine });
    await expect.poll(() => stranger && left().length, PATIENTLY).toBe(4);
    writeFileSync(join(cwd, 'seen'), '');
    expect(await running).toMatchObject({ ended: 'exited', exitCode: 0 });
    expect(left()).toEqual([]);
    expect(isRunning(stranger.pid)).toBe(true);
  });

  test.runIf(process.platform === 'linux')('one that is still starting when its parent exits ends too', async () => {
    const { run, left } = setUp();
    for (let round = 0; round < 40; round++) await run('setsid -f env env sleep 600 >/dev/null 2>&1');
    expect(left()).toEqual([]);
  });

  test('end on a timeout, an abort and a close, each sparing the others', async () => {
    const { run, left, supervisor } = setUp();
    const command = 'sleep 600 & echo up; sleep 600';
    const closed = run(command);
    expect(await run(command, { timeoutMs: 20 })).toMatchObject({ ended: 'timeout', exitCode: null });
    const stop = new AbortController();
    expect((await run(command, { signal: stop.signal, onLine: () => stop.abort() })).ended).toBe('aborted');
    expect(left()).not.toEqual([]);
    await supervisor.close();
    expect(left()).toEqual([]);
    expect((await closed).ended).toBe('aborted');
  });

  test('end when the supervisor exits without closing', async () => {
    const { ledger, env, left } = setUp();
    const other = start(host(), [ledger, `trap '' TERM; ${OWN_SESSION}; echo up; sleep 600`, env.TAG]);
    await other.line();
    other.child.stdin.end();
    await other.exited;
    expect(left()).toEqual([]);
  });

  test('of a nested supervisor end with the outer process', async () => {
    const { run, ledger, env, left } = setUp();
    const stop = new AbortController();
    const command = [process.execPath, host(), `${ledger}2`, `${OWN_SESSION}; echo up; sleep 600`, env.TAG];
    await run(command, { env: { ...env, STAY: '1' }, signal: stop.signal, onLine: () => stop.abort() });
    expect(left()).toEqual([]);
  });
});

describe('orphans', () => {
  test('are ended after kill -9 of their supervisor, and not before', async () => {
    const { supervisor, ledger, env, left } = setUp();
    const other = start(host(), [ledger, `${OWN_SESSION}; echo up; exec env -i TAG=$TAG sleep 600`, env.TAG]);
    await other.line();
    expect(await supervisor.reapOrphans()).toBe(0);
    await other.kill();
    await expect.poll(left, PATIENTLY).toHaveLength(2);
    expect(await supervisor.reapOrphans()).toBe(2);
    expect(left()).toEqual([]);
    expect(readdirSync(ledger)).toEqual([]);
  });

  test('a reused pid and a torn entry end nothing', async () => {
    const stranger = spawn('sleep', ['600'], { detached: true });
    onTestFinished(() => void stranger.kill());
    const earlier = { pid: stranger.pid, started: `${identify(stranger.pid).started}0` };
    const ledger = scratch({ '1_gone_a': JSON.stringify(earlier), '1_gone_b': '{"pid":' });
    expect(await createSupervisor(ledger).reapOrphans()).toBe(0);
    expect(isRunning(stranger.pid)).toBe(true);
  });
});
