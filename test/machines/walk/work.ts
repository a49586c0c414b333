// What the jobs of a walk come to. A step of work runs the real leaf machine, on a host that may die under it.
import { createActor, fromPromise, toPromise } from 'xstate';
import { noUsage } from '../../../src/common/usage.js';
import { leafMachine } from '../../../src/machines/leaf.js';
import { stepReport } from '../../../src/machines/step.js';
import type { OpenJob } from './office.js';
import { leavesOf, RESERVE } from './plans.js';
import type { Walk } from './walk.js';

const failure = { reason: 'It broke.', evidence: [] };

/** The job's outcome, or undefined if its host died first. */
export async function doJob(walk: Walk, job: OpenJob) {
  const isSideEffect = job.type === 'step' && walk.plans.get(job.input.plan).task(job.input.index).sideEffect;
  if (job.type !== 'step' && job.cancelled && walk.dice.chance(0.5)) return failed(job);
  if (!isSideEffect && walk.mishap(0.03)) return failed(job);
  const output = await jobs[job.type](walk, job.input, job);
  return output && { ...output, type: `${job.type}.done`, job: job.name };
}

const failed = ({ name }: OpenJob) => ({ type: 'job.failed', job: name, message: 'It could not be done.' });

const jobs = {
  prepare: (walk: Walk, { plan }) => ({
    evidence: [],
    red: plan === 'run' && walk.mishap(0.1) ? [{ kind: 'test_passes', command: 'false' }] : [],
  }),

  merge(walk: Walk, { head, offers }) {
    if (walk.mishap(0.2)) return { tried: offers.length, failure, head, landed: [], shared: [] };
    const candidate = walk.rules.commit(head, offers, true);
    const landed = offers.map(({ index }) => ({ index, commit: candidate, evidence: [] }));
    return { tried: offers.length, head: candidate, landed, shared: [] };
  },

  publish(walk: Walk, { plan, head }) {
    if (plan === 'run' && walk.mishap(0.1)) return { refusal: 'It is checked out.' };
    walk.rules.moved(plan, head);
    return {};
  },

  integrate(walk: Walk, { plan, head }) {
    if (walk.mishap(0.3)) {
      const repair = { index: walk.dice.pick(walk.landable(plan)), failure, mends: null };
      return { evidence: [], failure, repair: repair.index !== undefined && walk.mishap(0.8) ? repair : undefined };
    }
    walk.rules.integrated(head);
    return { evidence: [] };
  },

  update(walk: Walk, { plan, head }) {
    const repairs = walk.landable(plan).flatMap((index) => (walk.mishap(0.3) ? { index, failure } : []));
    return { head: walk.rules.commit(head, [], false), repairs };
  },

  async step(walk: Walk, order, job: OpenJob) {
    const report = await (order.stage === 'work' ? leaf(walk, order, job) : consult(walk, order, job));
    const usage = order.agent ? { ...noUsage, inputTokens: walk.dice.pick([10, RESERVE]) } : noUsage;
    if (report) walk.rules.ended(job, usage.inputTokens);
    return report && { ...report, usage };
  },
};

async function consult(walk: Walk, { stage, plan, index, launch }, job: OpenJob) {
  const verdict = verdictOn(walk, job);
  if (verdict) return stepReport(verdict.outcome, verdict);
  if (stage === 'review' || walk.dice.chance(0.2)) return stepReport('passed');
  const leaves = await leavesOf(walk.plans.get(plan), index, `run-m${index}-${launch}`, 'base');
  walk.plans.set(leaves.id, leaves);
  return stepReport('passed', { leaves: leaves.id });
}

function verdictOn(walk: Walk, { cancelled, input }: OpenJob) {
  if (cancelled && walk.dice.chance(0.7)) return { outcome: 'stopped' };
  const outcomes = ['failed', 'failed', 'hopeless', ...(input.agent ? ['paused', 'asks'] : [])];
  return walk.mishap(0.25) ? { outcome: walk.dice.pick(outcomes), reason: 'Why?' } : undefined;
}

function leaf(walk: Walk, order, job: OpenJob) {
  const { sideEffect } = walk.plans.get(order.plan).task(order.index);
  const remember = (changes) => Object.assign(job, { progress: { ...job.progress, ...changes } });
  let die;
  const death = new Promise((resolve) => {
    die = () => resolve(undefined);
  });
  const mortal = (act) =>
    fromPromise(async ({ input }) => {
      const output = act(input);
      return walk.mishap(0.05) ? new Promise(die) : output;
    });
  const actors = {
    prepare: mortal(() => {}),
    work: mortal(() => {
      remember({ started: true });
      if (sideEffect) walk.rules.sideEffect(order.index);
      const wantsPath = order.agent && order.mayClaim && walk.mishap(0.1);
      const claims = wantsPath ? { paths: ['shared/x'], finished: walk.dice.chance(0.5), refusals: [] } : undefined;
      return { evidence: [], verdict: verdictOn(walk, job), claims };
    }),
    record: mortal((stop) => {
      const commit = `${order.plan}/${order.index}/${order.launch}`;
      const work = {
        base: 'base',
        commit: `${commit} by claim ${walk.dice.random()}`,
        ref: commit,
        changed: !sideEffect,
      };
      if (stop.verdict?.outcome !== 'stopped') remember({ stop, work });
      // Each host has a voice of its own, so this may arrive after the outcome.
      walk.office.post(`host of ${work.commit}`, job.owner, { type: 'leaf.produced', job: job.name, work });
      return work;
    }),
    check: mortal((work) => {
      if (sideEffect) remember({ checking: true });
      const passed = !walk.mishap(0.1);
      if (passed) walk.rules.verified(order, work.commit);
      return [{ kind: 'result', value: null, tree: null, passed, problem: passed ? undefined : 'It is wrong.' }];
    }),
  };
  const input = { sideEffect, mustChange: false, skipWork: order.skipWork, reached: job.progress ?? {} };
  return Promise.race([toPromise(createActor(leafMachine.provide({ actors }), { input }).start()), death]);
}
