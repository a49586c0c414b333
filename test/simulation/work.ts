// What the jobs of a run come to. They take time, and a step of work runs the real leaf machine.

import { createActor, fromPromise, toPromise } from 'xstate';
import { TOKENS_PER_CALL } from '../../chaos/workload.js';
import { type Job, jobKey, wasCancelled } from '../../src/actors/job.js';
import { digest } from '../../src/common/slug.js';
import { noUsage } from '../../src/common/usage.js';
import { leafMachine } from '../../src/machines/leaf.js';
import { LIMITS } from '../../src/machines/limits/protocol.js';
import type { Plan } from '../../src/machines/plan.js';
import { stepReport } from '../../src/machines/step.js';
import { taskState } from '../../src/store/machine-state.js';
import { leavesOf } from './plans.js';
import type { Program } from './program.js';
import type { Run } from './run.js';
import type { World } from './world.js';

const TYPES = ['prepare', 'merge', 'publish', 'integrate', 'update', 'step'] as const;
const failure = { reason: 'It broke.', evidence: [] };

const works = new WeakMap<object, Work>();
const stage = (name: string) => fromPromise(({ system, input }) => works.get(system)[name](input));
const leaf = leafMachine.provide({
  actors: { prepare: stage('takeTime'), work: stage('work'), record: stage('record'), check: stage('check') },
});

export function handlersOf(world: World, host: Program, stores, runs: Run[]) {
  const handler = (type) => async (job) => {
    const run = runs.find(({ plans }) => plans.has(job.input.plan));
    const work = new Work(world, host, stores, run, job);
    if (type !== 'step') await work.takeTime().then(() => job.signal.throwIfAborted());
    // A branch that one host could not move, another could not move either.
    if (type !== 'publish' && !(type === 'step' && work.task.sideEffect) && work.mishap(0.03))
      throw new Error('It could not be done.');
    return work[type](job.input);
  };
  return Object.fromEntries(TYPES.map((type) => [type, handler(type)]));
}

/** One host's try at one job. */
class Work {
  private readonly plan: Plan;
  private readonly key: string;
  private progress: object;

  constructor(
    private readonly world: World,
    private readonly host: Program,
    private readonly stores,
    private readonly run: Run,
    private readonly job: Job<Record<string, never>>,
  ) {
    this.plan = run.plans.get(job.input.plan);
    this.key = jobKey(job.owner, { scope: this.plan.run, name: job.name });
    this.progress = Object(job.progress);
  }

  get task() {
    return this.plan.task(this.job.input.index);
  }

  mishap(probability: number) {
    return this.world.mishap(probability * this.world.recipe.mishaps);
  }

  /** Work that was cancelled never ends by itself, so a cancellation that is lost shows. */
  takeTime(ms = this.world.dice.pick([5, 30, 200])) {
    const { signal } = this.job;
    return new Promise<void>((resolve) => {
      if (signal.aborted) return resolve();
      signal.addEventListener('abort', () => resolve());
      this.host.after(ms, () => this.run.rules.cancelled.has(this.key) || resolve());
    });
  }

  prepare() {
    const isRed = !this.plan.stored.mission && this.mishap(0.1);
    return { evidence: [], red: isRed ? [{ kind: 'test_passes', command: 'false' }] : [] };
  }

  merge({ head, offers, accepted }) {
    const there = [...accepted, ...offers.map(({ index }) => index)];
    if (offers.some(({ index }) => this.plan.partnersOf(index).some((other) => !there.includes(other))))
      this.run.rules.broken.push('a batch split a group');
    const blamed = this.plan.partnersOf(offers[0].index).length > 0 && this.mishap(0.5) ? [offers[0]] : undefined;
    if (this.mishap(0.2)) return { tried: offers.length, failure, blamed, head, landed: [], shared: [] };
    let candidate = head;
    const landed = offers.map(({ index, commit }) => {
      candidate = this.run.commit({ parent: candidate, task: this.plan.task(index).id, text: commit });
      return { index, commit: candidate, evidence: [] };
    });
    this.world.note('checked', candidate);
    return { tried: offers.length, head: candidate, landed, shared: [] };
  }

  publish({ plan, head, from = 'base' }) {
    const { run } = this;
    if (run.headOf(plan) === head) return {};
    const isCheckedOut = this.world.recipe.mishaps > 0 && !this.plan.stored.mission && this.key.endsWith('0');
    if (isCheckedOut) return { refusal: 'It is checked out.' };
    if (run.headOf(plan) !== from) return { refusal: 'Someone else changed it.' };
    run.rules.landing(run.lineOf(head).map((name) => run.commits.get(name).text));
    run.positions.set(plan, [...(run.positions.get(plan) ?? []), head]);
    return {};
  }

  integrate({ head }) {
    if (this.mishap(0.3)) {
      const repair = { index: this.world.dice.pick(this.landable), failure, mends: null };
      return { evidence: [], failure, repair: repair.index !== undefined && this.mishap(0.8) ? repair : undefined };
    }
    this.world.note('checked', head);
    this.run.rules.integrated.add(head);
    return { evidence: [] };
  }

