// The branch for macOS, run on Linux. On a Mac the other tests run it with the real programs.
import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { readdirSync, readFileSync, readlinkSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { identify, isAlive } from '../../src/system/identity.js';
import { platform } from '../../src/system/platform/index.js';
import { createSupervisor } from '../../src/system/supervisor.js';
import { copyRelocated } from '../../src/workspace/relocate.js';
import { isRunning, processesMarked } from '../support/processes.js';
import { scratch, writeFiles } from '../support/scratch.js';
import { folder, takeCalls } from './apple-programs.js';

vi.mock('../../src/system/platform/index.js', async () => {
  const { macos } = await import('../../src/system/platform/macos.js');
  return { platform: macos((await import('./apple-programs.js')).folder) };
});
afterAll(() => rmSync(folder, { recursive: true }));

describe.runIf(process.platform === 'linux')('with what Apple publishes of ps and cp', () => {
  test('a process keeps its identity until it ends', async () => {
    const child = spawn('cat');
    const identity = identify(child.pid);
    expect(identity.started).toMatch(/^utc-\d{10}000$/);
    expect(isAlive(identity)).toBe(true);
    child.stdin.end();
    await once(child, 'exit');
    expect(isAlive(identity)).toBe(false);
  });

  test('a scan is one call, during which other work goes on', async () => {
    takeCalls();
    let hasTurned = false;
    setImmediate(() => {
      hasTurned = true;
    });
    const own = (await platform.listProcesses()).find(({ pid }) => pid === process.pid);
    expect(hasTurned).toBe(true);
    expect(own).toMatchObject({ parent: process.ppid });
    expect(own.environment()).toContain(' PATH=');
    expect(takeCalls()).toHaveLength(1);
  });

  test("a worker's processes all end, with no call for any one of them, and a stranger stays", async () => {
    const cwd = scratch();
    const env = { PATH: process.env.PATH, TAG: randomUUID() };
    let stranger;
    onTestFinished(() => void stranger?.kill());
    const stop = new AbortController();
    const onLine = () => {
      stranger = spawn('sleep', ['600']);
      takeCalls();
      stop.abort();
    };
    const command = 'for n in 1 2 3 4 5 6 7 8; do sleep 600 & done; setsid -f sleep 600; echo up; wait';
    await createSupervisor(join(cwd, 'ledger')).run({ command, cwd, env, onLine, signal: stop.signal });
    expect(processesMarked(env.TAG)).toEqual([]);
    expect(isRunning(stranger.pid)).toBe(true);
    expect(new Set(takeCalls().map((call) => call.split(' ')[1]))).toEqual(new Set(['-A']));
  });

  test.for([
    ['is one clone', {}],
    ['is a plain copy where a clone fails', { 'deps/elsewhere': '' }],
  ])('a copy of dependencies %s, and points only at the worktree', async ([, more]) => {
    const root = scratch({ 'deps/a/index.js': 'a', 'deps/.cache/old': '', 'own/index.js': '', ...more });
    const [source, dir] = [join(root, 'deps'), scratch()];
    writeFiles(source, { run: `#!/bin/sh\n${root}/own/index.js\n` });
    symlinkSync(join(root, 'own'), join(source, 'link'));
    takeCalls();
    await copyRelocated(source, join(dir, 'deps'), {
      moves: [[root, dir]],
      signal: new AbortController().signal,
      skips: (path) => path === '.cache' || path === 'elsewhere',
      namesPaths: (path) => path === 'run',
    });
    expect(takeCalls()).toEqual([`cp -c -R -P ${source} ${join(dir, 'deps')}`]);
    expect(readdirSync(join(dir, 'deps'))).toEqual(['a', 'link', 'run']);
    expect(readFileSync(join(dir, 'deps/a/index.js'), 'utf8')).toBe('a');
    expect(readlinkSync(join(dir, 'deps/link'))).toBe(join(dir, 'own'));
    expect(readFileSync(join(dir, 'deps/run'), 'utf8')).toContain(`${dir}/own/index.js`);
    expect(readFileSync(join(source, 'run'), 'utf8')).toContain(`${root}/own/index.js`);
  });
});
