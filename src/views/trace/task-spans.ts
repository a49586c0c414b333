import type { RunEvent } from '../../machines/events.js';
import { asName, endedAs, type Span, type Spans } from './spans.js';

export type TaskEvent = Extract<RunEvent, { attempts: number }>;

export interface TaskPlace {
  name: string;
  /** The span that the task's own goes under, if that begins now. One that only ends does not take the run up again. */
  parent(isEnding: boolean): Span;
  /** When its plan's tasks were handed out. */
  issuedAt: number;
  /** When the last of its dependencies was accepted, or Infinity if one is not. */
  readyAt(): number;
}

const ENDS: ReadonlySet<string> = new Set(['accepted', 'failed', 'blocked', 'cancelled']);

/** One task's spans: its own, its attempts' and its waits'. A task that is taken up after its end gets new ones. */
export class TaskSpans {
  acceptedAt = Number.POSITIVE_INFINITY;
  private own: Span | undefined;
  private attempts = new Map<number, Span>();
  private attempt: Span | undefined;
  private wait: Span | undefined;
  /** Since when it has been pending with no cause given. */
  private pendingSince: number | undefined;

  constructor(
    private readonly spans: Spans,
    private readonly place: TaskPlace,
  ) {}

  /** What work belongs to that began at a time, in an attempt or else in the latest. */
  parentOf(since: number, number?: number): Span | undefined {
    const attempt = number === undefined ? this.attempt : this.attempts.get(number);
    return attempt && since < (attempt.to ?? Number.POSITIVE_INFINITY) ? attempt : this.own;
  }

  move(event: TaskEvent): void {
    const { spans } = this;
    const state = event.type.slice('task.'.length);
    if (ENDS.has(state) && this.own?.to !== undefined) return;
    const own = this.begin(event, ENDS.has(state));
    // A mission's leaves show for themselves.
    const waitsFor = event.waitsFor === 'leaves' || ENDS.has(state) ? undefined : event.waitsFor;
    const held = this.wait?.attributes;
    if (held && held['troupe.waits_for'] === waitsFor && held['troupe.state'] === state) return;
    this.endWait(own);
    if (ENDS.has(state)) this.end(state, event.commit);
    else if (waitsFor) this.wait = spans.openWait(waitsFor, this.parentOf(spans.now) ?? own, state);
    else if (state === 'pending') this.pendingSince = spans.now;
    else if (state === 'running' && event.attempts > 0) this.beginAttempt(own, event);
  }

  failAttempt(): void {
    if (this.own) this.endWait(this.own);
    this.spans.end(this.attempt, endedAs('failed'));
  }

  end(state: string, commit: string | null = null): void {
    const { spans, own } = this;
    if (!own || own.to !== undefined) return;
    this.endWait(own);
    spans.end(this.attempt, endedAs(state));
    spans.end(own, { ...endedAs(state), 'troupe.commit': commit ? asName(commit) : undefined });
    if (state === 'accepted') this.acceptedAt = spans.now;
  }

  private begin({ plan, owner }: TaskEvent, isEnding: boolean): Span {
    if (this.own && this.own.to === undefined) return this.own;
    const { name, issuedAt } = this.place;
    const parent = this.place.parent(isEnding);
    // A task says nothing until it starts or is held back.
    this.pendingSince = this.own ? undefined : Math.max(issuedAt, parent.from);
    const attributes = { 'troupe.plan.id': asName(plan), 'troupe.task.id': name, 'troupe.member': asName(owner) };
    this.own = this.spans.open(`task ${name}`, parent, attributes, this.pendingSince);
    this.attempts = new Map();
    this.attempt = undefined;
    this.acceptedAt = Number.POSITIVE_INFINITY;
    return this.own;
  }

  private beginAttempt(own: Span, { attempts: number, agent }: TaskEvent): void {
    if (this.attempt?.to === undefined && this.attempt?.attributes['troupe.attempt'] === number) return;
    this.spans.end(this.attempt);
    this.attempt = this.spans.open(`attempt ${number}`, own, {
      'troupe.task.id': this.place.name,
      'troupe.attempt': number,
      'gen_ai.agent.name': agent && asName(agent),
    });
    this.attempts.set(number, this.attempt);
  }

  /** A pending task waits for its dependencies, and then for a slot. */
  private endWait(own: Span): void {
    const { spans, pendingSince: since } = this;
    spans.endWait(this.wait);
    this.wait = undefined;
    this.pendingSince = undefined;
    if (since === undefined) return;
    const parent = this.parentOf(since) ?? own;
    const ready = Math.min(Math.max(this.place.readyAt(), since), spans.now);
    spans.endWait(spans.openWait('dependencies', parent, 'pending', since), ready);
    spans.endWait(spans.openWait('slot', parent, 'pending', ready));
  }
}
