import type { Envelope } from '../bus/envelope.js';
import type { Caution } from '../evidence/caution.js';
import type { ForgeStanding } from '../machines/escort/standing.js';
import {
  type CheckUnderWay,
  type ListedTask,
  type RunEvent,
  type RunState,
  runEventSchema,
  type TaskState,
} from '../machines/events.js';
import type { GoalState } from '../machines/goal/protocol.js';
import { withHalts } from './halts.js';
import type { GoalView, RunView, Spending, TaskView } from './run-view.js';

type EventOf<Type extends RunEvent['type']> = Extract<RunEvent, { type: Type }>;
type HaltEvent = EventOf<'machine.halted' | 'machine.resumed'>;
type TaskEvent = Extract<RunEvent, { attempts: number }>;

const MOST_AGENT_CHANGES = 20;

/** Builds a run's view from its events, in any order that a crash and its repeats can give them. */
export class RunFold {
  private head: Omit<RunView, 'tasks' | 'leaves' | 'spending'> | undefined;
  private readonly plans = new Map<string, { mission?: string; tasks: TaskView[]; listed: ListedTask[] }>();
  private readonly spending = new Map<string, Spending>();
  private readonly checking = new Map<string, CheckUnderWay>();
  private readonly taken = new Set<string>();
  /** The number of the latest event that set each thing. */
  private readonly latest = new Map<string, number>();
  /** The tasks of the plan before, which a new plan may carry over. */
  private former = new Map<string, TaskView>();
  private goal: GoalView | undefined;
  private asked: string | undefined;
  private onForge: ForgeStanding | undefined;
  /** Why each halted machine is, by its part. A halt with no part is a guess, which any further work proves wrong. */
  private halts: Map<string, string> | undefined;
  /** The halts that have ended. A host that died may still have word of one on its way. */
  private readonly endedHalts = new Set<string>();
  /** Events of a plan that is not in force. Its start may have been lost, and stored after them. */
  private readonly early: { event: RunEvent; envelope: Envelope }[] = [];
  private heardAt = '';
  private built: RunView | undefined;

  /** Undefined until the run has started. The same object until another event changes something. */
  get view(): RunView | undefined {
    if (!this.head) return undefined;
    const missions = [...this.plans].filter(([, { mission }]) => mission !== undefined);
    if (this.built) return this.built;
    const view: RunView = {
      ...this.head,
      ...this.onForge,
      heardAt: this.heardAt,
      tasks: [...(this.plans.get(this.head.plan)?.tasks ?? [])],
      leaves: Object.fromEntries(missions.map(([plan, { tasks }]) => [plan, [...tasks]])),
      spending: [...this.spending.values()],
      ...(this.checking.size > 0 && { checking: [...this.checking.values()] }),
      goal: this.goal?.yields === this.head.plan ? { ...this.goal, state: 'approved' } : this.goal,
      ...(this.goal?.amends && { asked: this.asked }),
    };
    this.built = this.halts ? withHalts(view, this.halts) : view;
    return this.built;
  }

  /** Returns the event, unless it is a repeat or no event of a run. */
  add(envelope: Envelope): RunEvent | undefined {
    const event = runEventSchema.safeParse({ ...envelope.body, type: envelope.type }).data;
    if (!event || this.taken.has(envelope.id)) return undefined;
    this.taken.add(envelope.id);
    this.built = undefined;
    // An escort goes on speaking of a run at which nobody works.
    if (event.type !== 'forge.noted') {
      if (envelope.at > this.heardAt) this.heardAt = envelope.at;
      this.halts?.delete('');
    }
    this.apply(event, envelope);
    return event;
  }

