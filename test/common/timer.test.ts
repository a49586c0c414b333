import { expect, onTestFinished, test, vi } from 'vitest';
import { onWaking, timeLimit } from '../../src/common/timer.js';

/** Returns a way to stop the process: the clocks go on, and no timer rings. */
function fakeTime() {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'setInterval', 'clearInterval', 'Date'] });
  const start = Date.now();
  const now = vi.spyOn(performance, 'now').mockImplementation(() => Date.now() - start);
  onTestFinished(() => {
    now.mockRestore();
    vi.useRealTimers();
  });
  return (ms: number) => vi.setSystemTime(Date.now() + ms);
}

test('a limit ends on time, unless it is called off, and one of months does not end at once', () => {
  fakeTime();
  const ended = vi.fn();
  timeLimit(2500, () => ended('short'));
  timeLimit(2 ** 33, () => ended('long'));
  const callOff = timeLimit(2000, () => ended('called off'));
  vi.advanceTimersByTime(1500);
  callOff();
  vi.advanceTimersByTime(999);
  expect(ended).not.toHaveBeenCalled();
  vi.advanceTimersByTime(1);
  expect(ended.mock.calls).toEqual([['short']]);
});

test('a stop does not count, even in the last moment, but a process that is always late runs out of time', () => {
  const stopFor = fakeTime();
  const ended = vi.fn();
  timeLimit(1000, ended);
  stopFor(70_000);
  vi.advanceTimersByTime(1000);
  expect(ended).not.toHaveBeenCalled();
  for (let turn = 0; turn < 100; turn++) {
    stopFor(2000);
    vi.advanceTimersToNextTimer();
  }
  expect(ended).toHaveBeenCalledOnce();
});

test('waking is noticed once, and only after a long stop', () => {
  const stopFor = fakeTime();
  const woke = vi.fn();
  onWaking(woke, new AbortController().signal);
  vi.advanceTimersByTime(60_000);
  stopFor(70_000);
  vi.advanceTimersByTime(60_000);
  expect(woke).toHaveBeenCalledOnce();
});
