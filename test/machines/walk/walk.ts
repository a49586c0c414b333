import assert from 'node:assert/strict';
import { randomFrom } from '../../../chaos/faults.js';
import { type Plan, parts } from '../../../src/machines/plan.js';
import { everyTask } from '../../../src/machines/steering/standing.js';
import { statusOf } from '../../../src/views/status.js';
import { Office } from './office.js';
import { anyPlan, RESERVE } from './plans.js';
import { Rules } from './rules.js';
import { doJob } from './work.js';

const MOST_CALM_STEPS = 3000;
const signature = { who: 'A person', when: 'now' };

/** One seeded life of a run: mishaps and a fickle person first, and then calm, in which it must end. */
export class Walk {
  readonly plans = new Map<string, Plan>();
  readonly dice;
  office: Office;
  rules: Rules;
  private calm = false;

  constructor(seed: number) {
    const random = randomFrom(seed);
    this.dice = { random, chance: (p) => random() < p, pick: (all) => all[Math.floor(random() * all.length)] };
  }

  async go() {
    const plan = await anyPlan(this.dice);
    this.plans.set(plan.id, plan);
    this.rules = new Rules(this.plans);
    this.office = new Office(this.plans, (effect, from) => this.rules.watch(effect, from));
    this.say(plan.dispatcher, { type: 'run.start' });
    const fickleness = this.dice.pick([0.01, 0.03, 0.1]);
    for (let steps = this.dice.pick([20, 60, 150]); steps > 0; steps--) {
      this.disturb();
      if (!(await this.step()) || this.dice.chance(fickleness)) this.meddle();
    }
    this.calm = true;
    await this.end();
    // Whatever went wrong, a person who retries all that failed gets an accepted run.
    for (let rounds = 0; this.view.state !== 'accepted'; rounds++) {
      assert(rounds < 6, `the run stays ${this.view.state}, however often it is retried`);
      const ended = this.view.tasks.filter(({ state }) => state === 'failed' || state === 'cancelled');
      for (const task of ended) this.tell(task, { type: 'retry' });
      if (ended.length === 0) this.say(plan.dispatcher, { type: 'run.resume' });
      await this.end();
    }
  }

  mishap(probability: number) {
    return !this.calm && this.dice.chance(probability);
  }

  landable(plan: string) {
    return this.plans.get(plan).tasks.flatMap(({ sideEffect }, index) => (sideEffect ? [] : index));
  }

  private get view() {
    return this.office.fold.view;
  }

  private async step() {
    const { office, dice } = this;
    const next = dice.pick([...office.lines.keys(), ...office.jobs]);
    if (typeof next === 'string') await office.deliverNext(next);
    else if (next) {
      const outcome = await doJob(this, next);
      if (outcome?.type === 'job.failed' && next.type === 'step') this.rules.ended(next);
      if (outcome) office.jobs.delete(next);
      if (outcome) office.post(`job ${next.name}`, next.owner, outcome);
    }
    if (office.delivered.length > 0 && this.mishap(0.1)) await office.deliver(dice.pick(office.delivered));
    return next !== undefined;
  }

  private disturb() {
    const { office, dice } = this;
    const resident = dice.pick([...office.residents.values()]);
    if (resident && dice.chance(0.15)) office.restart(resident);
    if (dice.chance(0.03)) office.passTime(dice.pick([5000, 3_600_000]));
  }

  /** What the commands let a person do, going by a view that mail on its way may make stale. */
  private meddle() {
    const { view, dice } = this;
    if (!view) return;
    const run = parts.run(view.plan);
    const task = dice.pick(view.tasks);
    const hasEnded = ({ state }) => ['accepted', 'failed', 'cancelled'].includes(state);
    const isWhole = view.tasks.every(({ state }) => state === 'accepted');
    const acts = [
      () => this.oblige(),
      !hasEnded(view) && (() => this.say(run, { type: 'run.cancel', reason: 'No.' })),
      !hasEnded(task) && (() => this.tell(task, { type: 'cancel', reason: 'No.' })),
      hasEnded(task) && task.state !== 'accepted' && (() => this.tell(task, { type: 'retry' })),
      task.state === 'waiting' && (() => this.tell(task, { type: 'reject', reason: dice.pick([undefined, 'No.']) })),
      isWhole && view.state !== 'accepted' && (() => this.say(run, { type: 'run.resume' })),
      isWhole && hasEnded(view) && (() => this.say(run, { type: 'run.update', commit: 'mine' })),
    ];
    dice.pick(acts.filter(Boolean))();
  }

  /** Gives the run all that it waits for. */
  private oblige() {
    const { view } = this;
    if (view.waitsFor === 'baseline') this.say(parts.run(view.plan), { type: 'baseline.decided' });
    if (view.waitsFor === 'branch') this.say(parts.run(view.plan), { type: 'run.resume' });
    for (const task of everyTask(view).filter(({ state }) => state === 'waiting')) {
      if (task.waitsFor === 'budget') {
        this.rules.budget += RESERVE;
        this.say(parts.admission(view.plan), { type: 'limits.set', budget: { tokens: this.rules.budget } });
      } else this.tell(task, task.waitsFor === 'answer' ? { type: 'answer', text: 'Yes.' } : { type: 'approve' });
    }
  }

  private async end() {
    for (let steps = 0; ; steps++) {
      assert(steps < MOST_CALM_STEPS, 'the run goes on for ever');
      if (await this.step()) continue;
      const status = statusOf(this.view, true);
      if (status === 'waiting') this.oblige();
      else if (status !== 'running') break;
      else if (everyTask(this.view).some(({ waitsFor }) => waitsFor === 'provider')) this.office.passTime(600_000);
      else assert.fail('the run hangs');
    }
    const open = everyTask(this.view).filter(({ state }) => !/accepted|failed|blocked|cancelled/.test(state));
    assert.deepEqual(open, [], 'the run has ended, but not all its tasks');
  }

  private tell({ plan, index, owner }, event) {
    if (event.type === 'approve' || event.type === 'retry' || event.reason) this.rules.allow(index);
    this.say(parts.assignment(plan, index, owner), { ...signature, ...event });
  }

  private say(to, event) {
    this.office.post('person', to, event);
  }
}