  private apply(event: RunEvent, envelope: Envelope): void {
    const { head } = this;
    if (event.type.startsWith('run.') && 'plan' in event && event.plan !== head?.plan && event.type !== 'run.started')
      this.early.push({ event, envelope });
    if (event.type === 'machine.halted' || event.type === 'machine.resumed') this.noteHalt(event);
    else if (event.type === 'check.started' || event.type === 'check.ended') this.noteCheck(event, envelope);
    else if (event.type === 'forge.noted') this.noteForge(event, envelope);
    else if (event.type === 'run.started') this.start(event, envelope.at);
    else if (event.type === 'run.tasks') this.list(event, envelope.at);
    else if ('yields' in event) this.noteGoal(event, envelope);
    else if (event.type === 'usage.counted') {
      const { type: _type, run: _run, launch, ...spending } = event;
      if (this.isLatest(`usage ${launch}`, envelope)) this.spending.set(launch, spending);
    } else if (event.type === 'agent.stalled') {
      const { plan = '', index = -1, attempt = 0, role, agent, reason } = event;
      this.change({ plan, index }, ({ stalls = [] }) => ({ stalls: [...stalls, { attempt, role, agent, reason }] }));
    } else if (event.type === 'attempt.failed') {
      const { attempt, agent, reason, saved, evidence } = event;
      this.change(event, ({ failures }) => ({ failures: [...failures, { attempt, agent, reason, saved, evidence }] }));
    } else if (event.type === 'agent.changed') this.noteAgentChange(event);
    else if (event.type === 'steer.noted') {
      if (this.isLatest(`steer ${event.steer.id}`, envelope)) this.change(event, (task) => withSteer(task, event));
    } else if ('attempts' in event) this.move(event, envelope);
    else if (head && event.type === 'path.claimed') {
      const { task, owner, paths, from } = event;
      head.claims = [...head.claims, { task, owner, paths, ...(from && { from }) }];
    } else if (head && 'plan' in event && event.plan === head.plan) this.applyToRun(head, event, envelope);
  }

  private applyToRun(head: NonNullable<RunFold['head']>, event: RunEvent, envelope: Envelope): void {
    if (event.type === 'branch.moved') {
      if (this.isLatest('head', envelope)) head.head = event.head;
    } else if (event.type === 'run.overdue') head.overdue = event.missing;
    else if (event.type === 'run.checked') {
      head.checks = {
        ...head.checks,
        [event.on]: { passed: event.passed, evidence: event.evidence, blob: event.blob },
      };
    } else if (this.isLatest('state', envelope)) {
      const { reason, waitsFor, waitId } = event as EventOf<`run.${RunState}`>;
      if (event.type !== 'run.running' && event.type !== 'run.waiting') this.checking.clear();
      Object.assign(head, { state: event.type.slice('run.'.length), since: envelope.at, reason, waitsFor, waitId });
    }
  }

  private noteAgentChange({ plan, index, role, from, to, reason, attempt }: EventOf<'agent.changed'>): void {
    const added = ({ agentChanges = [] }: Pick<TaskView, 'agentChanges'>): Pick<TaskView, 'agentChanges'> => ({
      agentChanges: [...agentChanges, { role, from, to, reason, attempt }].slice(-MOST_AGENT_CHANGES),
    });
    if (index !== undefined) this.change({ plan, index }, added);
    else if (this.head) Object.assign(this.head, added(this.head));
  }

  private noteCheck(event: EventOf<'check.started' | 'check.ended'>, envelope: Envelope): void {
    if (!this.isLatest(`check ${event.job}`, envelope)) return;
    if (event.type === 'check.ended') this.checking.delete(event.job);
    else {
      const { type: _type, run: _run, ...check } = event;
      this.checking.set(event.job, check);
    }
  }

  private noteForge({ issue, pullRequest, forge }: EventOf<'forge.noted'>, envelope: Envelope): void {
    if (this.isLatest('forge', envelope)) this.onForge = { issue, pullRequest, forge };
  }

  private noteHalt({ type, part = '', since, reason = '' }: HaltEvent): void {
    const halt = `${part} ${since}`;
    if (this.endedHalts.has(halt)) return;
    if (type === 'machine.halted') this.halts = new Map(this.halts).set(part, reason);
    else this.halts?.delete(part);
    if (type === 'machine.resumed' && since !== undefined) this.endedHalts.add(halt);
  }

  private noteGoal(event: GoalEvent, envelope: Envelope): void {
    if (!this.isLatest('goal', envelope)) return;
    this.goal = goalViewOf(event);
    if (!event.amends) this.asked = event.text;
    if (!event.amends) this.plans.set(event.plan, { tasks: proposedTasks(this.goal, envelope.at), listed: [] });
  }

  private start({ type: _, ...started }: EventOf<'run.started'>, at: string): void {
    // A halt introduces the plan again, since it cannot know whether the run's machine has.
    if (this.head?.plan === started.plan) return;
    this.former = new Map((this.view?.tasks ?? []).map((task) => [task.id, task]));
    this.plans.clear();
    this.halts = undefined;
    this.built = undefined;
    const { startedAt = at, claims = [], agentChanges } = this.head ?? {};
    this.head = { ...started, state: 'running', startedAt, since: at, checks: {}, claims, agentChanges };
    for (const { event, envelope } of this.early.splice(0))
      if ('plan' in event && event.plan === started.plan) this.apply(event, envelope);
  }

