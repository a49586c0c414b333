import { expect, test } from 'vitest';
import { lookoutMachine } from '../../src/machines/lookout/machine.js';
import type { News, Watch } from '../../src/machines/lookout/protocol.js';
import { awake } from './awake.js';

const POLL = 30_000;
const QUIET: News = { cursor: 'c', stamps: {}, tips: {}, ci: {}, taken: [], hasBacklog: false, isRationed: true };

const resting = (number: number): Watch => ({
  run: `r${number}`,
  numbers: [number],
  tips: { main: 'm', [`b${number}`]: `c${number}` },
  ci: { commit: `c${number}`, state: 'green' },
  isBusy: false,
});

function lookout(count: number) {
  const machine = awake(lookoutMachine);
  for (let number = 1; number <= count; number++) machine.send({ type: 'watch.set', watch: resting(number) });
  machine.finish({ pollMs: POLL, news: QUIET });
  return {
    ...machine,
    poll(news: Partial<News> = {}) {
      machine.pass(POLL);
      const { input } = machine.job();
      const ci = Object.fromEntries(input.commits.map((commit) => [commit, 'green']));
      const effects = machine.finish({ pollMs: POLL, news: { ...QUIET, ci, ...news } });
      return { input, woken: effects.flatMap((effect) => (effect.kind === 'mail' ? effect.to.part : [])) };
    },
  };
}

test('it wakes only those whose number or branch has changed, and once', () => {
  const { poll } = lookout(3);
  const news = { stamps: { 1: 's' }, tips: { main: 'm', b2: 'new' } };
  expect([poll(news).woken, poll(news).woken]).toEqual([['escort_r1', 'escort_r2'], []]);
  expect(poll({ tips: { main: 'new' } }).woken).toHaveLength(3);
});

test('in an hour at rest it reads each status in turn, and four pull requests whole', () => {
  const { poll } = lookout(20);
  const passes = Array.from({ length: 120 }, () => poll());
  const commits = passes.flatMap(({ input }) => input.commits);
  expect([commits.length, new Set(commits).size]).toEqual([30, 20]);
  expect(new Set(passes.flatMap(({ woken }) => woken)).size).toBe(4);
});

test('a rate limit is waited out, even by a new host, which then wakes everyone', () => {
  const { pass, finish, send, job, poll } = lookout(2);
  pass(POLL);
  finish({ trouble: { code: 'forge-limit', message: 'Wait.', pollMs: POLL, waitMs: 10 * POLL } });
  send({ type: 'host.serving' });
  pass(9 * POLL);
  expect(job()).toBeUndefined();
  expect(poll().woken).toHaveLength(2);
});

test('room that an ending makes is not forgotten when a pass fails', () => {
  const { pass, finish, send, poll } = lookout(2);
  send({ type: 'watch.ended', run: 'r1' });
  pass(POLL);
  finish({ trouble: { code: 'forge-down', message: 'Down.', pollMs: POLL } });
  expect([poll().input.hasBacklog, poll().input.hasBacklog]).toEqual([true, false]);
});

test('one escort at a time has the turn to merge', () => {
  const { send } = lookout(3);
  const given = (event: object) => send(event).map(({ to, body }) => `${to.part} ${body.ticket}`);
  const wants = (number: number, ticket?: number) =>
    given({ type: 'watch.set', watch: { ...resting(number), ticket } });
  expect([wants(2, 7), wants(1, 4), wants(3, 9), wants(2, 7)]).toEqual([['escort_r2 7'], [], [], []]);
  expect(given({ type: 'watch.ended', run: 'r2' })).toEqual(['escort_r1 4']);
  expect([wants(1), wants(3, 12)]).toEqual([['escort_r3 9'], ['escort_r3 12']]);
});

test('with no label and no pull request it stops polling', () => {
  const { pass, finish, send, job } = lookout(1);
  send({ type: 'watch.ended', run: 'r1' });
  pass(POLL);
  finish({ pollMs: POLL });
  pass(1000 * POLL);
  expect(job()).toBeUndefined();
});
