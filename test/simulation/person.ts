// The person behind a run: fickle while the faults go on, and afterwards bent on having it accepted.
import { TOKENS_PER_CALL } from '../../chaos/workload.js';
import { everyTask } from '../../src/machines/steering/standing.js';
import { Plans } from '../../src/store/plans.js';
import { statusOf } from '../../src/views/status.js';
import type { Program } from './program.js';
import type { Run } from './run.js';
import type { World } from './world.js';

const MOST_RETRIES = 6;
const signature = { who: 'A person', when: 'now' };
const hasEnded = ({ state }) => ['accepted', 'failed', 'cancelled'].includes(state);

export class Person {
  private readonly answered = new Set<string>();
  private sending: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly world: World,
    private readonly user: Program,
    private readonly run: Run,
  ) {}

  async meddleWhileStormy() {
    const { world, run } = this;
    await new Plans(this.user.bus.blobs).put(run.plan.stored);
    world.note('budget', run.plan.run, run.rules.budget);
    this.say(run.plan.dispatcher, { type: 'run.start' });
    while (world.isStormy) {
      // A halt must end by itself once its cause has, so the person leaves it alone.
      const view = run.view?.halts?.length ? undefined : run.view;
      if (view && world.dice.chance(world.recipe.fickleness)) this.meddle();
      else if (view && world.dice.chance(0.2)) hasEnded(view) ? this.retry() : this.oblige();
      await world.time.sleep(world.dice.between(10, 400));
    }
  }

  /** Whatever went wrong, a person who retries all that failed gets an accepted run. */
  async seeThrough() {
    const { world, run } = this;
    for (let retries = 0; ; await world.time.sleep(100)) {
      await this.sending;
      await world.until(() => world.isQuiet && !run.view?.halts?.length);
      const status = statusOf(run.view, true);
      if (status === 'waiting') this.oblige();
      if (status === 'waiting' || status === 'running') continue;
      const open = everyTask(run.view).find(({ state }) => !/accepted|failed|blocked|cancelled/.test(state));
      if (open) throw new Error(`${run.plan.run} has ended, and ${open.id} is still ${open.state}`);
      if (status === 'accepted') return;
      if (++retries > MOST_RETRIES) throw new Error(`${run.plan.run} stays ${status}, however often it is retried`);
      world.met('retry from the archive', run.plan.run);
      this.retry();
    }
  }

  /** Gives the run all that it waits for. */
  oblige() {
    const { view, plan, rules } = this.run;
    if (view.waitsFor === 'baseline') this.say(plan.dispatcher, { type: 'baseline.decided' });
    if (view.waitsFor === 'branch') this.say(plan.dispatcher, { type: 'run.resume' });
    for (const task of everyTask(view).filter(({ state }) => state === 'waiting')) {
      const { waitsFor, waitId } = task;
      if (waitsFor === 'handback') this.handBack(task);
      else if (waitsFor === 'budget') {
        rules.budget += TOKENS_PER_CALL;
        this.world.note('budget', plan.run, rules.budget);
        this.say(plan.admission, { type: 'limits.set', budget: { tokens: rules.budget } });
      } else if (waitId && !this.answered.has(waitId)) {
        // Once, so that an answer which is lost leaves the run waiting.
        this.answered.add(waitId);
        this.tell(task, waitsFor === 'answer' ? { type: 'answer', text: 'Yes.', waitId } : { type: 'approve', waitId });
      }
    }
  }

  private handBack(task) {
    const { folder } = task.holder;
    const work = { base: 'base', commit: folder, ref: folder, changed: true };
    this.tell(task, { type: 'handback', folder, work, done: this.world.dice.chance(0.5) });
  }

  private retry() {
    const { view, plan } = this.run;
    const ended = view.tasks.filter(({ state }) => state === 'failed' || state === 'cancelled');
    for (const task of ended) this.tell(task, { type: 'retry' });
    if (ended.length === 0 && view.state !== 'accepted') this.say(plan.dispatcher, { type: 'run.resume' });
  }

  /** What the commands let a person do, going by a view that mail on its way may make stale. */
  private meddle() {
    const { dice } = this.world;
    const { view, plan } = this.run;
    const task = dice.pick(view.tasks);
    if (!task) return;
    const isWhole = view.tasks.every(({ state }) => state === 'accepted');
    const steer = { id: dice.id(), from: 'user', text: 'Not so.' };
    const holder = { who: 'A person', host: 'here', folder: dice.id() };
    const mayTakeOver = task.state !== 'accepted' && task.attempts > 0 && !plan.task(task.index).sideEffect;
    const acts = [
      !hasEnded(task) && (() => this.tell(task, { type: 'steer', steer })),
      mayTakeOver && (() => this.tell(task, { type: 'takeover', holder })),
      () => this.oblige(),
      !hasEnded(view) && (() => this.say(plan.dispatcher, { type: 'run.cancel', reason: 'No.' })),
      !hasEnded(task) && (() => this.tell(task, { type: 'cancel', reason: 'No.' })),
      hasEnded(task) && task.state !== 'accepted' && (() => this.tell(task, { type: 'retry' })),
      task.state === 'waiting' && (() => this.tell(task, { type: 'reject', reason: dice.pick([undefined, 'No.']) })),
      isWhole && view.state !== 'accepted' && (() => this.say(plan.dispatcher, { type: 'run.resume' })),
      isWhole && hasEnded(view) && (() => this.say(plan.dispatcher, { type: 'run.update', commit: 'mine' })),
    ];
    dice.pick(acts.filter(Boolean))();
  }

  private tell({ plan, index, id }, event) {
    if (event.type === 'approve' || event.type === 'retry') this.world.note('asked', this.run.plan.run, id);
    this.say(this.run.plans.get(plan).assignment(index), { ...signature, ...event });
  }

  private say(to, event) {
    this.sending = this.user.sender.send(to, event);
  }
}
