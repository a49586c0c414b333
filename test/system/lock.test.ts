import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { tryLock, withLock } from '../../src/system/lock.js';
import { scratch } from '../support/scratch.js';
import { program, start } from './program.js';

test('a lock has one holder, and a second release does not free the next one', () => {
  const dir = scratch();
  const lock = join(dir, 'lock');
  const first = tryLock(lock);
  expect(tryLock(lock)).toBeUndefined();
  first();
  const second = tryLock(lock);
  first();
  expect(tryLock(lock)).toBeUndefined();
  second();
  expect(readdirSync(dir)).toEqual([]);
});

test('callers in one process take turns, even after one throws', async () => {
  const lock = join(scratch(), 'deep/lock');
  await expect(withLock(lock, () => Promise.reject(new Error('no')))).rejects.toThrow('no');
  let count = 0;
  const add = async () => {
    const before = count;
    await setImmediate();
    count = before + 1;
  };
  await Promise.all(Array.from({ length: 20 }, () => withLock(lock, add)));
  expect(count).toBe(20);
});

test('a stopped holder keeps the lock, and a killed one does not', async () => {
  const lock = join(scratch(), 'lock');
  const source = `import { tryLock } from './src/system/lock.ts';
    tryLock(process.argv[2]); console.log('held'); process.stdin.resume();`;
  const holder = start(program(source), [lock]);
  await holder.line();
  holder.child.kill('SIGSTOP');
  expect(tryLock(lock)).toBeUndefined();
  await holder.kill();
  expect(tryLock(lock)).toBeDefined();
});

test('processes that keep taking over a stale lock never hold it together', async () => {
  const dir = scratch({ count: '0' });
  // Each turn ends as a death would: its claim stays behind, under a process that does not exist.
  const file = program(`
    import fs from 'node:fs';
    import { tryLock } from './src/system/lock.ts';
    process.chdir(process.argv[2]);
    console.log('ready');
    await process.stdin.toArray();
    for (let turn = 0; turn < 100; turn++) {
      while (!tryLock('lock'));
      fs.writeFileSync('count', String(Number(fs.readFileSync('count', 'utf8')) + 1));
      const [claim] = fs.readdirSync('lock');
      fs.renameSync('lock/' + claim, 'lock/' + claim.replace('_', '_dead') + turn);
    }`);
  const racers = [1, 2, 3].map(() => start(file, [dir]));
  await Promise.all(racers.map((racer) => racer.line()));
  for (const racer of racers) racer.child.stdin.end();
  expect(await Promise.all(racers.map((racer) => racer.exited))).toEqual([0, 0, 0]);
  expect(readFileSync(join(dir, 'count'), 'utf8')).toBe('300');
});
