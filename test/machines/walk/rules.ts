// What must hold at every moment of a walk. It keeps its own books, and reads no machine's state.
import assert from 'node:assert/strict';
import type { Plan } from '../../../src/machines/plan.js';
import { RESERVE } from './plans.js';

export class Rules {
  budget: number;
  private readonly commits = new Map([['base', { parent: undefined, work: [], checked: true, integrated: false }]]);
  private readonly heads = new Map<string, string>();
  private readonly lastVerified = new Map<string, string>();
  private readonly states = new Map<string, string>();
  private readonly everAccepted = new Set<string>();
  private readonly steps = new Map<string, { plan: string; index: number; agent?: string }>();
  private readonly sideEffects = new Map<number, number>();
  private readonly reserved = new Set<string>();
  private spent = 0;
  private isBaseSettled = false;

  constructor(private readonly plans: Map<string, Plan>) {
    this.budget = plans.get('run').settings.budget.tokens ?? Number.POSITIVE_INFINITY;
  }

  watch(effect, from) {
    if (effect.kind === 'job' && effect.job.type === 'step') this.launched(effect.job.input, from.part);
    if (effect.type === 'queue.open') this.isBaseSettled = true;
    if (effect.type === 'change.offered') {
      const { index, commit } = effect.body;
      assert.equal(commit, this.lastVerified.get(from.part), `an attempt at ${index} that is stale or unchecked`);
    }
    if (effect.kind !== 'event') return;
    const { type, body } = effect;
    if (type.startsWith('task.')) this.states.set(`${body.plan} ${body.index}`, type);
    if (type === 'task.accepted') this.everAccepted.add(`${body.plan} ${body.index}`);
    if (type === 'run.accepted') this.accepted();
  }

  /** A person has said that a side effect may be done again. */
  allow(index: number) {
    this.sideEffects.set(index, (this.sideEffects.get(index) ?? 1) + 1);
  }

  sideEffect(index: number) {
    const left = this.sideEffects.get(index) ?? 1;
    assert(left > 0, 'a side effect was repeated unasked');
    this.sideEffects.set(index, left - 1);
  }

  ended({ owner }, tokens = 0) {
    this.steps.delete(owner.part);
    this.reserved.delete(owner.part);
    this.spent += tokens;
  }

  verified({ plan, index }, commit: string) {
    this.lastVerified.set(`task_${plan}_${index}`, commit);
  }

  commit(parent: string, offers, checked: boolean) {
    const name = `c${this.commits.size}`;
    this.commits.set(name, { parent, work: offers.map(({ commit }) => commit), checked, integrated: false });
    return name;
  }

  integrated(head: string) {
    Object.assign(this.commits.get(head), { checked: true, integrated: true });
  }

  moved(plan: string, head: string) {
    const line = this.lineOf(head);
    assert(this.commits.get(head).checked, 'the branch moved to a tree with no evidence');
    assert(line.includes(this.heads.get(plan) ?? 'base'), 'the branch moved off its line');
    const work = line.flatMap((commit) => this.commits.get(commit).work);
    assert.equal(new Set(work).size, work.length, 'an attempt landed twice');
    this.heads.set(plan, head);
  }

  private launched(order, part: string) {
    const plan = this.plans.get(order.plan);
    const others = [...this.steps.values()];
    const taskOf = ({ plan, index }) => this.plans.get(plan).task(index);
    assert(this.isBaseSettled, 'a worker started before the base was checked');
    assert(!this.steps.has(part), 'a task has two workers');
    assert(others.length < this.plans.get('run').settings.concurrency, 'there are more workers than slots');
    for (const other of others) {
      const pair = [taskOf(order), taskOf(other)];
      assert(!pair.some(({ risk }) => risk === 'high'), 'a high-risk task is not alone');
      assert(!pair.every(({ allowedPaths }) => allowedPaths.length > 0), 'two workers share a path');
    }
    for (const other of plan.dependenciesOf(order.index))
      assert(this.everAccepted.has(`${plan.id} ${other}`), 'a task started before its dependency was accepted');
    this.steps.set(part, order);
    if (!order.agent) return;
    this.reserved.add(part);
    assert(this.spent + this.reserved.size * RESERVE <= this.budget, 'the budget does not cover a launch');
  }

  private accepted() {
    for (const index of this.plans.get('run').tasks.keys())
      assert.equal(this.states.get(`run ${index}`), 'task.accepted', 'the run was accepted before a task');
    assert(this.commits.get(this.heads.get('run') ?? 'base').integrated, 'the run was accepted on an unchecked head');
  }

  private lineOf(head: string | undefined): string[] {
    return head ? [head, ...this.lineOf(this.commits.get(head).parent)] : [];
  }
}
