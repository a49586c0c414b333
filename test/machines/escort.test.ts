import fc from 'fast-check';
import { expect, test } from 'vitest';
import { escortMachine } from '../../src/machines/escort/machine.js';
import type { Act, Sight, Word } from '../../src/machines/escort/protocol.js';
import { awake } from './awake.js';

const POLL = 30_000;
const issue = { number: 1, url: 'issue' };
const labelled = { forge: 'f', base: 'main', issue, labelling: { id: '1', label: 'troupe', at: '' } };
const pull = { number: 2, url: 'pull', state: 'open' } as const;
const down = { code: 'forge-down', message: 'It is down.', pollMs: POLL };
const ciFiles = { key: 'content', paths: ['.github/workflows/ci.yml'] };

const accepted = (head: string, round?: string) => ({ status: 'accepted' as const, head, round, matters: [] });
const running = (round?: string) => ({ status: 'running' as const, round, matters: [] });
const branchAt = (tip: string) => ({ name: 'troupe/r', tip, isTakenIn: true });
const word = (id: string, more: Partial<Word> = {}): Word => ({ id, verb: 'answer', isConsent: false, ...more });
const AT_REST = { run: accepted('a'), pull, branch: branchAt('a'), base: { name: 'main', tip: 'm', isTakenIn: true } };

function escort(brief: object = { forge: 'f', base: 'main' }) {
  const machine = awake(escortMachine, { run: 'r' });
  let ticket: number | undefined;
  const rules = { isServed: true, yes: false, mayMerge: true, rounds: 5, pollMs: POLL };
  machine.send({ type: 'escort.open', brief });
  return {
    ...machine,
    ticket: () => ticket,
    /** The lookout gives it the turn to merge, if it has asked. */
    grant: () => ticket !== undefined && machine.send({ type: 'escort.turn', ticket }),
    /** What it does on seeing that. */
    sees({ words = [], ...seen }: Partial<Sight>): Act | undefined {
      if (!machine.job()) machine.send({ type: 'escort.nudge' });
      if (!machine.job()) machine.pass(200 * POLL);
      expect(machine.job()?.type).toBe('look');
      const unheard = words.filter(({ id }) => !machine.job()?.input.heard.includes(id));
      const sight = { rules, at: machine.now(), ci: 'pending', isApproved: false, ...seen, words: unheard };
      ticket = machine.finish({ sight }).find((effect) => effect.type === 'watch.set')?.body.watch.ticket;
      return machine.job()?.input.act;
    },
  };
}

function withPull() {
  const it = escort();
  it.sees(AT_REST);
  it.finish({ pull });
  return it;
}

test('a start that failed after its run began still holds back a change to CI', () => {
  const { sees, finish } = escort(labelled);
  const seen = { issue: { isWanted: true, text: 't', isVouched: true } };
  expect(sees(seen)?.type).toBe('start');
  finish({ trouble: down });
  expect(sees({ ...seen, run: accepted('a'), ciFiles })).toMatchObject({ type: 'ask', own: { kind: 'ci-files' } });
});

test('a round that began though its job failed is replied to, and a later comment gets a round of its own', () => {
  const { sees, finish } = withPull();
  const { round } = sees({ ...AT_REST, words: [word('1')] }) as Act & { type: 'rework' };
  finish({ trouble: down });
  const later = { ...AT_REST, run: accepted('a', round.key), words: [word('1'), word('2')] };
  expect(sees(later)).toEqual({ type: 'reply', round });
  finish();
  const next = sees(later) as Act & { type: 'rework' };
  expect(next.round.words).toEqual(['2']);
  expect(next.round.key).not.toBe(round.key);
});

test("a change to CI is held back after a comment has steered a person's own run", () => {
  const { sees, finish } = withPull();
  const failed = { status: 'failed' as const, head: 'a', matters: [{ key: 'k', isPlan: false }] };
  expect(sees({ ...AT_REST, run: failed, asked: 'k', words: [word('1', { follows: 'k' })] })?.type).toBe('obey');
  finish();
  expect(sees({ ...AT_REST, run: accepted('b'), ciFiles })?.type).toBe('ask');
});

