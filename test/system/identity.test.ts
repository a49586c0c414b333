import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { expect, onTestFinished, test } from 'vitest';
import { identify, isAlive, self } from '../../src/system/identity.js';

test('a process is alive until it ends', async () => {
  const child = spawn('cat');
  const identity = identify(child.pid);
  expect(isAlive(identity)).toBe(true);
  child.stdin.end();
  await once(child, 'exit');
  expect(isAlive(identity)).toBe(false);
  expect(identify(child.pid)).toBeUndefined();
});

test('the same pid with another start, or from another boot, is not alive', () => {
  const { pid, started } = self();
  expect(isAlive({ pid, started })).toBe(true);
  expect(isAlive({ pid, started: `${started}1` })).toBe(false);
  expect(isAlive({ pid, started: started.replace(/^[^-]+/, 'earlier') })).toBe(false);
});

test('a zombie is not alive', async () => {
  const parent = spawn('sh', ['-c', 'sleep 600 & echo $!; exec sleep 600']);
  onTestFinished(() => void parent.kill());
  const pid = Number(String(await once(parent.stdout, 'data')));
  const identity = identify(pid);
  parent.kill('SIGSTOP');
  process.kill(pid, 'SIGKILL');
  await expect.poll(() => isAlive(identity), { timeout: 100_000 }).toBe(false);
  expect(process.kill(pid, 0)).toBe(true);
  parent.kill('SIGKILL');
});

test('a name with brackets and spaces does not change who a process is', async () => {
  const child = spawn(process.execPath, ['-e', `process.title = 'a) Z 1 (b'; console.log(); process.stdin.resume()`]);
  onTestFinished(() => void child.kill());
  const identity = identify(child.pid);
  await once(child.stdout, 'data');
  expect(isAlive(identity)).toBe(true);
});
