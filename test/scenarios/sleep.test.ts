import { setTimeout as delay } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { gate } from '../support/gate.js';
import { slowTest } from '../support/needs.js';
import { checks, guarded, task } from './support.js';

/** Stops the command for a time, in which its worker or check ends. Resolves with how long it then took. */
async function sleepsThrough(ms: number, work: (wait: string) => object) {
  const here = guarded();
  const held = await gate();
  const tasks = [task('one', 'one', { timeout: '3s', retries: 0, ...work(held.wait) })];
  const { child, ended } = here.start('run', here.contract({ tasks }), '--solo', '--json');
  await held.reached();
  child.kill('SIGSTOP');
  held.open();
  await delay(ms);
  child.kill('SIGCONT');
  const woken = performance.now();
  expect((await ended).json).toMatchObject({ status: 'accepted', tasks: [{ attempts: 1 }] });
  return performance.now() - woken;
}

const worker = (wait: string) => ({ run: `${wait}; touch one` });
const check = (wait: string) => ({ run: 'touch one', ...checks(wait) });

test("the time for which Troupe was stopped is not counted against a worker's limit", () =>
  sleepsThrough(4000, worker));

slowTest("nor against a check's", () => sleepsThrough(4000, check));

slowTest('a run ends at once after a stop so long that the server forgot its readers', { timeout: 200_000 }, async () =>
  expect(await sleepsThrough(70_000, worker)).toBeLessThan(15_000),
);
