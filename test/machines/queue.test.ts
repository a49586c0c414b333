import { expect, test } from 'vitest';
import { createActor } from 'xstate';
import { hostHooks } from '../../src/actors/effects.js';
import { noUsage } from '../../src/common/usage.js';
import { readContractObject } from '../../src/contract/read.js';
import { Plan } from '../../src/machines/plan.js';
import { queueMachine } from '../../src/machines/queue/machine.js';
import { writes } from '../support/world.js';

async function openQueue() {
  const reading = await readContractObject({ tasks: ['a', 'b', 'c', 'd', 'e'].map((id) => writes(id)) });
  const { contract } = reading as typeof reading & { ok: true };
  const git = { base: 'base', start: 'base', ref: 'refs/heads/r' };
  const actor = createActor(queueMachine(new Plan({ id: 'r', run: 'r', contract, git, carried: [], spent: noUsage })));
  let job;
  let said: string[] = [];
  const collect = (effects) => {
    for (const effect of effects) {
      job = effect.job ?? job;
      const what = job?.input.offers?.map(({ index }) => index) ?? job?.input.head;
      if (effect.kind === 'mail') said.push(`${effect.type} ${effect.to.part}`);
      else said.push(effect.job ? `${job.type} ${what}` : effect.kind);
    }
  };
  hostHooks.set(actor.system, { collect, keyOf: () => undefined });
  actor.start();
  const send = (event) => {
    said = [];
    actor.send(event);
    return said;
  };
  send({ type: 'queue.open', standards: { checks: [], deferred: [] } });
  const offer = (index: number, more = {}) =>
    send({ type: 'change.offered', index, commit: `c${index}`, id: 1, ...more });
  return {
    offer,
    unreviewed: (index: number, more = {}) => offer(index, { review: 'open', ...more }),
    reviewed: (index: number, id = 1) => send({ type: 'change.reviewed', index, id }),
    grounded: (index: number, dependency: number) => send({ type: 'change.grounded', index, id: 1, dependency }),
    recall: (index: number) => send({ type: 'change.recalled', index }),
    fail: () => send({ type: 'job.failed', message: 'Stopped.' }),
    published: () => send({ type: 'publish.done' }).at(-1),
    pass() {
      const { offers } = job.input;
      const landed = offers.map(({ index, commit }) => ({ index, commit, evidence: [] }));
      const head = landed.map(({ commit }) => commit).join('+');
      return send({ type: 'merge.done', tried: landed.length, head, landed, shared: [] });
    },
  };
}

/** A queue in which the reviewed change 1 and the unreviewed 2 are being checked together. */
async function mixedBatch() {
  const queue = await openQueue();
  queue.offer(0);
  queue.offer(1);
  queue.unreviewed(2);
  queue.pass();
  expect(queue.published()).toBe('merge 1,2');
  return queue;
}

test('a check that has passed waits for the review of that very offer', async () => {
  const queue = await openQueue();
  expect(queue.unreviewed(0, { id: 2 })).toEqual(['merge 0']);
  expect(queue.pass()).toEqual([]);
  expect(queue.reviewed(0, 1)).toEqual([]);
  expect(queue.reviewed(0, 2)).toEqual(['publish c0']);
});

test('the reviewed go on without a slow review, and without newcomers', async () => {
  const queue = await mixedBatch();
  queue.unreviewed(3);
  expect(queue.pass()).toEqual(['merge 1']);
  expect(queue.pass()).toEqual(['publish c1']);
  expect(queue.published()).toBe('merge 3');
});

test('the check of the whole batch is used if the review ends before the second check does', async () => {
  const queue = await mixedBatch();
  queue.pass();
  expect(queue.reviewed(2)).toEqual(['cancel']);
  expect(queue.fail()).toEqual(['publish c1+c2']);
});

test('a rejection voids the check of its batch, and blames nobody', async () => {
  const queue = await mixedBatch();
  expect(queue.recall(2)).toEqual(['cancel']);
  queue.unreviewed(2, { id: 2 });
  expect(queue.fail()).toEqual(['merge 1,2']);
  queue.pass();
  queue.recall(2);
  expect(queue.pass()).toEqual(['publish c1']);
});

const on = (index: number, commit = `c${index}`) => ({ after: [{ index, commit }] });

test('a change lands after the very commit that it stands on, and after no other', async () => {
  const queue = await openQueue();
  queue.offer(0);
  queue.offer(1, on(0, 'rejected'));
  queue.offer(2, on(0));
  queue.offer(3, on(2));
  queue.pass();
  expect(queue.published()).toBe('merge 2,3');
  queue.pass();
  queue.published();
  expect(queue.offer(4, on(3))).toEqual([]);
  expect(queue.grounded(4, 3)).toEqual(['merge 4']);
});

test("a chain's last change has the whole checked at once", async () => {
  const queue = await openQueue();
  queue.offer(0);
  for (const index of [1, 2, 3]) expect(queue.offer(index, on(index - 1))).toEqual([]);
  expect(queue.unreviewed(4, on(3))).toEqual(['cancel']);
  expect(queue.fail()).toEqual(['merge 0,1,2,3,4']);
});