  update({ head }) {
    const repairs = this.landable.flatMap((index) => (this.mishap(0.3) ? { index, failure } : []));
    return { head: this.run.commit({ parent: head }), repairs };
  }

  async step(order) {
    const { signal } = this.job;
    const report = await (order.stage === 'work' ? this.runLeaf(order) : this.consult(order));
    const usage = order.agent ? { ...noUsage, inputTokens: this.world.dice.pick([10, TOKENS_PER_CALL]) } : noUsage;
    if (report.outcome !== 'stopped' || wasCancelled(signal)) return { ...report, usage };
    await this.remember({ usage });
    throw signal.reason;
  }

  async work() {
    const { world, plan, task, job } = this;
    await this.remember({ started: true });
    if (!plan.stored.mission) world.note(task.sideEffect ? 'effect' : 'started', plan.run, task.id, this.host.name);
    await Promise.all(plan.dependenciesOf(job.input.index).map((index) => this.readDependency(index)));
    await this.takeTime(world.dice.pick([30, 300, 1500]));
    await this.hear();
    const wantsPath = job.input.agent && job.input.mayClaim && this.mishap(0.1);
    const claims = wantsPath ? { paths: ['shared/x'], finished: world.dice.chance(0.5), refusals: [] } : undefined;
    return { evidence: [], verdict: this.verdict(), claims };
  }

  async record(stop) {
    const { plan, index, launch } = this.job.input;
    const ref = `${plan}/${index}/${launch}`;
    // No two tries write the same, so the branch shows which one landed.
    const work = { base: 'base', commit: `${ref} ${this.world.dice.id()}`, ref, changed: !this.task.sideEffect };
    if (stop.verdict?.outcome === 'stopped') return work;
    await this.remember({ stop, work });
    await this.job.tell({ type: 'leaf.produced', work });
    return work;
  }

  async check(work) {
    if (this.task.sideEffect) await this.remember({ checking: true });
    await this.takeTime();
    this.job.signal.throwIfAborted();
    const passed = !this.mishap(0.1);
    if (passed) this.run.rules.verified(work.commit);
    return [this.fileOf(work, passed)];
  }

  /** As an agent that takes input, and now and then ends a moment too soon. */
  private async hear() {
    const heard = (this.job.word() as { steers: object[] } | undefined)?.steers.length;
    if (heard && this.world.dice.chance(0.7)) await this.job.tell({ type: 'leaf.heard', heard, fate: 'live' });
  }

  private get landable() {
    return this.plan.tasks.flatMap(({ sideEffect }, index) => (sideEffect ? [] : index));
  }

  private fileOf({ commit }, passed: boolean) {
    const path = `${this.task.id}.txt`;
    const problem = passed ? undefined : 'It is wrong.';
    return { kind: 'file', path, sha256: digest(commit, 64), bytes: 1, tree: null, passed, problem };
  }

  private remember(changes: object) {
    this.progress = { ...this.progress, ...changes };
    return this.job.remember(this.progress);
  }

  /** As a function that is given its dependencies' results. */
  private async readDependency(index: number) {
    const latest = () => this.run.rules.stateOf(this.plan.id, index);
    const before = latest();
    const state = await taskState(this.stores, this.plan, index);
    if (before === latest() && before.type === 'task.accepted')
      this.world.note('read', this.plan.assignment(index).part, 'accepted', state?.isAccepted ? 'accepted' : 'open');
  }

  private verdict() {
    if (this.job.signal.aborted) return { outcome: 'stopped' as const };
    const outcomes = ['failed', 'failed', 'hopeless', ...(this.job.input.agent ? ['paused', 'asks'] : [])];
    if (!this.mishap(0.25)) return undefined;
    const outcome = this.world.dice.pick(outcomes);
    if (outcome !== 'paused') return { outcome: outcome as never, reason: 'Why?' };
    const ended = { agent: 'one', provider: 'one', usage: noUsage, served: false, uncounted: [] };
    this.host.sender
      .send(LIMITS, { type: 'call.ended', ...ended, fault: { reason: 'Why?', ms: 2000 } })
      .catch(() => {});
    return { outcome: 'paused' as const, reason: 'Why?', provider: 'one' };
  }

  private async consult({ stage, index, launch, from }) {
    await this.takeTime(this.world.dice.pick([5, 30, 200, 1500]));
    const verdict = this.verdict();
    if (verdict) return stepReport(verdict.outcome, verdict);
    if (stage === 'review') return stepReport('passed', { evidence: [this.fileOf(from, true) as never] });
    if (this.world.dice.chance(0.2)) return stepReport('passed');
    const leaves = leavesOf(this.plan, index, `${this.plan.id}-m${index}-${launch}`);
    this.run.plans.set(leaves.id, leaves);
    await this.stores.plans.put(leaves.stored);
    return stepReport('passed', { leaves: leaves.id });
  }

  private async runLeaf({ skipWork }) {
    const input = { sideEffect: this.task.sideEffect, mustChange: false, skipWork, reached: this.progress };
    const actor = createActor(leaf, { input: input as never });
    works.set(actor.system, this);
    const report = await toPromise(actor.start());
    return this.job.signal.aborted && report.outcome !== 'passed'
      ? stepReport('stopped', { work: report.work })
      : report;
  }
}
