import type { Envelope } from '../../bus/envelope.js';
import { totalOf, type Usage } from '../../common/usage.js';
import { type OfStep, RUN_ENDINGS, type RunEvent, runEventSchema } from '../../machines/events.js';
import { AMENDED } from '../../machines/goal/words.js';
import { PlanSpans } from './plan-spans.js';
import { asName, type EndedSpan, endedAs, type Span, Spans } from './spans.js';
import { addCall, addCheck } from './work-spans.js';

type GoalEvent = Extract<RunEvent, { yields: string }>;
type StateEvent = Extract<RunEvent, { type: `run.${'running' | 'waiting' | 'accepted' | 'failed' | 'cancelled'}` }>;

/**
 * Turns a run's journal into spans. Each is given once, by the event that ends it, so a place in the journal says which
 * have been sent. A span cannot be changed once sent, so the root ends at the run's first end, and each time that the
 * run goes on after that is a further span under the root.
 */
export class TraceFold {
  private readonly spans: Spans;
  private readonly plans = new Map<string, PlanSpans>();
  private readonly spending = new Map<string, { usage: Usage }>();
  /** By what waits: the run, its goal, or a machine that has halted. */
  private readonly waits = new Map<string, Span>();
  private readonly taken = new Set<string>();
  /** By sender, the number of its latest event. */
  private readonly latest = new Map<string, number>();
  private root: Span | undefined;
  private stretch: Span | undefined;
  private planning: Span | undefined;
  private started: Extract<RunEvent, { type: 'run.started' }> | undefined;
  /** How the plan in force has ended, if it has. */
  private ending: string | undefined;
  private isGoalOver = false;

  constructor(team: string, run: string) {
    this.spans = new Spans(team, run);
  }

  /** Whether no span is open. */
  get isAtRest(): boolean {
    const isPlanning = this.planning !== undefined && this.planning.to === undefined;
    return !this.started || (this.stretch?.to !== undefined && !isPlanning && this.waits.size === 0);
  }

  /** Returns the spans that the event ends. */
  add(envelope: Envelope): EndedSpan[] {
    const event = runEventSchema.safeParse({ ...envelope.body, type: envelope.type }).data;
    const at = Date.parse(envelope.at);
    if (!event || !(at > 0) || this.taken.has(envelope.id)) return [];
    this.taken.add(envelope.id);
    this.spans.moveTo(envelope.id, at);
    this.apply(event, this.isLate(envelope));
    // A map may be cut into items and never be run.
    return this.started ? this.spans.take() : [];
  }

  private apply(event: RunEvent, isLate: boolean): void {
    const { spans } = this;
    if (event.type === 'run.started') this.start(event);
    else if (event.type === 'run.tasks') this.plan(event.plan).list(event);
    else if (event.type === 'usage.counted') {
      if (!isLate || !this.spending.has(event.launch)) this.spending.set(event.launch, { usage: event.usage });
    } else if (event.type === 'agent.called') {
      const ofGoal = event.role === 'planner' && event.task === undefined ? this.planning : undefined;
      addCall(spans, ofGoal ?? this.parentOf(event), event);
    } else if (event.type === 'check.ended') {
      if (event.timed) addCheck(spans, this.parentOf(event.timed), event.timed);
    } else if (isLate) return;
    else if (event.type === 'machine.halted') this.wait(`halt ${event.part}`, 'halt');
    else if (event.type === 'machine.resumed') this.wait(`halt ${event.part}`, undefined);
    else if (event.type === 'attempt.failed') this.plan(event.plan).at(event.index)?.failAttempt();
    else if ('yields' in event) this.moveGoal(event);
    else if ('attempts' in event) this.plan(event.plan).move(event);
    else if (isState(event) && event.plan === this.started?.plan) this.moveRun(event);
  }

  private start(event: Extract<RunEvent, { type: 'run.started' }>): void {
    if (event.plan === this.started?.plan) return;
    // Unless its start was lost and comes late, the plan has no task under way.
    for (const [id, plan] of this.plans) if (id !== event.plan) plan.end('cancelled');
    for (const key of this.waits.keys()) this.wait(key, undefined);
    this.spans.end(this.planning);
    this.started = event;
    this.ending = undefined;
    this.plan(event.plan).isMap = event.mode?.name === 'map';
    this.goOn();
  }

