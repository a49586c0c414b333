// What must hold at each turn of a run, which a history cannot show afterwards. It reads no machine's state.
import { TOKENS_PER_CALL } from '../../chaos/workload.js';
import { jobKey } from '../../src/actors/job.js';
import type { Run } from './run.js';
import type { World } from './world.js';

const standsOn = (step, other) => step.plan === other.plan && step.footing?.some(({ index }) => index === other.index);

export class Rules {
  readonly broken: string[] = [];
  /** The keys of the jobs that a stored turn has cancelled. */
  readonly cancelled = new Set<string>();
  /** The heads that passed integration. */
  readonly integrated = new Set<string>();
  budget: number;
  private readonly ordered = new Set<string>();
  private readonly lastVerified = new Map<string, string>();
  /** The commits whose review has passed, and those that agents wrote. */
  private readonly reviewed = new Set<string>();
  private readonly needReview = new Set<string>();
  /** By commit, the unlanded changes that it was made on. */
  private readonly footings = new Map<string, { commit: string }[]>();
  private readonly checked = new Set<string>();
  private readonly states = new Map<string, { type: string; body: { holder?: object } }>();
  private readonly everAccepted = new Set<string>();
  private readonly steps = new Map<string, { plan: string; index: number; agent?: string }>();
  /** By part: the steers that a task has taken, and that no worker of it has had. */
  private readonly unheard = new Map<string, Set<string>>();
  private spent = 0;
  private isBaseSettled = false;

  constructor(
    private readonly world: World,
    private readonly run: Run,
  ) {
    this.budget = run.plan.settings.budget.tokens ?? Infinity;
  }

  /** A task's latest event, as the very same object until there is another. */
  stateOf(plan: string, index: number) {
    return this.states.get(`${plan} ${index}`);
  }

  /** An effect of a turn that was stored. */
  watch(effect, from) {
    const { kind, type, body, job } = effect;
    if (kind === 'job') this.ordered.add(jobKey(from, job));
    if (kind === 'job' && job.type === 'step') this.launched(job.input, from.part);
    if (kind === 'cancel' && this.ordered.has(jobKey(from, effect))) {
      this.cancelled.add(jobKey(from, effect));
      this.world.note('cancelled', jobKey(from, effect));
    }
    if (type === 'queue.open') this.isBaseSettled = true;
    if (type === 'change.offered')
      this.require(body.commit === this.lastVerified.get(from.part), 'an attempt was offered stale or unchecked');
    // A mission's leaves answer for it from here on.
    if (type === 'run.steer') this.unheard.get(from.part)?.delete(body.steer.id);
    if (kind !== 'event') return;
    if (type === 'steer.noted') this.noteSteer(from.part, body);
    if (type === 'task.accepted') this.require(!this.unheard.get(from.part)?.size, 'a task was accepted past a steer');
    // What a person hands back may be all that was asked for.
    const wasHeld = type.startsWith('task.') && this.states.get(`${body.plan} ${body.index}`)?.body.holder;
    if (body.waitsFor === 'handback' || body.holder || wasHeld) this.unheard.delete(from.part);
    if (type.startsWith('task.')) this.states.set(`${body.plan} ${body.index}`, effect);
    if (type === 'task.accepted') this.everAccepted.add(`${body.plan} ${body.index}`);
    if (type === 'run.accepted') this.accepted();
  }

  /** A job's outcome was stored. */
  ended({ type, owner, input, outcome }) {
    if (type !== 'step') return;
    this.steps.delete(owner.part);
    this.spent += outcome.usage?.inputTokens ?? 0;
    if (this.checked.has(outcome.work?.commit)) this.lastVerified.set(owner.part, outcome.work.commit);
    const plan = this.run.plans.get(input.plan);
    const { id, sideEffect, worker } = plan.task(input.index);
    if (outcome.work) this.footings.set(outcome.work.commit, input.footing);
    if (input.stage === 'review' && outcome.outcome === 'passed') this.reviewed.add(input.from.commit);
    if (worker.type === 'agent' && !plan.stored.mission && outcome.work) this.needReview.add(outcome.work.commit);
    if (outcome.usage?.inputTokens === TOKENS_PER_CALL && !sideEffect && !plan.stored.mission)
      this.world.note('called', plan.run, id, input.launch);
  }

  /** A plan's ref is to have these changes, the oldest first. That their merge was checked, the history shows. */
  landing(changes: string[]) {
    for (const [at, change] of changes.entries()) {
      this.require(!this.needReview.has(change) || this.reviewed.has(change), 'a change landed without its review');
      for (const { commit } of this.footings.get(change) ?? [])
        this.require(changes.slice(0, at).includes(commit), 'a change landed before the one that it stands on');
    }
  }

  verified(commit: string) {
    this.checked.add(commit);
  }

  private noteSteer(part: string, { steer, fate }) {
    const ids = this.unheard.get(part) ?? new Set();
    this.unheard.set(part, ids);
    if (['kept', 'sent', 'rework', 'recalled'].includes(fate)) ids.add(steer.id);
    else ids.delete(steer.id);
  }

  private launched(order, part: string) {
    if (order.stage !== 'review' && !order.skipWork)
      for (const { id } of order.steers ?? []) this.unheard.get(part)?.delete(id);
    const { plans } = this.run;
    const others = [...this.steps.values()];
    const taskOf = ({ plan, index }) => plans.get(plan).task(index);
    this.require(this.isBaseSettled, 'a worker started before the base was checked');
    this.require(!this.steps.has(part), 'a task has two workers');
    this.require(others.length < this.run.plan.settings.concurrency, 'there are more workers than slots');
    for (const other of others) {
      const pair = [taskOf(order), taskOf(other)];
      this.require(!pair.some(({ risk }) => risk === 'high'), 'a high-risk task is not alone');
      const isStacked = standsOn(order, other) || standsOn(other, order);
      this.require(isStacked || !pair.every(({ allowedPaths }) => allowedPaths.length > 0), 'two workers share a path');
    }
    const plan = plans.get(order.plan);
    for (const index of plan.dependenciesOf(order.index)) {
      if (this.everAccepted.has(`${order.plan} ${index}`)) continue;
      const isVerified = this.checked.has(order.footing?.find((change) => change.index === index)?.commit);
      const needsPerson = [plan.task(index), taskOf(order)].some(
        ({ checks, sideEffect }) => sideEffect || checks.some(({ kind }) => kind === 'manual'),
      );
      this.require(
        plan.settings.startEarly && taskOf(order).worker.type === 'agent' && isVerified && !needsPerson,
        'a task started before its dependency was accepted',
      );
    }
    this.steps.set(part, order);
    const reserved = [...this.steps.values()].filter(({ agent }) => agent).length * TOKENS_PER_CALL;
    this.require(!order.agent || this.spent + reserved <= this.budget, 'the budget does not cover a launch');
  }

  private accepted() {
    const { id, tasks } = this.run.plan;
    for (const index of tasks.keys())
      this.require(this.stateOf(id, index)?.type === 'task.accepted', 'the run was accepted before a task');
    this.require(this.integrated.has(this.run.headOf(id)), 'the run was accepted on an unchecked head');
  }

  private require(holds: boolean, fault: string) {
    if (holds) return;
    this.broken.push(`each turn of a run: ${fault}, in ${this.run.plan.id}`);
    this.world.say(fault);
  }
}
