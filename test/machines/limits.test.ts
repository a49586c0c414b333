import { expect, test } from 'vitest';
import { envelopes } from '../../src/actors/effects.js';
import { Activation } from '../../src/actors/turn/activation.js';
import { withinLimit } from '../../src/actors/turn/apply.js';
import { systemClock } from '../../src/common/clock.js';
import { noUsage } from '../../src/common/usage.js';
import { limitsMachine } from '../../src/machines/limits/machine.js';
import { providerOf } from '../../src/machines/limits/provider.js';
import { type Slots, share } from '../../src/machines/limits/share.js';

const HOUR = 3_600_000;

/** The machine, on a clock that stands at 22:00 UTC. Each step gives what it said. */
function limits() {
  let now = Date.parse('2026-03-01T22:00:00Z');
  const clock = { ...systemClock, now: () => now };
  const actor = new Activation({ machine: limitsMachine, from: { input: {} }, name: '', clock, onChange() {} });
  const said = () => {
    const { effects, memory } = actor.collectTurn();
    withinLimit(JSON.stringify(memory));
    return effects.map((effect) => ('body' in effect ? { type: effect.type, ...effect.body } : effect));
  };
  const deliver = (event, lagMs = 0) => {
    envelopes.set(event, { at: new Date(now - lagMs).toISOString() } as never);
    actor.deliver(event, '');
  };
  return {
    deliver,
    send(...events) {
      for (const event of events) deliver({ ...event });
      return said();
    },
    pass(ms: number) {
      now += ms;
      actor.fireTimers(now);
      return said();
    },
  };
}

const ended = { type: 'call.ended', agent: 'a', provider: 'p', usage: noUsage, served: true, uncounted: [] };
const fault = { ...ended, served: false, fault: { reason: 'Overloaded' } };
const wait = { type: 'wait.begun', waiter: { address: 'member.api' }, agent: 'b', provider: 'p' };
const resumed = { type: 'provider.resumed', agent: 'b' };
const spend = (inputTokens: number) => ({ type: 'call.spending', usage: { ...noUsage, inputTokens } });

test('faults that come together count once, and a call that is served ends the count', () => {
  const { send, pass } = limits();
  expect(send(fault, fault, ended, wait).at(-1)).toMatchObject({ type: 'limits.held', agent: 'b', ms: 5000 });
  expect(send({ ...wait, agent: 'c', provider: 'other' })).toEqual([{ ...resumed, agent: 'c' }]);
  expect([pass(4999), pass(1)]).toEqual([[], [resumed]]);
  expect(send(fault, wait).at(-1)).toMatchObject({ ms: 10_000 });
  pass(HOUR);
  expect(send(ended, fault, wait).at(-1)).toMatchObject({ ms: 5000 });
});

test('a provider that fails time after time is left to a person, whose word starts the count again', () => {
  const { send, pass } = limits();
  const pauses = Array.from({ length: 13 }, () => [send(fault, wait), pass(HOUR)].flat());
  expect(pauses.map(([{ needsPerson }]) => needsPerson)).toEqual([...Array(12).fill(false), true]);
  expect(pauses[12].at(-1).reason).toBe('Overloaded. That is 13 times in a row, so it waits for `troupe resume`.');
  expect(send({ type: 'pauses.lifted' })).toEqual([resumed]);
  expect(send(fault, wait).at(-1).reason).toContain('The pause is 5s');
});

test('a spent day is announced once, and its waiters go on at midnight or with another cap', () => {
  const { send, pass, deliver } = limits();
  const cap = (tokens: number) => ({ type: 'cap.set', perDay: { tokens } });
  expect(send(spend(60), cap(100), spend(39), wait)).toEqual([resumed]);
  expect(send(spend(1), wait, wait)).toMatchObject([
    { type: 'limits.held', waitsFor: 'day', ms: 2 * HOUR, reason: expect.stringContaining('100 of 100 tokens') },
    { type: 'day.spent', day: '2026-03-01' },
    { type: 'limits.held' },
  ]);
  expect(send({ type: 'pauses.lifted' })).toEqual([]);
  expect(send(cap(200))).toEqual([resumed]);
  send(spend(100), wait);
  expect([pass(2 * HOUR - 1), pass(1)]).toEqual([[], [resumed]]);
  // A host whose clock lags does not bring yesterday back.
  deliver(spend(150), 60_000);
  expect(send(wait)).toEqual([resumed]);
  expect(send(spend(50), wait)[0]).toMatchObject({ reason: expect.stringContaining('2026-03-02') });
});

test('more members may wait than the state could list', () => {
  const { send } = limits();
  const waits = Array.from({ length: 140 }, (_, n) => ({
    ...wait,
    waiter: { address: `member.${'m'.repeat(4000)}${n}` },
  }));
  expect(send(fault, ...waits).filter(({ type }) => type === 'limits.held')).toHaveLength(140);
});

test.each([
  [{ model: 'haiku', description: 'Fast' }, true],
  [{ command: ['claude'] }, true],
  [{ use: 'codex' }, false],
  [{ env: { ANTHROPIC_API_KEY: 'another' } }, false],
  [{ args: ['--settings', 'other.json'] }, false],
  [{ baseUrl: 'http://127.0.0.1:1' }, false],
])('claude with %j is the same provider: %s', (change, isSame) => {
  const claude = { use: 'claude', args: [], env: {} } as never;
  expect(providerOf(claude) === providerOf({ ...claude, ...change })).toBe(isSame);
});

test("OpenCode's provider is the vendor of its model", () => {
  const of = (model: string) => providerOf({ use: 'opencode', args: [], env: {}, model });
  expect(new Set(['one/small', 'one/large', 'two/small'].map(of)).size).toBe(2);
});

test('a slot goes to the run that holds fewest, and among equals in turn', () => {
  const none = new Set<string>();
  const held = ({ claims }: Slots) => claims.map((claim) => claim.held);
  const needs = (...runs: string[]) => runs.map((run) => ({ run, held: 0, wanted: 9 }));
  expect(held(share({ limit: 5, claims: [] }, 'h', needs('a', 'b'), none))).toEqual([3, 2]);

  let slots: Slots = { limit: 1, claims: [] };
  const turns = Array.from({ length: 6 }, (_, turn) => {
    slots = share(slots, 'h', turn === 0 ? needs('a') : needs('a', 'b', 'c'), none);
    return slots.claims.find((claim) => claim.held)?.run;
  });
  expect(turns.join('')).toBe('abcabc');
});

test("a slot that is another host's due is left for it, unless that host is dead", () => {
  const slots = { limit: 2, claims: [{ host: 'other', run: 'b', held: 0, wanted: 1, turn: 0 }] };
  const heldWith = (...dead: string[]) => share(slots, 'h', [{ run: 'a', held: 1, wanted: 1 }], new Set(dead)).claims;
  expect(heldWith()).toMatchObject([{ held: 0 }, { held: 1 }]);
  expect(heldWith('other')).toMatchObject([{ run: 'a', held: 2 }]);
});