  private moveGoal({ type, plan, amends, waitsFor }: GoalEvent): void {
    const state = type.slice('goal.'.length);
    const isPlanning = state === 'planning' && !waitsFor;
    if (!isPlanning) this.spans.end(this.planning, state === 'failed' ? endedAs(state) : {});
    const isOver = state === 'answered' || state === 'failed' || state === 'cancelled';
    this.wait('goal', isOver ? undefined : waitsFor, state === 'waiting' ? state : 'pending');
    if (isPlanning && (!this.planning || this.planning.to !== undefined))
      this.planning = this.spans.open(amends ? 'plan amendment' : 'plan', this.goOn(), {
        'troupe.plan.id': asName(plan),
      });
    this.isGoalOver = isOver;
    if (isOver && this.ending) this.rest(this.ending);
  }

  private moveRun({ type, plan, waitsFor, reason }: StateEvent): void {
    const state = type.slice('run.'.length);
    this.ending = RUN_ENDINGS.has(type) ? state : undefined;
    if (!this.ending) this.goOn();
    // Until its plan is launched, a run only repeats what its goal says.
    const isGoals = this.waits.has('goal') && !this.plans.get(plan)?.isListed;
    this.wait('run', state === 'waiting' && !isGoals ? waitsFor : undefined);
    // An amendment cancels the plan in force, and the next one follows.
    if (this.ending && (reason !== AMENDED || this.isGoalOver)) this.rest(state);
  }

  private wait(key: string, waitsFor: string | undefined, state = 'waiting'): void {
    const wait = this.waits.get(key);
    if (wait?.attributes['troupe.waits_for'] === waitsFor) return;
    this.spans.endWait(wait);
    this.waits.delete(key);
    if (waitsFor) this.waits.set(key, this.spans.openWait(waitsFor, this.goOn(), state));
  }

  /** The open span of the run, which begins now if there is none. */
  private goOn(from?: number): Span {
    if (this.stretch && this.stretch.to === undefined) return this.stretch;
    this.stretch = this.spans.open(this.root ? 'run again' : 'run', this.root, {}, from);
    this.root ??= this.stretch;
    return this.stretch;
  }

  private rest(state: string): void {
    for (const plan of this.plans.values()) plan.end(state === 'accepted' ? 'cancelled' : state);
    for (const key of this.waits.keys()) if (key !== 'goal') this.wait(key, undefined);
    const { inputTokens, outputTokens, usd } = totalOf([...this.spending.values()]);
    this.spans.end(this.stretch, {
      ...endedAs(state),
      'troupe.run.mode': this.started?.mode?.name,
      'troupe.usage.input_tokens': inputTokens,
      'troupe.usage.output_tokens': outputTokens,
      'troupe.usage.usd': usd ?? undefined,
    });
  }

  private plan(id: string): PlanSpans {
    const parent = (isEnding: boolean): Span =>
      this.taskNamed(plan.mission)?.parentOf(this.spans.now) ?? ((isEnding && this.stretch) || this.goOn());
    const plan: PlanSpans = this.plans.get(id) ?? new PlanSpans(this.spans, parent);
    this.plans.set(id, plan);
    return plan;
  }

  private taskNamed(id: string | undefined): ReturnType<PlanSpans['named']> {
    return this.started && this.plans.get(this.started.plan)?.named(id);
  }

  /** Word of work may come after the end of what it belongs to, and begins nothing anew. */
  private parentOf({ since, step, task: id }: { since: string; step?: OfStep; task?: string }): Span {
    const from = Date.parse(since) || this.spans.now;
    const task = step ? this.plans.get(step.plan)?.at(step.index) : this.taskNamed(id);
    return task?.parentOf(from, step?.attempt) ?? this.stretch ?? this.goOn(from);
  }

  /** After a crash, a machine's earlier events may be stored after its later ones. */
  private isLate({ order }: Envelope): boolean {
    if (!order) return false;
    if (order.n < (this.latest.get(order.sender) ?? 0)) return true;
    this.latest.set(order.sender, order.n);
    return false;
  }
}

function isState(event: RunEvent): event is StateEvent {
  return event.type === 'run.running' || event.type === 'run.waiting' || RUN_ENDINGS.has(event.type);
}