test('a /cancel from before the work was asked for stops nothing, and a later one does', () => {
  const { sees, finish } = escort(labelled);
  const seen = { issue: { isWanted: true, text: 't', isVouched: true } };
  const old = word('1', { verb: 'cancel', isEarly: true });
  expect(sees({ ...seen, words: [old] })?.type).toBe('start');
  finish();
  expect(sees({ ...seen, run: running(), words: [old, word('2', { verb: 'cancel' })] })?.type).toBe('end');
});

test('an edit cannot slip another text under the approval that a writer is about to give', () => {
  const { sees, finish } = escort(labelled);
  const saying = (text: string) => ({ issue: { isWanted: true, text, isVouched: false } });
  const { key: asked } = sees(saying('good')) as Act & { type: 'ask' };
  finish();
  expect(sees({ ...saying('evil'), asked })).toBeUndefined();
  const words = [word('1', { verb: 'approve', follows: asked })];
  expect(sees({ ...saying('evil'), asked, words })).toMatchObject({ type: 'ask', about: 'evil' });
});

/** It has asked whether a change to CI may be pushed, as the head `b`. */
function heldBack() {
  const it = withPull();
  const { round } = it.sees({ ...AT_REST, words: [word('1')] }) as Act & { type: 'rework' };
  it.finish();
  const seen = { ...AT_REST, run: accepted('b', round.key), ciFiles };
  it.sees(seen);
  it.finish();
  const { key: asked } = it.sees(seen) as Act & { type: 'ask' };
  it.finish();
  return { ...it, seen: { ...seen, asked } };
}

test('a question that a later one has buried is put again, since an answer goes to the last', () => {
  const { sees, finish, seen } = heldBack();
  expect(sees(seen)).toBeUndefined();
  expect(sees({ ...seen, asked: 'another' })).toMatchObject({ type: 'ask', key: seen.asked });
  finish();
  expect(sees(seen)).toBeUndefined();
});

test('an approval that comes while the run is at work counts afterwards, for the same content only', () => {
  for (const [key, type] of [
    ['content', 'publish'],
    ['other', 'ask'],
  ]) {
    const { sees, seen } = heldBack();
    const words = [word('2', { verb: 'approve', follows: seen.asked })];
    sees({ ...seen, run: running(), ciFiles: undefined, words });
    expect(sees({ ...seen, ciFiles: { ...ciFiles, key }, words })?.type).toBe(type);
  }
});

test('a yes lifts the ceiling on rounds, and thanks do not', () => {
  const { sees, finish } = withPull();
  const rules = { isServed: true, yes: false, mayMerge: false, rounds: 1, pollMs: POLL };
  for (const _ of ['rework', 'reply']) {
    sees({ ...AT_REST, words: [word('0')] });
    finish();
  }
  const { key: asked } = sees({ ...AT_REST, rules, ci: 'red' }) as Act & { type: 'ask' };
  finish();
  const thanks = word('1', { isConsent: true, follows: asked });
  expect(sees({ ...AT_REST, rules, ci: 'red', asked, words: [thanks] })).toBeUndefined();
  const yes = word('2', { isConsent: true, isYes: true, follows: asked });
  expect(sees({ ...AT_REST, rules, ci: 'red', asked, words: [yes] })?.type).toBe('rework');
});

const ready = { ...AT_REST, ci: 'green' as const, isApproved: true };

test('it merges only in its turn, which it gives up when it fails or has other work', () => {
  const { sees, send, grant, finish, ticket } = withPull();
  expect(sees(ready)).toBeUndefined();
  const first = ticket();
  sees(AT_REST);
  expect(ticket()).toBeUndefined();
  sees(ready);
  send({ type: 'escort.turn', ticket: first });
  expect(sees(ready)).toBeUndefined();
  grant();
  expect(sees(ready)?.type).toBe('merge');
  const told = finish({ trouble: down }).find((effect) => effect.type === 'watch.set');
  expect(told.body.watch.ticket).toBeUndefined();
  expect(sees(ready)).toBeUndefined();
});

test('a merge that was decided long ago is decided anew, with no delay', () => {
  const { sees, grant, finish, job, now } = withPull();
  sees(ready);
  grant();
  expect(sees(ready)?.type).toBe('merge');
  expect(job()?.input.seenAt).toBe(now());
  finish({ isOutdated: true });
  expect(sees(ready)?.type).toBe('merge');
});