  private list({ plan, mission, count, tasks: listed }: EventOf<'run.tasks'>, at: string): void {
    const known = this.plans.get(plan) ?? { mission, tasks: [], listed: [] };
    this.plans.set(plan, known);
    if (Object.keys(known.listed).length >= count) return;
    for (const task of listed) known.listed[task.index] = task;
    if (Object.keys(known.listed).length < count) return;
    known.tasks = known.listed.map(({ index, id, owner, description, dependsOn, landsWith, carried }) => ({
      state: 'pending',
      since: at,
      attempts: 0,
      commit: null,
      evidence: [],
      cautions: this.former.get(id)?.cautions ?? [],
      failures: [],
      steers: mission === undefined ? this.former.get(id)?.steers : undefined,
      holder: mission === undefined ? this.former.get(id)?.holder : undefined,
      ...(carried && this.former.get(id)),
      plan,
      index,
      id,
      owner,
      description,
      mission,
      dependsOn: dependsOn.map((other) => known.listed[other]?.id ?? ''),
      landsWith,
    }));
  }

  private move(event: TaskEvent, envelope: Envelope): void {
    if (!this.isLatest('task', envelope)) return;
    const { attempts, commit, reason, waitsFor, waitId, saved, remaining } = event;
    const state = event.type.slice('task.'.length) as TaskState;
    this.change(event, (task) => ({
      state,
      attempts,
      commit,
      reason,
      waitsFor,
      waitId,
      saved,
      remaining,
      holder: event.holder,
      agent: event.agent,
      since: state === task.state ? task.since : envelope.at,
      startedAt: task.startedAt ?? (state === 'running' ? envelope.at : undefined),
      evidence: event.evidence ?? (state === 'running' ? [] : task.evidence),
      cautions: cautionsAfter(task, state, event),
    }));
  }

  private change(
    { plan, index }: { plan: string; index: number },
    changes: (task: TaskView) => Partial<TaskView>,
  ): void {
    const tasks = this.plans.get(plan)?.tasks;
    const task = tasks?.[index];
    if (tasks && task) tasks[index] = { ...task, ...changes(task) };
  }

  private isLatest(thing: string, { order }: Envelope): boolean {
    if (!order) return true;
    const key = `${thing} ${order.sender}`;
    if (order.n < (this.latest.get(key) ?? 0)) return false;
    this.latest.set(key, order.n);
    return true;
  }
}

type GoalEvent = Extract<RunEvent, { yields: string }>;

function goalViewOf({ type, run: _, ...goal }: GoalEvent): GoalView {
  return { ...goal, state: type.slice('goal.'.length) as GoalState };
}

function proposedTasks({ plan, proposal }: GoalView, since: string): TaskView[] {
  return (proposal?.tasks ?? []).map(({ id, owner, description, dependsOn }, index) => ({
    plan,
    index,
    id,
    owner,
    description,
    dependsOn,
    since,
    state: 'pending',
    reason: 'The plan has not started.',
    attempts: 0,
    commit: null,
    evidence: [],
    cautions: [],
    failures: [],
  }));
}

/** One that the task did not take is no part of it. */
function withSteer({ steers = [] }: TaskView, { steer, fate }: EventOf<'steer.noted'>): Pick<TaskView, 'steers'> {
  const place = steers.findIndex(({ id }) => id === steer.id);
  const taken = fate === 'late' || fate === 'refused' ? [] : [{ ...steer, fate }];
  const all = place < 0 ? [...steers, ...taken] : steers.toSpliced(place, 1, ...taken);
  return { steers: all.length > 0 ? all : undefined };
}

/** Those of work that has landed stay through its repairs, since that work does. */
function cautionsAfter(task: TaskView, state: TaskState, { cautions, commit, evidence }: TaskEvent): Caution[] {
  const hadLanded = state === 'accepted' ? task.commit : commit;
  if (!hadLanded) return cautions ?? (state === 'running' || evidence ? [] : task.cautions);
  return [...new Map([...task.cautions, ...(cautions ?? [])].map((caution) => [caution.kind, caution])).values()];
}