test('to close it cancels the job that it has ordered', () => {
  const { sees, send, job } = withPull();
  sees({ ...AT_REST, run: accepted('b') });
  const { name } = job() ?? {};
  expect(send({ type: 'escort.close', reason: 'No.' })).toContainEqual({ kind: 'cancel', scope: 'forge-r', name });
});

test('a step whose failure nudges it is tried no more than once a poll', () => {
  const { sees, finish, send, pass, job } = withPull();
  for (let tries = 0; tries < 4; tries++) {
    sees({ ...AT_REST, words: [word('1')] });
    send({ type: 'escort.nudge' });
    finish({ trouble: down });
    send({ type: 'escort.nudge' });
    pass(POLL - 1);
    expect(job()).toBeUndefined();
    pass(1);
    expect(job()?.type).toBe('look');
  }
});

test('a person can have a pull request for a run whose issue was closed', () => {
  const { sees, finish, send } = escort(labelled);
  const seen = { run: accepted('a'), issue: { isWanted: false, text: 't', isVouched: true } };
  expect(sees(seen)?.type).toBe('end');
  finish();
  send({ type: 'escort.open', brief: labelled });
  expect(sees(seen)?.type).toBe('publish');
});

const step = fc.record({
  happens: fc.constantFrom('comment', 'red', 'green', 'review', 'approve', 'finish', 'finish with CI', 'nothing'),
  job: fc.constantFrom('works', 'works', 'fails before', 'fails after'),
});

test('whichever jobs fail, each comment is taken up once, and nothing is pushed or merged without leave', () => {
  const story = (steps: { happens: string; job: string }[]) => {
    const { sees, grant, finish, job } = withPull();
    const world = { head: 'a', tip: 'a', ci: 'pending' as Sight['ci'], reviewed: '', ciChange: '', isRunning: false };
    const words: Word[] = [];
    const rounds = new Map<string, string[]>();
    const [replied, approved] = [new Set<string>(), new Set<string>()];
    let asked: { key: string; about: string } | undefined;
    const calm = Array(60).fill([{ happens: 'approve' }, { happens: 'finish' }]);
    for (const [index, { happens, job: luck }] of [...steps, ...calm.flat()].entries()) {
      const id = `${index}`;
      if (happens === 'comment') words.push(word(id));
      if (happens === 'red' || happens === 'green') world.ci = happens;
      if (happens === 'review') world.reviewed = world.tip;
      if (happens === 'approve' && asked) {
        words.push(word(id, { verb: 'approve', follows: asked.key }));
        approved.add(asked.about);
      }
      if (happens.startsWith('finish') && world.isRunning)
        Object.assign(world, { isRunning: false, head: id }, happens !== 'finish' && { ciChange: id });

      const { head, tip, ci, reviewed, ciChange, isRunning } = world;
      const round = [...rounds.keys()].at(-1);
      const result = { run: accepted(head, round), branch: branchAt(tip), ci, isApproved: reviewed === tip };
      const held = ciChange ? { ...ciFiles, key: ciChange } : undefined;
      const seen = isRunning ? { pull, run: running(round) } : { ...AT_REST, ...result, ciFiles: held };
      grant();
      const act = sees({ ...seen, asked: asked?.key, words });
      if (!job()) continue;
      if (luck !== 'fails before' && act) {
        if (act.type === 'ask') asked = { key: act.key, about: act.own?.kind === 'ci-files' ? ciChange : '' };
        if (act.type === 'reply') replied.add(act.round.key);
        if (act.type === 'rework' && !rounds.has(act.round.key)) {
          rounds.set(act.round.key, act.round.words);
          world.isRunning = true;
        }
        if (act.type === 'publish') {
          expect(!isRunning && (!ciChange || approved.has(ciChange))).toBe(true);
          if (tip !== head) Object.assign(world, { tip: head, ci: 'pending', ciChange: '' });
        }
        if (act.type === 'merge') {
          expect([act.head, tip, reviewed, ci]).toEqual([head, head, head, 'green']);
          break;
        }
      }
      finish(luck?.startsWith('fails') ? { trouble: down } : { pull });
    }
    expect([...rounds.values()].flat()).toEqual(words.flatMap(({ id, verb }) => (verb === 'answer' ? id : [])));
    expect([...replied]).toEqual([...rounds.keys()]);
  };
  fc.assert(fc.property(fc.array(step, { maxLength: 40, size: 'max' }), story), { seed: 17, numRuns: 30 });
});
